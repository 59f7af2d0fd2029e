import pytest

from forge_supervisor.errors import PlanError
from forge_supervisor.plan import Check, Record, add_subtasks, restore_marks, restore_odd_marks, tick


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("- [~] a [ ]\n- [ ] b", "- [x] a [ ]\n- [ ] b"),
        ("- [ ] p\n  - [ ] a\n  - [ ] b\n", "- [ ] p\n  - [x] a\n  - [ ] b\n"),
        ("- [ ] g\n  - [ ] p\n    - [ ] a\n  - [ ]* b\n", "- [x] g\n  - [x] p\n    - [x] a\n  - [ ]* b\n"),
        ("- [ ] p\n  - [ ] a\n  - [!] b\n", "- [ ] p\n  - [x] a\n  - [!] b\n"),
        ("## Task 1: a\n- [ ] s\n- [-] t\n- [ ]* u\n", "## Task 1: a\n- [x] s\n- [x] t\n- [ ]* u\n"),
        ("## Task 1: a ##  \nText\n", "## Task 1: a [x] ##  \nText\n"),
        ("## Task 1: a [ ]\n", "## Task 1: a [x]\n"),
        ("## [ ] Task 1: a\n", "## [x] Task 1: a\n"),
        ("Task 1: a\n---\n", "Task 1: a [x]\n---\n"),
        (
            "## Current State\nIt is slow.\n## Work\n- [ ] a\n",
            "## Current State\nIt is slow.\n## Work\n- [x] a\n",
        ),
    ],
)
def test_a_tick_changes_only_marks_and_can_be_undone(read, before, after):
    plan = read(before)
    task = plan.tasks[0]
    ticked = read(tick(plan, task, Record(files=("a.py",), tokens=900, lessons=("Be brief",))))
    assert ticked.raw.decode() == after
    assert ticked.find(task).state == "done"
    assert restore_marks(ticked, plan, [task.id]) == plan.raw


def test_a_task_from_an_older_reading_is_ticked_where_it_is_now(read):
    task = read("- [ ] a\n").tasks[0]
    assert tick(read("- [ ] new\n- [ ] a\n"), task) == b"- [ ] new\n- [x] a\n"
    with pytest.raises(PlanError, match="no longer in"):
        tick(read("- [ ] new\n"), task)


@pytest.mark.parametrize(
    ("before", "edited", "restored"),
    [
        ("- [~] a\n- [ ] b\n", "- [ ] new\n- [x] a\n- [x] b\n", "- [ ] new\n- [~] a\n- [x] b\n"),
        ("- [-] p\n  - [ ] a\n", "- [x] p\n  - [ ] a\n", "- [-] p\n  - [ ] a\n"),
        ("- [ ] a\n", "- [x] a (done, all good)\n", "- [ ] a (done, all good)\n"),
        (
            "## Task 1: a\n- [x] r\n- [ ] s\n- [ ] t\n",
            "## Task 1: a\n- [ ] new\n- [x] r\n- [x] s\n- [ ] t\n",
            "## Task 1: a\n- [ ] new\n- [x] r\n- [ ] s\n- [ ] t\n",
        ),
        ("## Task 1: a\n- [ ] s\n", "## Task 1: a [x]\n- [x] s, done\n", "## Task 1: a\n- [ ] s, done\n"),
        ("- [ ] Task 1: a\n", "- [x] Task 1: a\n  - [x] part\n", "- [ ] Task 1: a\n  - [ ] part\n"),
    ],
)
def test_undoing_a_tick_keeps_other_edits(read, before, edited, restored):
    plan = read(before)
    assert restore_marks(read(edited), plan, [plan.tasks[0].id]).decode() == restored


def test_subtasks_become_the_runnable_units_and_the_last_is_gated(read):
    plan = read("1. [ ] Task 4: Big\n   - Verify: `make`\n\nMore about it.\n\n2. [ ] Task 4.1: Taken\n")
    split = read(add_subtasks(plan, plan.tasks[0], ["First", " ", "Second"]))
    assert [(task.id, task.title, task.checks) for task in split.tasks] == [
        ("4.2", "First", ()),
        ("4.3", "Second", (Check("make"),)),
        ("4.1", "Taken", ()),
    ]
    assert "More about it." in split.tasks[0].parents[0]


def test_a_boxless_heading_is_split_into_headings(read):
    plan = read("## Task 1: Big\nVerify: `make`\n\n---\n## Task 2: Next\n")
    split = read(add_subtasks(plan, plan.tasks[0], ["Only [x]"]))
    assert [(task.id, task.state) for task in split.tasks] == [("1.1", "open"), ("2", "open")]
    assert split.tasks[0].checks == (Check("make"),)
    assert tick(split, split.tasks[0]).startswith(b"## Task 1: Big [x]\n")


@pytest.mark.parametrize("text", ["## Task 1: a\n- [ ] step\n", "###### Task 1: a\n", "- [x] a\n"])
def test_a_task_that_cannot_hold_subtasks_is_not_split(read, text):
    plan = read(text)
    with pytest.raises(PlanError, match="split"):
        add_subtasks(plan, plan.tasks[0], ["one", "two"])


@pytest.mark.parametrize(
    ("before", "marked", "after"),
    [
        ("- [~] a\r\n- [ ] b", "new\r\n- [⚠️] a\r\n- [!] b", "new\r\n- [~] a\r\n- [!] b"),
        ("- [ ] p\n  - [ ] a\n", "- [/] p\n  - [] a: stuck\n", "- [ ] p\n  - [ ] a: stuck\n"),
        ("- [ ] a\n- [?] a\n", "- [ ] a\n- [?] a\n- [!] a\n", None),
        ("- [ ] a\n", "- [!] ab\n", None),
        ("- [ ] a\n", "- [x] a\n", None),
    ],
)
def test_only_the_tasks_own_odd_marks_are_put_back(read, before, marked, after):
    plan = read(before.encode())
    assert restore_odd_marks(marked.encode(), plan, plan.tasks[:1])[0].decode() == (after or marked)
