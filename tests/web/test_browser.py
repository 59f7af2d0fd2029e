"""The page as a person uses it, in Chromium."""

import signal

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import DONE, TWO_TASKS, WORK, alive, eventually, need
from tests.web.serving import Site

pytestmark = pytest.mark.slow
expect.set_options(timeout=30_000)

HOSTILE = "<img src=x onerror=alert(1)><script>alert(2)</script>"
ASKS = "<promise>BLOCKED</promise>"


@pytest.fixture
def page():
    """It fails the test on a script error, a breach of the content policy, or a dialog."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=need("chromium"))
        page, faults = browser.new_page(), []
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        yield page
        browser.close()
    # Chromium also logs a refusal, and a server that has ended.
    assert [fault for fault in faults if not any(word in str(fault) for word in ("409", "net::ERR_"))] == []


def visit(page, site, path="/"):
    page.goto(site.address.replace("/?", f"{path}?"))
    expect(page.locator("#link")).to_have_attribute("data-state", "live")


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def test_it_follows_a_supervisor_that_comes_and_goes_and_steers_it(box, page):
    box.setup(TWO_TASKS, f'until [ -e "$OUT/go" ]; do sleep 0.05; done; {WORK}')
    visit(page, Site(box.start("web")))
    assert "token" not in page.url
    page.get_by_label("Tell the agent").fill("Use tabs.\nAlways.")
    daemon = box.start("serve")
    expect(page.get_by_role("button", name="Stop")).to_be_visible()
    box.wait_for("session_started")
    press(page, "Tell")
    expect(page.get_by_label("Tell the agent")).to_be_empty()
    press(page, "Pause")
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    (box.outside / "go").touch()
    box.wait_for("waiting", reason="paused")
    assert "[ ] Task 2" in box.read()
    press(page, "Resume")
    box.wait_for("task_done", 2)
    assert "Use tabs." in box.prompt(box.events("session_started")[-1]["session"])
    press(page, "Stop")
    box.finish(daemon)
    expect(page.get_by_role("button", name="Stop")).to_be_hidden()


def test_a_question_and_a_step_for_a_person_are_settled_in_place(box, page):
    plan = "- [ ] Task 1: Paint the shed\n- [ ] Task 2: [HUMAN] Sign the contract\n"
    agent = f"""if grep -q Green "$PROMPT"; then {WORK}; else printf '%s\\n' 'Which colour? {HOSTILE}' '{ASKS}'; fi"""
    site = Site(box.setup(plan, agent).start("serve", "--keep-going", "--web", "0"))
    visit(page, site, "/needs")
    expect(page.get_by_text(f"Which colour? {HOSTILE}").first).to_be_visible()
    page.get_by_label("Your answer").first.fill("Green")
    press(page, "Answer")
    box.wait_for("task_done")
    press(page, "Mark done")
    eventually(lambda: "[ ]" not in box.read())
    page.get_by_role("link", name="Now").click()
    press(page, "Stop")
    expect(page.locator("#notice")).to_contain_text("Stopped")
    box.finish(site.process)


def test_tasks_are_accepted_and_undone_from_the_keyboard(box, page):
    plan = f"- [ ] Task 1: Make {HOSTILE}\n- [ ] Task 2: Build on it\n  - Depends: 1\n- [ ] Task 3: Stand alone\n"
    box.setup(plan, f"""echo '{HOSTILE}' | tee "task-$FORGE_TASK_ID.txt"; {DONE}""").forge("run")
    site = Site(box.start("web"))
    visit(page, site, "/review")
    heading = page.get_by_role("heading", level=1)
    first = heading.text_content()
    page.keyboard.press("j")
    expect(heading).not_to_have_text(first)
    page.keyboard.press("k")
    expect(heading).to_have_text(first)

    page.goto(f"{site.origin}/review?task=3")
    page.keyboard.press("a")
    eventually(lambda: box.json("show", "3")["seen"])

    page.goto(f"{site.origin}/review?task=1")
    expect(heading).to_contain_text(HOSTILE)
    page.keyboard.press("u")
    page.keyboard.type("Make it round")
    press(page, "Undo task")
    expect(page.get_by_role("button", name="Undo them all")).to_be_visible()
    assert "[ ]" not in box.read()
    press(page, "Undo them all")
    eventually(lambda: box.read().count("[ ]") == 2)
    expect(page.locator("#notice")).to_be_visible()
    assert [path.name for path in box.root.glob("task-*")] == ["task-3.txt"]
    assert "Make it round" in box.forge("run", "--dry-run").stdout


def test_the_demo_does_what_is_answered_and_undone_and_leaves_nothing(box, page):
    with (box.outside / "log").open("w") as log:
        site = Site(box.start("demo", "--web", stderr=log))
    visit(page, site, "/needs")
    page.get_by_label("Your answer").fill("MIT", timeout=120_000)
    press(page, "Answer")
    (folder,) = box.outside.glob("forge-demo-*/logstat")
    plan = folder / "progress.md"
    eventually(lambda: "[ ]" not in plan.read_text())
    assert "Licence: MIT" in (folder / "README.md").read_text()

    page.goto(f"{site.origin}/review?task=4.1.3")
    page.keyboard.press("u")
    page.keyboard.type("Once more")
    press(page, "Undo task")
    eventually(lambda: "[ ]" in plan.read_text())
    eventually(lambda: "[ ]" not in plan.read_text(), 60)
    assert "most_common" in (folder / "logstat/__main__.py").read_text()

    family = psutil.Process(site.process.pid).children(recursive=True)
    site.process.send_signal(signal.SIGINT)
    box.finish(site.process)
    assert not any(map(alive, family))
    assert not folder.parent.exists()
