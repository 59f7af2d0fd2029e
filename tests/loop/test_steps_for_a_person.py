import json

import pytest

from forge_supervisor.plan.manual import is_for_person
from tests.support import WORK

PLAN = "- [ ] Task 1: Make the thing\n- [ ] Task 2: [HUMAN] Buy the domain\n- [ ] Task 3: Use it\n"


@pytest.mark.parametrize(
    "title",
    [
        "[HUMAN] Buy the domain",
        "Buy the domain [human]",
        "`[HUMAN]` Buy the domain",
        "**Manual:** try it on a phone",
        "**Manual**: try it on a phone",
        "T012 [P] Manual test: try it",
        "Task 2.1: Manual: try it",
        "Task: Conductor - User Manual Verification 'Phase 1' (Protocol in workflow.md)",
        "Sign the form (manual step)",
    ],
)
def test_marks_of_a_step_for_a_person(title):
    assert is_for_person(title)


@pytest.mark.parametrize(
    "title",
    [
        "Write the manual: chapter 1",
        "Add a manual override",
        "Support the `[HUMAN]` tag in plans",
        "Link the [manual](docs/manual.md)",
        "Human-readable sizes: add KB and MB",
    ],
)
def test_titles_that_only_speak_of_manuals_or_humans(title):
    assert not is_for_person(title)


def test_it_never_goes_to_an_agent_and_done_ticks_it(box):
    box.setup(PLAN, WORK, notify={"command": 'cat >> "$OUT/told"'})
    assert "forge-supervisor done 2" in box.forge("run", code=1).stdout
    assert [event["task"] for event in box.events("session_started")] == ["1"]
    (blocked,) = box.json("status")["blocked"]
    assert blocked["id"] == "2"
    assert "waits for a person" in blocked["reason"]
    assert "Buy the domain" in json.loads((box.outside / "told").read_text())["summary"]
    assert "done 2" in box.forge("retry", "2", code=2).stderr
    box.forge("done", "2")
    box.forge("run")
    assert "[ ]" not in box.read()


def test_going_on_past_it_holds_only_what_depends_on_it(box):
    box.setup(PLAN + "- [ ] Task 4: Point the domain at it\n  - Depends: 2\n", WORK)
    box.forge("run", "--keep-going", code=1)
    assert [task["state"] for task in box.json("tasks")] == ["done", "blocked", "done", "open"]


def test_nobody_is_called_before_its_turn_and_a_mark_above_holds_for_all_beneath(box):
    box.setup("- [ ] Task 1: Make it\n- [ ] Manual: check it\n  - [ ] Task 2: Open the page\n", WORK)
    assert [task["state"] for task in box.json("tasks")] == ["open", "blocked"]
    box.forge("run", "--agent-command", "false", code=None)
    assert "2" not in [event["task"] for event in box.events("task_blocked")]
