"""A step that leaves a test failing is one unit with the step that follows."""

import json

import pytest

from forge_supervisor import plan as plans
from forge_supervisor.loop.queue import line_up
from forge_supervisor.plan.red_steps import is_red

PAIR = "- [ ] Task 1: Write a failing test for totals\n- [ ] Task 2: Total the basket\n"


def ready(plan):
    return [task.id for task in line_up(plan, None, [], keep_going=False).ready]


@pytest.mark.parametrize(
    "title",
    [
        "Write a failing test",
        "**Step 1: Write the failing test**",
        "Step 2: Run test to verify it fails",
        "Run it to make sure it fails",
        "Write tests and verify they fail",
        "[US1] Add failing unit tests for `total()`",
        "Write tests for login (they should fail)",
        "Write a test that fails",
        "Reproduce the bug with a failing test",
        "Confirm the new tests fail",
        "RED: test the parser",
        "[RED] Parser",
        "Test the parser (red)",
    ],
)
def test_steps_that_leave_a_test_failing(title):
    assert is_red(title)


@pytest.mark.parametrize(
    "title",
    [
        "Fix the failing test",
        "Write a failing test, then make it pass",
        "Write a failing test and implement totals",
        "Add a test that login fails with a wrong password",
        "Add a test and verify it fails on bad input",
        "Add a report of failing tests",
        "Make the button red",
        "Red button: add a tooltip",
        "GREEN: make the failing test pass",
    ],
)
def test_steps_that_can_pass_alone(title):
    assert not is_red(title)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("progress.md", PAIR),
        ("progress.md", "### Task 1: Write failing tests\n- [ ] totals\n### Task 2: Total\n- [ ] sum\n"),
        ("progress.md", "- [ ] Totals\n  - [ ] Task 1: RED: totals\n  - [ ] Task 2: GREEN: totals\n"),
        ("progress.md", f"## Current State\n\n## Completed Tasks\n\n## Current Task\n{PAIR}"),
        (
            "prd.json",
            json.dumps(
                {
                    "userStories": [
                        {"id": "1", "title": "Write a failing test", "passes": False},
                        {"id": "2", "title": "Total", "passes": False},
                    ]
                }
            ),
        ),
    ],
)
def test_one_tick_closes_the_unit_in_any_format(read, name, text):
    plan = read(text, name)
    assert ready(plan) == ["2"]
    assert plan.get("1").block.strip() in plan.get("2").block
    ticked = read(plans.tick(plan, plan.get("2")), name)
    assert [(task.state, task.joined) for task in ticked.tasks] == [("done", ())] * 2
    reopened = read(plans.restore_marks(ticked, plan, ["2"]), name)
    assert [task.state for task in reopened.tasks] == ["open", "open"]


def test_a_ticked_step_and_a_last_step_are_not_joined(read):
    plan = read(PAIR.replace("[ ]", "[x]", 1) + "- [ ] Task 3: Write a failing test\n")
    assert [(task.joined, task.runs_with) for task in plan.tasks] == [((), None)] * 3


def test_repeated_steps_are_ticked_a_unit_at_a_time(read):
    plan = read("- [ ] Write a failing test\n- [ ] Verify it fails\n- [ ] Implement it\n" * 2)
    ticked = read(plans.tick(plan, plan.tasks[2]))
    assert [task.state for task in ticked.tasks] == ["done"] * 3 + ["open"] * 3
    assert ticked.find(plan.tasks[2]).state == "done"


def test_a_unit_waits_and_is_waited_for_as_a_whole(read):
    unit = PAIR + "  - Depends: 1\n- [ ] Task 3: Document it\n  - Depends: 1\n"
    assert ready(read("- [ ] Task 0: Set up\n" + unit)) == ["0"]
    assert ready(read(unit)) == ["2"]


def test_another_job_does_not_take_back_half_of_an_earned_tick(read):
    plan = read(PAIR)
    ticked = read(plans.tick(plan, plan.get("2")))
    assert plans.restore_marks(ticked, plan, ["1"]) == ticked.raw
    assert plans.restore_marks(read(PAIR.replace("[ ]", "[x]", 1)), plan, ["1"]) == plan.raw


def test_a_check_that_expects_the_failure_is_left_out(read):
    plan = read(
        "- [ ] Write a failing test\n  - Verify: `! pytest`\n  - Verify: `test -f t.py`\n- [ ] Do it\n"
    )
    assert [check.command for check in plan.tasks[1].joined_checks] == ["test -f t.py"]
