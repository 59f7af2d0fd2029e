import os
import re
import subprocess

import pytest

from forge_supervisor.rehearsal import Reply, finish, shell
from tests.support import TWO_TASKS, WORK, need, source_text

pytestmark = pytest.mark.slow

NASTY = '<img src=x onerror="document.title=1"><script>document.title=1</script>'
PLAN = f"## Epic 4: Shop\n- [ ] Task 4.1: Sell {NASTY}\n- [ ] Task 4.2: Refund\n- [ ] Task 4.3: Later\n"


def play(request):
    if "# Task 4.2" in request.prompt:
        yield Reply(f"Which bank? </p>{NASTY}\n<promise>BLOCKED</promise>")
    yield shell("seq 1 9000; touch made")
    yield finish("I created docs/guide.md.")


@pytest.fixture
def night(box):
    with box.setup(PLAN, budgets={"epics": {4: "50K"}}).model(play):
        said = box.forge("run", code=1).stdout
    assert all(command in said for command in ("forge-supervisor answer 4.2", "forge-supervisor clear 4.1"))
    return box


def test_a_transcript_reads_as_a_conversation_with_its_trims_marked(night):
    text = night.forge("show", "4.1", "--transcript").stdout
    parts = (
        "Supervisor:",
        "> Bash: seq 1 9000; touch made",
        "[trimmed:",
        "Agent:\n  I created",
        "--- complete",
    )
    assert [text.index(part) for part in parts] == sorted(map(text.index, parts))
    (session,) = night.json("show", "4.1")["sessions"]
    assert (len(session["curve"]), session["trims"][0]["call"]) == (2, 1)


def test_accepting_a_task_clears_its_flags(night):
    assert [need["kind"] for need in night.json("report")["needs_you"]] == ["question", "flag"]
    assert "cleared its flags" in night.forge("accept", "4.1").stdout
    assert night.json("show", "4.1").items() >= {"flags": [], "seen": True}.items()


def test_it_answers_the_mornings_questions(night):
    report, sessions = night.json("report"), night.events("session_ended")
    assert report["totals"].items() >= {"done": 1, "open": 1, "sessions": 2, "sessions_per_task": 1}.items()
    assert report["totals"]["cost"] == pytest.approx(sum(session["cost"] for session in sessions), abs=0.001)
    assert (
        report["epics"][0].items()
        >= {"budget": 50_000, "used": sum(s["tokens"] for s in sessions), "done": 1}.items()
    )
    assert report["tasks"][0]["commit"] == night.git("rev-parse", "HEAD")
    text = night.forge("report").stdout
    assert (report["rungs"], "rung" in text, "Thinking" in text) == ([], False, False)
    assert all(
        words in text
        for words in ("Which bank?", "docs/guide.md does not exist", "Pruning kept", "Too early")
    )


@pytest.mark.parametrize(("agent", "verdict"), [(WORK, "roomy"), ("echo more >> made; yes", "tight")])
def test_it_says_whether_the_ceiling_suits(box, agent, verdict):
    box.setup("".join(f"- [ ] Task {n}: Go\n" for n in range(5)), agent, max_sessions=5).forge(
        "run", code=None
    )
    assert box.json("report")["ceiling"]["verdict"] == verdict


def test_the_page_in_a_browser_has_its_charts_and_shows_hostile_text_as_text(night):
    night.forge("report", "--html", "../report.html")
    flags = [
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
    ]
    flags += [f"--user-data-dir={night.home}/browser", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
    command = [need("chromium"), *flags, "--dump-dom", (night.outside / "report.html").as_uri()]
    dom = subprocess.run(
        command, env=night.env | {"TMPDIR": "/tmp"}, capture_output=True, text=True, timeout=90
    ).stdout
    assert "<title>progress.md: forge-supervisor report</title>" in dom
    assert not re.search("<(img|script|link)|https?:", dom)
    assert dom.count("&lt;script&gt;") >= 2
    assert [dom.count(part) for part in ('class="curve"', 'class="burn"', 'id="timeline"')] == [2, 1, 1]


def test_a_project_that_has_not_run_has_an_empty_report_and_the_plan_is_no_place_for_it(box):
    assert "0 tasks done" in box.setup().forge("report").stdout
    box.forge("report", "--html", "empty.html")
    box.forge("report", "--html", "progress.md", code=2)
    assert box.status() == "?? empty.html"


def test_halts_by_thinking_are_named_and_never_leave_the_ceiling_roomy(box):
    def think(request):
        if "# Task 0" in request.prompt:
            yield Reply(calls=shell("true").calls, hidden_thinking=source_text(800))
        yield shell("echo $FORGE_TASK_ID >> made")
        yield finish()

    plan = "".join(f"- [ ] Task {n}: Go\n" for n in (2, 3, 4, 0))
    with box.setup(plan, max_sessions=2).model(think):
        box.forge("run", code=1)
    report, ended = box.json("report"), box.events("session_ended")
    assert report["ceiling"].items() >= {"verdict": "suits", "halted": 2, "over": 0}.items()
    thinking = sum(session["thinking_tokens"] for session in ended)
    assert report["thinking"]["tokens"] == report["totals"]["thinking_tokens"] == thinking > 28_000
    box.forge("report", "--html", "../report.html")
    page = (box.outside / "report.html").read_text()
    for shown in (box.forge("report").stdout, page):
        assert all(words in shown for words in (f"{thinking:,} tokens in 2 sessions", "[--effort, low]"))
    assert f"halted at {ended[-1]['halted_at']:,}" in page


def test_it_says_what_each_rung_finished_and_cost(box):
    def climb(request):
        if "# Task 2" in request.prompt and "haiku" in request.model:
            yield Reply("I cannot.")
        yield shell("echo $FORGE_TASK_ID >> made")
        yield finish()

    ladder = [{"model": "claude-opus-4-6"}, {"ceiling": "30K"}]
    with box.setup(TWO_TASKS, model="claude-haiku-4-5", attempts=1, escalate=ladder).model(climb):
        box.forge("run")
    bottom, upper = box.json("report")["rungs"]
    assert bottom.items() >= {"rung": 0, "tasks": 2, "done": 1, "sessions": 2}.items()
    assert upper.items() >= {"rung": 1, "model": "claude-opus-4-6", "done": 1, "sessions": 1}.items()
    costs = [session["cost"] for session in box.events("session_ended")]
    assert [bottom["cost"], upper["cost"]] == pytest.approx([sum(costs[:2]), costs[2]], abs=0.0001)
    assert re.search(r"1 +claude +claude-opus-4-6 +15,000 +1 +1 +1 +\$", box.forge("report").stdout)
    box.forge("report", "--html", "../report.html")
    assert "<td>claude-opus-4-6" in (box.outside / "report.html").read_text()
