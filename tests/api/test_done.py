import json

import pytest

from tests.support import DONE, ONE_TASK, TWO_TASKS, WORK, alive, kill_with_children

pytestmark = pytest.mark.slow

HANG = 'touch half; echo $$ > "$OUT/agent"; sleep 600'
UNTIL_TOLD = 'echo $$ > "$OUT/agent"; until [ -e "$OUT/go" ]; do sleep 0.05; done'
STORIES = json.dumps({"userStories": [{"id": "1", "title": "Make it", "passes": False}]})


def states(box, *flags):
    return [task["state"] for task in box.json("tasks", *flags)]


@pytest.mark.parametrize(
    ("name", "text"), [("a.md", ONE_TASK), ("a.md", "- [ ]* 1. Optional\n"), ("prd.json", STORIES)]
)
def test_it_ticks_in_any_format_and_commits_nothing(box, name, text):
    box.setup(files={name: text}).forge("done", "1", "--plan", name)
    assert states(box, "--plan", name) == ["done"]
    assert (box.subjects(), box.status()) == (["Set up"], f" M {name}")


def test_it_ticks_blocked_skipped_and_done_tasks_but_no_unknown_one(box):
    box.setup(TWO_TASKS, "echo '<promise>BLOCKED</promise>'").forge("run", code=1)
    box.forge("skip", "2")
    for task in ("1", "2", "2"):
        box.forge("done", task)
    assert box.read() == TWO_TASKS.replace("[ ]", "[x]")
    assert box.query("SELECT state, reason, chain FROM tasks") == [("done", "Ticked by hand.", None)] * 2
    assert "has no task 3" in box.forge("done", "3", code=2).stderr


def test_a_tick_during_another_tasks_session_stays(box):
    run = box.setup(TWO_TASKS, f"{UNTIL_TOLD}; {WORK}").start("run")
    box.process_in("agent")
    box.forge("done", "2")
    (box.outside / "go").touch()
    box.finish(run)
    assert states(box) == ["done", "done"]
    assert [event["task"] for event in box.events("session_started")] == ["1"]
    assert not box.events("tick_undone")


@pytest.mark.parametrize("crashed", [False, True])
def test_a_running_tasks_work_is_kept_in_a_checkpoint(box, crashed):
    run = box.setup(agent=HANG).start("run")
    agent = box.process_in("agent")
    if crashed:
        kill_with_children(run)
        run.wait()
    box.forge("done", "1")
    box.finish(run, None if crashed else 0)
    assert not alive(agent)
    assert (states(box), box.subjects()) == (["done"], ["Set up"])
    assert box.json("checkpoint", "list")[-1]["files_changed"] == ["half"]
    assert box.query("SELECT state, chain FROM tasks") == [("done", None)]


def test_a_task_that_is_being_committed_is_refused(box):
    box.setup(agent=f"touch made; {DONE}").hook("pre-commit", UNTIL_TOLD)
    run = box.start("run")
    box.process_in("agent")
    assert "is being committed" in box.forge("done", "1", code=2).stderr
    (box.outside / "go").touch()
    box.finish(run)
    assert box.committed() == ["made", "progress.md"]
