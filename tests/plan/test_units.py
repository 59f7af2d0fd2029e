"""What one session gets."""

import pytest

from forge_supervisor.errors import PlanError
from forge_supervisor.plan import Check, add_subtasks, lint, prerequisites, restore_marks, tick

STORY = """
    - [ ] Task 1: Beds
      - [x] 1.1 Dig
      - [ ] 1.2 Write a failing test for raking
        - Verify: `! make rake`
      - [ ] 1.3 Rake
        - Target: rake.py
        - Verify: `make rake`
        - Depends: 1.1
      - [ ]* 1.4 Edge
    - [ ] Task 2: Seeds
      - [ ] 2.1 Sow
      - [ ] 2.2 Water
      - [ ] 2.3 Thin
    - [ ] Task 3: Reap
      - Depends: 1.3
"""


def open_ids(plan):
    return [task.id for task in plan.tasks if task.state == "open"]


def kinds(plan):
    return [found.kind for found in lint(plan, None, has_project_checks=True, count_tokens=len)]


@pytest.mark.parametrize("unit", ["parent", "auto"])
def test_a_parent_taken_whole_has_its_leaves_fields_and_one_tick_closes_them(read, unit):
    plan = read(STORY, unit=unit)
    assert open_ids(plan) == ["1", "2", "3"]
    beds = plan.get("1")
    assert (beds.checks, beds.targets, beds.depends) == ((Check("make rake"),), ("rake.py",), None)
    assert "[x] 1.1 Dig" in beds.block
    assert "Edge" not in beds.block
    assert prerequisites(plan)["3"] == ("1",)
    after = read(tick(plan, beds), unit=unit)
    assert after.get("1").fingerprint == beds.fingerprint
    assert open_ids(read(after.raw)) == ["2.1", "2.2", "2.3", "3"]
    assert restore_marks(after, plan, ["1"]) == plan.raw


def test_a_later_leafs_dependency_is_added_to_the_parents_turn(read):
    text = "- [ ] 1. a\n- [ ] 2. b\n- [ ] 3. c\n  - [ ] 3.1 d\n  - [ ] 3.2 e\n    - Depends: 1\n"
    assert set(prerequisites(read(text, unit="parent"))["3"]) == {"1", "2"}


def test_auto_leaves_big_leaves_alone(read):
    text = STORY.replace("Sow", "Sow " + "every row " * 50)
    assert open_ids(read(text, unit="auto")) == ["1", "2.1", "2.2", "2.3", "3"]


def test_lint_suggests_auto_and_mentions_a_nested_fence(read):
    text = "- [ ] Beds\n" + "".join(f"  - [ ] Dig bed {n}\n" for n in range(5))
    assert kinds(read(text)) == ["small_tasks"]
    assert kinds(read(text, unit="auto")) == []
    assert kinds(read("- [ ] a\n\n```md\n```sh\nls\n```\n```\n")) == ["nested_fence"]


def test_a_split_that_would_be_undone_is_refused(read):
    plan = read(STORY, unit="auto")
    for name in ("2", "3"):
        with pytest.raises(PlanError, match="taken whole"):
            add_subtasks(plan, plan.get(name), ["One", "Two"])


@pytest.mark.parametrize(
    "text",
    [
        "- [ ] Task 1: Shop\n  - [ ] Build\n  - [ ] [HUMAN] Buy the domain\n",
        "## Task 1: Shop\nStatus: Pending\n- [ ] Build\n- [ ] [HUMAN] Buy the domain\n",
        "## Task 1: Shop\n- [ ] Build\n  - [ ] Manual: try it\n",
        "## Task 1: Shop\n- [ ] Build\n#### Manual verification\n- [ ] Try it\n",
        "- [ ] Write a failing test\n- [ ] [HUMAN] Buy the domain\n",
    ],
)
def test_a_step_for_a_person_is_never_ticked_with_other_work(read, text):
    plan = read(text, unit="parent")
    work, manual = plan.tasks
    assert (work.for_person, manual.for_person, work.runs_with) == (False, True, None)
    plan = read(tick(plan, work), unit="parent")
    assert open_ids(plan) == [manual.id]
    finished = tick(plan, manual)
    assert b"[ ]" not in finished
    assert b"Pending" not in finished
