"""Epics, TASKS.md, and the bookkeeping of a plan that has a Current State."""

import pytest

from forge_supervisor.errors import PlanError
from forge_supervisor.plan import Check, Record, tick

PROGRESS = """\
# Tea Shop Progress

## Current State
- Epic: 2 (Basket)
- Task: 2.1.2 (Total the basket)
- Session: 7
- Total Tokens Used: 41,000
- Estimated Cost: $1.25

## Token Budget Status
| Epic | Budget | Used | Remaining | Status |
|------|--------|------|-----------|--------|
| 1 | 40K | 36K | 4K | ✅ Complete |
| 2 | 20K | 5K | 15K | 🔄 In Progress |
| 3 | 30K | 0 | 30K | Not started |

## Epic 2 Progress

### Completed Tasks
- [x] Task 2.1.1: Add a basket

### Current Task
- [ ] Task 2.1.2: Total the basket
  - Files: shop/basket.py

### Remaining Tasks
- [ ] Task 2.1.3: Empty the basket

## Epic 3: Checkout
Cards only.
- [ ] Task 3.1.1: Take payment

## Patterns Learned (Carry Forward)
- Prices are whole cents
"""

TASKS = """
    # Epic 2: Basket - Atomic Task Breakdown
    **Dependencies:** Epic 1 (Menu, prices)

    ### Task 2.1.2: Total the basket
    **Time:** 5 minutes | **Tokens:** ~3K

    **Files to CREATE:**
    - `shop/total.py`

    **Acceptance Criteria:**
    - [ ] Sums the lines

    **Verification:**
    ```bash
    pytest tests/test_total.py
    ```

    **Done When:** Totals are right

    ---

    ### Task 2.1.30: Only shares a prefix
    ### Task 2.1.1: Draw a logo

    ## Epic 2 Completion Checklist
    - [ ] The basket survives a restart
"""


def test_a_tick_keeps_the_whole_file_true(read):
    plan = read(PROGRESS)
    lessons = ("prices are whole cents.", "Round once", "round  once")
    record = Record(("shop/basket.py", "t.py"), "3 passed", 4321, (8, 9), 0.5, lessons)
    expected = PROGRESS
    for old, new in {
        "2.1.2 (Total the basket)": "2.1.3 (Empty the basket)",
        "Session: 7": "Session: 9",
        "41,000": "45,321",
        "$1.25": "$1.75",
        "5K | 15K": "9,321 | 10,679",
        "- [ ] Task 2.1.3: Empty the basket\n": "",
        "- [ ] Task 2.1.2: Total the basket\n  - Files: shop/basket.py\n": "",
        "### Current Task\n": "### Current Task\n- [ ] Task 2.1.3: Empty the basket\n",
        "Add a basket\n": "Add a basket\n- [x] Task 2.1.2: Total the basket\n  - Files: shop/basket.py\n"
        "  - Files: shop/basket.py, t.py\n  - Tests: 3 passed\n  - Tokens: 4,321\n  - Session: 8, 9\n",
        "whole cents\n": "whole cents\n- Round once\n",
    }.items():
        expected = expected.replace(old, new)
    after = read(tick(plan, plan.get("2.1.2"), record))
    assert after.raw.decode() == expected
    assert after.get("2.1.2").fingerprint == plan.get("2.1.2").fingerprint
    assert tick(after, after.get("2.1.2"), record) == after.raw


def test_finishing_an_epic_and_then_the_plan_is_recorded(read):
    plan = read(PROGRESS)
    for task_id in ("2.1.2", "2.1.3"):
        plan = read(tick(plan, plan.get(task_id), Record(tokens=8_000, cost=0.004)))
    text = plan.raw.decode()
    assert "| 2 | 20K | 21K | -1K | ✅ Complete |" in text
    assert "- Epic: 3 (Checkout)\n- Task: 3.1.1 (Take payment)\n" in text
    assert "$1.258\n" in text
    assert b"- Task: none" in tick(plan, plan.get("3.1.1"))


def test_a_task_that_is_reopened_and_ticked_again_has_one_set_of_notes(read):
    plan = read("## Current State\n- Session: 0\n## Work\n- [ ] a\n")
    reopened = read(tick(plan, plan.tasks[0], Record(tokens=1)).replace(b"[x]", b"[ ]"))
    text = tick(reopened, reopened.tasks[0], Record(tokens=2)).decode()
    assert text.endswith("- [x] a\n  - Files: none\n  - Tests: none\n  - Tokens: 2\n  - Session: none\n")


