import pytest

from forge_supervisor import plan as plans
from forge_supervisor.plan import Choices, Record
from forge_supervisor.plan.unticking import Untick, untick

FORGE = """# Progress

## Current State
- Task: 1.1 (One)
- Session: 0

## Token Budget

| Epic | Budget | Used | Status |
| --- | --- | --- | --- |
| 1 | 50K | 0 | In Progress |

## Epic 1

### Completed

### Current
- [ ] Task 1.1: One

### Remaining
- [ ] Task 1.2: Two

## Patterns Learned
- Mine
"""
SHAPES = {
    "nested.md": "- [ ] Task 1: All\n  - [ ] Task 1.1: One\n  - [ ] Task 1.2: Two\n",
    "headings.md": "### Task 1: One\n- [ ] a\n- [x] b\n\n### Task 2: Two\n- [ ] c\n",
    "table.md": "| ID | Task | Status |\n| - | - | - |\n| 1 | One | In progress |\n| 2 | Two | Todo |\n",
    "tasks.yaml": "tasks:\n- id: 1\n  title: One\n  status: pending\n- id: 2\n  title: Two\n  status: pending\n",
    "prd.json": '{"userStories": [{"id": "US-1", "title": "One", "passes": false}]}\n',
}


def reader(path):
    return lambda raw: plans.parse(raw, path, path.parent, Choices(unit="leaf"))


@pytest.mark.parametrize("knows_before", [True, False])
@pytest.mark.parametrize("name", SHAPES)
def test_the_first_task_opens_and_later_ticks_stay(tmp_path, name, knows_before):
    read = reader(tmp_path / name)
    before = ticked = wanted = read(SHAPES[name].encode())
    for task in before.tasks:
        ticked = read(plans.tick(ticked, task))
    for task in before.tasks[1:]:
        wanted = read(plans.tick(wanted, task))
    opened = untick(ticked, [Untick(ticked.tasks[:1], before if knows_before else None)], bookkeeping=True)
    assert [task.state for task in read(opened).tasks] == [task.state for task in wanted.tasks]
    assert opened == wanted.raw or not knows_before


def test_a_forge_plan_stays_true(tmp_path):
    read = reader(tmp_path / "progress.md")
    before = plan = read(FORGE.encode())
    for number, task in enumerate(before.tasks, 1):
        plan = read(
            plans.tick(plan, task, Record((f"f{number}",), "ok", 1000, (number,), 0, (f"Tip {number}",)))
        )
    assert b"| Complete |" in plan.raw
    text = untick(plan, [Untick(plan.tasks[:1], before, ("Tip 1",))], bookkeeping=True).decode()
    assert "- Task: 1.1 (One)\n- Session: 2\n" in text and "| 2K | In Progress |" in text
    assert "### Current\n- [ ] Task 1.1: One\n\n" in text
    assert "f1" not in text and "f2" in text
    assert text.endswith("- Mine\n- Tip 2\n")


@pytest.mark.parametrize("later", ["", "- [ ] Task 1.3: Three\n"])
def test_the_task_that_had_become_current_goes_back_to_wait(tmp_path, later):
    read = reader(tmp_path / "progress.md")
    before = read(FORGE.replace("Two\n", f"Two\n{later}").encode())
    plan = read(plans.tick(before, before.tasks[0]))
    assert b"### Current\n- [ ] Task 1.2" in plan.raw
    assert untick(plan, [Untick(plan.tasks[:1], before)], bookkeeping=True) == before.raw
