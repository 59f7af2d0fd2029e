"""`tell`, where the words cannot go to a running session. tests/agents/test_telling.py has those where they can."""

import pytest

from forge_supervisor import Supervisor
from tests.support import DONE, ONE_TASK, TWO_TASKS, WORK, eventually

WAIT = 'touch "$OUT/waiting"; until [ -e "$OUT/go" ]; do sleep 0.02; done'
SLOW_CHECK = f"if [ -e task-1.txt ]; then {WAIT}; fi"
ONCE = {"attempts": 1, "max_sessions": 1}


def while_it_waits(box, say):
    running = box.start("run")
    eventually((box.outside / "waiting").exists)
    message = say(Supervisor(box.root))
    (box.outside / "go").touch()
    box.finish(running)
    return message


def test_words_go_to_their_task_or_to_every_task(box):
    box.setup(TWO_TASKS, WORK)
    assert "briefs of task 2" in box.json("tell", "Use tabs\n## Rules", "--task", "2")["message"]
    assert "every task" in Supervisor(box.root).tell("Write in French")
    box.forge("run")
    assert [("Use tabs" in box.prompt(n), "French" in box.prompt(n)) for n in (1, 2)] == [
        (False, True),
        (True, True),
    ]
    assert "> Use tabs\n> ## Rules\n" in box.prompt(2)


def test_words_that_could_not_be_used_are_refused(box):
    box.setup("- [x] Task 1: Old\n- [ ] Task 2: New\n", WORK)
    for args, said in (
        (("Yes", "--task", "1"), "is done"),
        (("Yes", "--task", "9"), "no task 9"),
        ((" ", "--task", "2"), "is empty"),
        (("word " * 9000, "--task", "2"), "Shorten"),
        (("word " * 9000,), "Shorten"),
    ):
        assert said in box.forge("tell", *args, code=2).stderr
    assert "word word" not in box.json("run", "--dry-run")["prompt"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "ending", [WORK, "echo Which?; echo '<promise>BLOCKED</promise>'"], ids=["done", "blocked"]
)
def test_a_session_that_cannot_hear_is_followed_by_another_at_no_cost(box, ending):
    box.setup(ONE_TASK, f'if grep -q Postgres "$PROMPT"; then {WORK}; exit; fi; {WAIT}; {ending}', **ONCE)
    assert "cannot get them" in while_it_waits(box, lambda supervisor: supervisor.answer("1", "Postgres"))
    assert "> Postgres" in box.prompt(2)
    assert len(box.events("session_ended")) == 2


@pytest.mark.slow
@pytest.mark.parametrize("task", ["1", None])
def test_words_that_come_during_the_checks_get_a_session_before_the_commit(box, task):
    box.setup(ONE_TASK, WORK, verify=[SLOW_CHECK], **ONCE)
    assert "another session" in while_it_waits(box, lambda supervisor: supervisor.tell("Postgres", task))
    assert "> Postgres" in box.prompt(2)
    assert box.git("show", "HEAD:task-1.txt") == "1\n2"


TICKING = f"sed -i 's/\\[ \\]/[x]/' progress.md; {WAIT}; {WORK}"


@pytest.mark.slow
def test_words_reach_a_task_whose_agent_has_ticked_its_own_box(box):
    box.setup(ONE_TASK, TICKING, **ONCE)
    assert "another will follow" in while_it_waits(box, lambda supervisor: supervisor.tell("Postgres", "1"))
    assert "> Postgres" in box.prompt(2)


@pytest.mark.slow
def test_a_task_whose_agent_has_ticked_its_own_box_can_be_skipped(box):
    box.setup(ONE_TASK, TICKING)
    while_it_waits(box, lambda supervisor: supervisor.skip("1"))
    assert (box.read(), box.json("tasks")[0]["state"]) == (ONE_TASK, "skipped")


@pytest.mark.slow
def test_words_that_come_during_the_review_get_a_session_before_the_commit(box):
    agents = {"reviewer": {"command": box.agent(f"{WAIT}; {DONE}", "reviewer.sh")}}
    box.setup(ONE_TASK, WORK, agents=agents, review={"enabled": True, "agent": "reviewer"}, **ONCE)
    assert "another session" in while_it_waits(box, lambda supervisor: supervisor.tell("Postgres", "1"))
    assert "> Postgres" in box.prompt(3)
    assert box.git("show", "HEAD:task-1.txt") == "1\n3"


@pytest.mark.slow
def test_words_for_work_that_was_stopped_during_its_checks_get_a_session_too(box):
    box.setup(ONE_TASK, WORK, verify=[SLOW_CHECK], **ONCE)
    running = box.start("run")
    eventually((box.outside / "waiting").exists)
    box.forge("stop")
    box.finish(running, code=None)
    assert "another session" in box.json("tell", "Postgres")["message"]
    (box.outside / "go").touch()
    box.forge("run")
    assert "> Postgres" in box.prompt(2)


@pytest.mark.slow
def test_words_that_come_during_the_commit_are_said_to_be_too_late(box):
    box.setup(ONE_TASK, WORK).hook("pre-commit", WAIT)
    assert "too late" in while_it_waits(box, lambda supervisor: supervisor.tell("Postgres"))