def test_the_first_lesson_makes_its_section_or_replaces_the_placeholder(read):
    for tail in ("", "## Patterns Learned\n- (none yet)\n"):
        plan = read("## Current State\n- **Task:** a\n## Work\n- [ ] a\n" + tail)
        assert plan.patterns == ()
        after = tick(plan, plan.tasks[0], Record(lessons=("`make` is enough",)))
        assert after.endswith(b"\n## Patterns Learned\n- `make` is enough\n")


def test_epics_come_in_order_with_their_budgets(read):
    epics = read(PROGRESS).epics
    assert [(e.id, e.title, e.budget, e.used) for e in epics.values()] == [
        ("1", "", 40_000, 36_000),
        ("2", "Basket", 20_000, 5_000),
        ("3", "Checkout", 30_000, 0),
    ]
    assert epics["3"].intro == "Cards only."


@pytest.mark.parametrize(
    ("selector", "title"),
    [
        *[(spelling, "four") for spelling in ("4", "epic-4", "epic-04", "Epic 4", "epic-04-engine")],
        ("40", "forty"),
        ("4.5", "half"),
        ("epic-10A", "lettered"),
        ("epic-03.75", "by its id"),
        ("recovery", "named"),
    ],
)
def test_an_epic_is_selected_however_it_is_spelt(read, selector, title):
    plan = read("""
        ## Epic 40
        - [ ] forty
        ## Epic 04: Engine
        ### Phase 1
        - [ ] four
        ## Epic 4.5
        - [ ] half
        ## 🚀 Epic 10a - UI
        - [ ] lettered
        ## Other work
        - [ ] Task 3.75.1.1: by its id
        - [ ] Task RECOVERY-03.1: named
    """)
    assert [task.title for task in plan.select(selector)] == [title]


def test_an_unknown_epic_lists_the_known_ones(read):
    with pytest.raises(PlanError, match="1, 2, 3"):
        read(PROGRESS).select("epic-20")


@pytest.mark.parametrize("folder", [".forge/epics/epic-02-basket", "epics/epic-2"])
def test_tasks_are_joined_to_their_sections(read, write, folder):
    source = write(f"{folder}/TASKS.md", TASKS)
    plan = read(PROGRESS)
    task, epic = plan.get("2.1.2"), plan.epics["2"]
    assert task.section.startswith("### Task 2.1.2") and task.section.endswith("Totals are right")
    assert task.checks == (Check("pytest tests/test_total.py", script=True),)
    assert task.targets == ("shop/basket.py", "shop/total.py")
    assert task.acceptance == ("Sums the lines", "Totals are right")
    assert (task.minutes, task.estimate, task.budget) == (5, 3000, None)
    assert plan.get("2.1.3").section == ""
    assert (epic.depends, epic.checklist) == (("1",), ("The basket survives a restart",))
    assert (plan.sources, epic.folder) == ((source,), source.parent)
    (warning,) = plan.warnings
    assert "Add a basket" in warning and "Draw a logo" in warning


def test_editing_a_section_changes_the_fingerprint(read, write):
    write("epics/epic-2/TASKS.md", TASKS)
    before = read(PROGRESS).get("2.1.2")
    write("epics/epic-2/TASKS.md", TASKS.replace("Sums", "Adds"))
    assert read(PROGRESS).get("2.1.2").fingerprint != before.fingerprint


def test_a_stray_fence_in_a_tasks_file_costs_no_section(read, write):
    write("epics/epic-2/TASKS.md", TASKS.replace("    ### Task 2.1.2", "    ```\n    ### Task 2.1.2"))
    plan = read(PROGRESS)
    assert plan.get("2.1.2").checks
    assert any("line 4" in warning for warning in plan.warnings)


def test_a_handoff_briefs_the_epic_that_its_title_names(read, write):
    for_two = write(".forge/handoffs/epic-02.md", "Start with the basket.")
    for_three = write(".forge/epics/epic-02-basket/HANDOFF.md", "# Epic 3 Initialization: Checkout")
    assert [epic.handoff for epic in read(PROGRESS).epics.values()] == [None, for_two, for_three]
