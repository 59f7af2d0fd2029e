import pytest

from tests.support import TWO_TASKS, WORK

CURIOUS = f"""
if grep -q 'questions before it runs' "$PROMPT"; then echo "Question: Is $(cat landed.txt) enough?"; exit; fi
echo this > landed.txt
{WORK}"""


@pytest.mark.slow
@pytest.mark.parametrize("branch", ["night", "forge/{{ epic }}"])
def test_the_tasks_that_are_finished_on_the_branch_are_not_listed(box, branch):
    first, second = (task["id"] for task in box.setup(TWO_TASKS, WORK).json("tasks"))
    box.forge("run", "--branch", branch, "--max-tasks", "1", code=None)
    assert [task["id"] for task in box.json("preflight", "--branch", branch)["will_run"]] == [second]
    assert [task["id"] for task in box.json("preflight")["will_run"]] == [first, second]


@pytest.mark.slow
def test_the_checks_and_the_questions_see_the_files_of_the_branch(box):
    box.setup(TWO_TASKS, CURIOUS, commit={"branch": "night"}, verify=["test -f landed.txt"])
    box.forge("run", "--max-tasks", "1", code=None)
    outlook = box.json("preflight", "--ask")
    assert [check["state"] for check in outlook["checks"]] == ["passes"]
    assert [question["text"] for question in outlook["questions"]] == ["Is this enough?"]
    assert "has 1 open task." in box.forge("doctor").stdout
    assert (box.read(), box.status()) == (TWO_TASKS, "")
