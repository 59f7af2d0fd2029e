"""What `run` and `serve` do about issues."""

import pytest

from forge_supervisor.plan.folders import programs
from forge_supervisor.project import Project
from forge_supervisor.workspace.plan_programs import Runner
from tests.issues.test_sync import ASKS, FINISHED, message, sync
from tests.support import ONE_TASK, WORK, eventually

slow = pytest.mark.slow


@slow
@pytest.mark.parametrize("flags", [(), ("--branch", "work", "--pr")])
def test_a_run_posts_a_question_and_the_next_takes_the_reply(box, github, flags):
    github.attach(box.setup(FINISHED, ASKS))
    number = github.open_issue("Store the orders")
    sync(box)
    box.forge("run", *flags, code=1)
    box.forge("run", *flags, code=1)
    (posted,) = github.posted(number)
    assert "Which database" in posted
    github.comment(number, "Postgres", by="writer")
    box.forge("run", *flags)
    assert "The user said:\n> Postgres\n" in box.prompt(2)


@slow
def test_a_run_with_no_question_needs_no_host(box, github):
    github.attach(box.setup(FINISHED, WORK))
    github.open_issue("One")
    sync(box)
    del box.env[github.variable]
    assert "code host" not in box.forge("run").stdout


@slow
@pytest.mark.parametrize(
    ("plan", "branch"), [(None, None), ("# Plan\n", None), (None, "work"), ("# Plan\n", "work")]
)
def test_serve_waits_for_the_first_issue(box, github, plan, branch):
    box.setup(plan or ONE_TASK, WORK, {"a.txt": "a\n"}, host={"label": "forge", "poll": 0.3}, settle=0)
    if plan is None:
        (box.root / "progress.md").unlink()
        box.commit("Drop the plan")
    github.attach(box)
    server = box.start("serve", *(["--land-on", branch] if branch else []))
    eventually(lambda: server.poll() is not None or box.events("idle"))
    assert server.poll() is None, box.finish(server, None).stderr
    number = github.open_issue("One")
    eventually(lambda: box.events("task_done"))
    assert f"Closes #{number}" in message(box, branch or "HEAD")
    assert not [event for event in box.events("waiting") if event["reason"] == "plan"]
    assert not (branch and box.status())


@pytest.mark.parametrize(
    ("field", "withheld"), [("  - Issue: #3\n", True), pytest.param("", False, marks=slow)]
)
def test_a_plan_that_names_an_issue_keeps_the_token_back_with_no_setting(box, field, withheld):
    tell = 'echo "$GH_TOKEN" > "$OUT/{}"'.format
    plan = f"- [ ] Task 1: One\n{field}- [ ] Task 2: Two\n"
    agent = f'{tell("agent")}; [ "$FORGE_TASK_ID" = 2 ] && echo "<promise>BLOCKED</promise>" && exit; {WORK}'
    box.setup(plan, agent, verify=[tell("check")], notify={"command": tell("notify")})
    box.hook("pre-commit", tell("hook"))
    box.env["GH_TOKEN"] = "the-hosts-token"
    box.forge("run", code=1)
    for name in ("agent", "check", "hook", "notify"):
        assert (box.outside / name).read_text() == ("\n" if withheld else "the-hosts-token\n"), name


@slow
def test_an_agent_cannot_have_another_job_close_an_issue(box):
    """It writes while task 2 is being committed, when no other session is open to take the field back."""
    agent = f"""
if [ "$FORGE_TASK_ID" = 1 ]; then
  until [ -e "$OUT/committing" ]; do sleep 0.05; done
  sed -i 's/^- . . Task 3.*/&\\n  - Issue: #7/' '{box.root}/progress.md'; touch "$OUT/written"
  until git log main --format=%s | grep -q '^3: '; do sleep 0.05; done
fi
{WORK}"""
    box.setup("".join(f"- [ ] Task {n}: [P] Part {n}\n" for n in (1, 2, 3)), agent, jobs=2, settle=0)
    box.hook("post-commit", 'touch "$OUT/committing"; until [ -e "$OUT/written" ]; do sleep 0.05; done')
    box.forge("run")
    assert "#7" not in box.git("log", "--patch", "--format=%B")
    assert "Issue: no. 7" in box.read()


async def test_a_plans_program_never_gets_the_token(box, monkeypatch):
    box.write("bin/bd", '#!/bin/sh\necho "[$GH_TOKEN$KEPT]"\n', executable=True)
    monkeypatch.setenv("PATH", str(box.root / "bin"), prepend=":")
    monkeypatch.setenv("GH_TOKEN", "the-hosts-token")
    monkeypatch.setenv("KEPT", "kept")
    project = Project(box.root, box.root, box.root / ".git", box.root / ".git")
    done = await Runner(programs.BEADS, box.root / ".beads", project, box.root).run("export")
    assert done.stdout == b"[kept]\n"
