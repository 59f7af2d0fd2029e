"""What a brief takes from the plan and its specs, in the layouts that the planning tools write."""

import re

import pytest

KIRO = {
    ".kiro/specs/loans/tasks.md": """# Implementation Plan

- [ ] 1. Lend books
  - [ ] 1.1 Refuse a loan past the limit
    - _Requirements: 1.2, 2.1_
  - [ ] 1.2 Send reminders
""",
    ".kiro/specs/loans/requirements.md": """# Requirements

### Requirement 1: Lending

**User Story:** As a member, I want to borrow books.

#### Acceptance Criteria

1. WHEN a loan is under the limit THEN it SHALL be granted
2. WHEN five books are out THEN the desk SHALL say no,
   and name the oldest

### Requirement 2: Fines

#### Acceptance Criteria

1. WHEN a fine is unpaid THEN the desk SHALL say so
2. WHEN a fine is paid THEN a receipt SHALL be printed
""",
    ".kiro/specs/loans/design.md": "# Design\n\n## Loan limit\nThe limit lives in `LoanPolicy`.\n\n## Shelving\nBy author.\n",
    ".kiro/specs/rooms/requirements.md": "### Requirement 1\n1. Other\n2. A room loan has a limit too\n",
    ".kiro/steering/tech.md": "# Tech\n\n## Errors\nTo refuse a loan, raise `Refusal`.\n\n## Fonts\nSerif.\n",
}
SPEC_KIT = {
    "specs/002-fines/tasks.md": """# Tasks: Fines

**Input**: Design documents from `/specs/002-fines/`

## Format: `[ID] [P?] [Story] Description`
- **[P]**: Can run in parallel

## Phase 3: User Story 1 - Pay a fine (Priority: P1)

**Goal**: A member settles up at the desk.

- [ ] T004 [US1] Take payments (FR-003)

**Checkpoint**: Cash works.

## Phase 4: User Story 2 - Waive a fine

**Goal**: A librarian forgives.

- [ ] T005 [US2] Waive

## Coverage
- FR-003: T004

## Dependencies & Execution Order
- **US1**: Needs nothing, so parallel

## Implementation Strategy
### Incremental Delivery
Take payments first, then deliver incrementally.
""",
    "specs/002-fines/spec.md": """# Fines

### User Story 1 - Pay a fine (Priority: P1)
A member hands over coins.

### User Story 2 - Waive a fine
A librarian strikes it out.

## Requirements
- **FR-002**: Fines MUST accrue daily.
- **FR-003**: Change MUST be given
  - in the fewest coins
- **FR-030**: Receipts MUST be numbered.
""",
    "specs/001-loans/spec.md": "- **FR-003**: Loans MUST end.\n",
}
STORY = """# Story 2.3: Renewals

Status: ready-for-dev

## Story
As a member, I want to keep a book longer.

## Acceptance Criteria
1. A renewal adds three weeks.
2. A reserved book cannot be renewed.

## Tasks / Subtasks
- [ ] Task 1: Refuse a renewal (AC: 2)
- [ ] Task 2: Extend the date (AC: 1)

## Dev Notes
### Clock
Never call `now()`; take a clock.

## Dev Agent Record
### Completion Notes List
Refused a renewal once before.
"""


def check(brief, present, absent):
    assert [text for text in present if text not in brief.prompt] == []
    assert [text for text in absent if text in brief.prompt] == []


def test_a_kiro_task_gets_its_criteria_and_the_design_and_steering_that_match(brief_of):
    check(
        brief_of(KIRO, ".kiro/specs/loans/tasks.md"),
        ["requirements.md:10-11", "name the oldest", "fine is unpaid", "`LoanPolicy`", "raise `Refusal`"],
        ["be granted", "receipt", "By author", "Serif", "A room loan", "Send reminders"],
    )


def test_a_spec_kit_task_gets_its_story_requirement_and_phase_and_no_boilerplate(brief_of):
    check(
        brief_of(SPEC_KIT, "specs/002-fines/tasks.md"),
        ["hands over coins", "fewest coins", "settles up", "Cash works"],
        ["strikes", "forgives", "accrue", "Receipts", "Loans MUST", "Input", "parallel", "incrementally"],
    )


def test_a_story_gives_the_cited_criterion_and_its_dev_notes(brief_of):
    check(
        brief_of({"stories/2.3.md": STORY, "stories/2.4.md": "Refuse a renewal twice."}, "stories/2.3.md"),
        ["reserved book", "take a clock", "keep a book longer"],
        ["three weeks", "Extend the date", "once before", "twice", "ready-for-dev"],
    )


def test_an_openspec_task_gets_a_requirement_by_its_name_and_a_decision_by_its_number(brief_of):
    files = {
        "openspec/changes/holds/tasks.md": "## 1. Holds\n- [ ] 1.1 Build hold expiry (D2)\n",
        "openspec/changes/holds/design.md": "## Decisions\n### D1: Queues\nFirst come.\n### D2: Timers\nUse cron.\n",
        "openspec/changes/holds/specs/desk/spec.md": "## ADDED Requirements\n### Requirement: Hold expiry\n"
        "After a week.\n#### Scenario: Lapse\n- THEN it is shelved\n### Requirement: Greeting\nSay hello.\n",
    }
    brief = brief_of(files, "openspec/changes/holds/tasks.md")
    check(brief, ["After a week", "it is shelved", "Use cron"], ["First come", "Say hello"])


def test_a_forge_task_gets_its_epics_prose_and_folder_but_no_other_task(brief_of):
    files = {
        "progress.md": "## Current State\n- Task: 1.1\n\n## Epic 1: Desk\n- [ ] Task 1.1: Stamp due dates\n- [ ] Task 1.2: Other\n",
        ".forge/epics/epic-01-desk/TASKS.md": "# Epic 1\n\n## Technical Details\nAll in UTC.\n\n"
        "## Task 1.1: Stamp due dates\nIn ink.\n\n## Task 1.2: Other\nStamp due dates in pencil.\n",
        ".forge/epics/epic-01-desk/NOTES.md": "## Due dates\nNever a Sunday.\n",
        ".forge/epics/epic-02-web/NOTES.md": "## Due dates\nShown in red.\n",
    }
    check(
        brief_of(files), ["Epic 1: Desk", "All in UTC", "Never a Sunday"], ["pencil", "in red", "- Task: 1.1"]
    )


def test_a_json_plan_gets_its_description_and_what_a_story_cites(brief_of):
    story = '{"id": "US-001", "title": "Stamp", "description": "Meet NFR-2", "passes": false}'
    files = {
        "prd.json": f'{{"description": "A lending desk", "userStories": [{story}]}}',
        "docs/requirements.md": "| Id | Rule |\n|---|---|\n| NFR-1 | Cheap |\n| NFR-2 | Quick |\n",
    }
    check(brief_of(files, "prd.json"), ["A lending desk", "| Id | Rule |", "Quick"], ["Cheap"])


GUIDE = "# Guide\n\n## 1. Opening\nUNWANTED\n\n## 2. Late Fees\nWANTED\n\n```\n# not a heading\n```\n\n## 3. Late\nUNWANTED\n"


@pytest.mark.parametrize(
    "citation",
    [
        "[this](notes/guide.md#2-late-fees)",
        "[this][fees]",
        "notes/guide.md#late-fees",
        "[Source: guide.md#2. Late Fees]",
        "guide.md, section 2",
        "guide.md §2",
        'the "Late Fees" part of `notes/guide.md`',
        "notes/guide.md:6-11",
    ],
)
def test_a_place_in_a_file_is_found_however_it_is_cited(brief_of, citation):
    plan = f"- [ ] Follow {citation}\n\n# Links\n[fees]: notes/guide.md#2-late-fees\n"
    brief = brief_of({"progress.md": plan, "notes/guide.md": GUIDE})
    check(brief, ["\nWANTED", "# not a heading"], ["UNWANTED"])


def test_a_decision_record_is_found_by_its_files_number(brief_of):
    files = {"progress.md": "- [ ] Follow ADR-7\n", "docs/adr/0007-money.md": "# Money\nWhole cents.\n"}
    assert "Whole cents" in brief_of(files).prompt


def test_of_a_long_document_that_is_named_the_best_passage_is_shown(brief_of):
    filler = "".join(f"## Topic {n}\nNothing of note happens in room {n} today.\n\n" for n in range(300))
    files = {
        "progress.md": "- [ ] Round the overdue fines as [the manual](manual.md) says\n",
        "manual.md": f"{filler}## Rounding\nOverdue fines round down.\n",
    }
    check(brief_of(files), ["fines round down", "- manual.md:1-902"], ["room 7"])


def test_a_simple_task_gets_no_padding(brief_of):
    files = {
        "progress.md": "# Plan\n\n## Tasks\n- [ ] Mend a typo\n",
        "docs/design.md": "## Loans\nA week.\n",
    }
    brief = brief_of(files)
    assert list(brief.parts) == ["task_and_rules"]
    assert re.findall("(?m)^## .*", brief.prompt) == ["## Rules"]


@pytest.mark.parametrize("budget", [300, 1000, 3750])
def test_the_brief_keeps_to_its_budget_and_points_at_the_rest(brief_of, budget):
    spec = "".join(f"## FR-{n}: Rule {n}\n" + f"Clause of rule {n} holds.\n" * 80 for n in range(1, 9))
    files = {"progress.md": "- [ ] Meet FR-1 to FR-8\n", "spec.md": spec}
    bare = brief_of(files, flags={"brief": {"budget": 1}})
    brief = brief_of(files, flags={"brief": {"budget": budget}})
    assert budget * 0.6 < brief.tokens - bare.tokens <= budget
    assert "Clause of rule 1" in brief.prompt
    assert re.search(r"(?m)^- spec.md:\d+-\d+ \(FR-\d: Rule \d\)$", brief.prompt)
    assert sum(brief.parts.values()) == brief.tokens


def test_a_task_in_japanese_finds_its_passage(brief_of):
    files = {
        "progress.md": "- [ ] 延滞料金を計算する\n",
        "spec.md": "## 一\n延滞料金は一日十円。\n\n## 二\n本棚は木製。\n",
    }
    check(brief_of(files), ["一日十円"], ["木製"])
