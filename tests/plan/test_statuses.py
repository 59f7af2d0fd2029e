"""Markdown that marks its tasks without boxes: in headings, on status lines, in tables and tracking lists."""

import difflib

import pytest

from forge_supervisor.errors import NoTasksError, PlanError
from forge_supervisor.plan import Check, prerequisites, reopen, restore_marks, tick

TABLE = "| ID | Task | Status |\n| --- | --- | --- |\n| 1 | Sow | ✅ Done |\n| 2 | Water | Pending |\n"
ROADMAP = """
    # Roadmap
    ## Phases
    - [ ] **Phase 1: Packets** - Store and date packets
    - [ ] **Phase 2: Loans** - Lend packets out
    - [ ] **Phase 3: Swaps**
    - [ ] **Phase 4: Fairs**
    ## Phase Details
    ### Phase 1: Packets
    **Goal**: Packets are stored
    - [x] 01-01-PLAN.md - Store packets
    - [ ] 01-02-PLAN.md - Date packets
    ### Phase 2: Loans
    **Depends on**: Phase 1
    - [ ] 02-01: TBD
    ### Phase 3: Swaps
    **Goal**: Libraries swap
    ## Progress
    | Phase | Plans Complete | Status |
    | --- | --- | --- |
    | 1. Packets | 1/2 | In progress |
    | 2. Loans | 0/1 | Not started |
"""
# Each has a done task, Sow, and an open one, Water, with the lines that ticking Water writes.
FORMS = [
    ("## Task 1: Sow ✅ COMPLETE\n## Task 2: Water\n", ["## Task 2: Water ✅ COMPLETE"]),
    ("## Task 1: ✅ Sow\n## Task 2: Water\n", ["## Task 2: ✅ Water"]),
    ("## ✅ Step 1: Sow\n## ⬜ Step 2: Water\n", ["## ✅ Step 2: Water"]),
    ("## Phase 1 - Sow (done)\n## Phase 2 - Water (in progress)\n", ["## Phase 2 - Water (done)"]),
    ("## [DONE] US-1: Sow\n## US-2: Water\n", ["## [DONE] US-2: Water"]),
    ("## **Task 1: Sow ✅**\n## **Task 2: Water**\n", ["## **Task 2: Water** ✅"]),
    ("## ~~Task 1: Sow~~\n## Task 2: Water\n", ["## Task 2: Water [x]"]),
    ("# Plan\n## Overview\n## Sow — DONE\n## Water\n", ["## Water — DONE"]),
    ("## Stage 1: Sow\n**Status**: Complete\n## Stage 2: Water\n**Status**: Not Started\n", ["**Status**: Complete"]),
    ("## Task 1: Sow\nStatus: done\n## Task 2: Water\n- Size: S | Status: todo (Ann)\n", ["- Size: S | Status: done (Ann)"]),
    ("## Task 1: Sow ✅\n## Task 2: Water 🚧\nStatus: WIP\n- [ ] can\n", ["## Task 2: Water ✅", "Status: DONE", "- [x] can"]),
    (TABLE, ["| 2 | Water | ✅ Done |"]),
    (TABLE + "\n**Sign-off:**\n- [ ] Merged\n- [ ] Announced\n", ["| 2 | Water | ✅ Done |"]),
    ("Done | Task | Notes\n-|-|-\n[x] | Sow | a \\| b\n[ ] | Water |\n", ["[x] | Water |"]),
    ("| Tarea | Estado |\n|-|-|\n| Sow | **Hecho** |\n| Water | **Pendiente** |\n", ["| Water | **Hecho** |"]),
    (TABLE + "## Task 1: Sow\n## Task 2: Water\nDaily.\n", ["| 2 | Water | ✅ Done |"]),
    ("## Task 1: Sow\n## Task 2: Water\n## Progress checklist\n- [x] 1: Sow\n- [ ] 2: Water\n", ["- [x] 2: Water"]),
    ("- [x] Sow\n- [ ] Water\n## Sow\nDeep.\n## Water\nDaily.\n", ["- [x] Water"]),
    ("- ✅ Sow\n- ⬜ Water\n", ["- ✅ Water"]),
    ("1. ✅ Sow\n2. Water\n   - daily\n", ["2. ✅ Water"]),
    ("1. Sow - DONE\n2. Water (in progress)\n", ["2. Water (done)"]),
    ("- ~~Sow~~\n- Water — Status: Pending\n", ["- Water — Status: Done"]),
    ("1. Sow\n   - Status: ✅ Complete\n2. Water\n   - Status: To do\n", ["   - Status: ✅ Complete"]),
    ("## Task 1 ✅: Sow\n## Task 2: Water\n", ["## Task 2 ✅: Water"]),
    ("## Task 1 (DONE): Sow\n## Task 2 (TODO): Water\n", ["## Task 2 (DONE): Water"]),
    ("## Step 1 [DONE] Sow\n## Step 2 Water\n", ["## Step 2 [DONE] Water"]),
    ("## Task 1: Sow (Status: Done)\n## Task 2: Water (Status: Pending)\n", ["## Task 2: Water (Status: Done)"]),
    ("## Task 1: Sow ✅ merged in #12\n## Task 2: Water\n", ["## Task 2: Water [x]"]),
    ("## Task 1: Sow (COMPLETED - Jan 5)\n## Task 2: Water\n", ["## Task 2: Water [x]"]),
    ("## Task 1: Sow (100% complete)\n## Task 2: Water\n", ["## Task 2: Water [x]"]),
    ("## Task 1: Sow\n**Done.** commit abc\n## Task 2: Water\nDone means wet.\n", ["## Task 2: Water [x]"]),
    ("## Task 1: Sow\nDone in 3fa9c01\n## Task 2: Water\nComplete the round.\n", ["## Task 2: Water [x]"]),
    ("## Task 1: Sow\n**Done** — by hand\n## Task 2: Water\n**Pending.** No can\n", ["**Done.** No can"]),
    ("## Task 1: Sow\n## Task 2: Water\n## Progress\nCompleted:\n- Task 1\n", ["## Task 2: Water [x]"]),
    ("# Plan\n**Task 1: Sow** ✅\nDeep.\n\n**Task 2: Water**\n**Files:** a.py\n", ["**Task 2: Water** ✅"]),
    ("**Phase 1: Sow (done)**\n\n**Phase 2: Water (pending)**\n", ["**Phase 2: Water (done)**"]),
    ("**Step 1: Sow**\n**Status:** Done\n\n**Step 2: Water**\n**Status:** Open\n", ["**Status:** Done"]),
    ("# Plan\n**Sow** — DONE\n\n**Water** — TODO\n", ["**Water** — DONE"]),
    ("## Task 1: Sow\n✅ Done\n## Task 2: Water\n**Done:** it is wet\n", ["## Task 2: Water [x]"]),
    ("## Task 1: Sow\n**Completed:** 2025-01-02\n## Task 2: Water\nCompleted:\n- can\n", ["## Task 2: Water [x]"]),
    ("## Task 1: Sow\n  - Status: done\n## Task 2: Water\n- Reply:\n  - status: done\n", ["## Task 2: Water [x]"]),
    ("## Task 1: Sow\n**Status** - Done\n## Task 2: Water\n**Status** - Open\n", ["**Status** - Done"]),
    ("## Task 1: Sow\n**Passes:** true\n## Task 2: Water\n**Passes:** false\n", ["**Passes:** true"]),
    ("# Plan\n## Story 1: Sow\n### Status\nDone\n## Story 2: Water\n### Status\n\nDraft\n", ["Done"]),
    ("## Progress\n- ✅ Task 1: Sow\n- ⬜ Task 2: Water\n## Task 1: Sow\n## Task 2: Water\n", ["- ✅ Task 2: Water"]),
    ("## Task 1: Sow\n## Task 2: Water\n## Progress\n1. Task 1 - done\n2. Task 2 - pending\n", ["2. Task 2 - done"]),
    ("## Task 1: Sow\n## Task 2: Water\n## Progress\n- [x] Task 1\n- [ ] Task 2\n", ["- [x] Task 2"]),
    ("## Step 1: Sow\n## Step 2: Water\n## Progress\n|Step|Status|\n|-|-|\n|1|Done|\n|2|Open|\n", ["|2|Done|"]),
]  # fmt: skip


def states(plan):
    return [(task.title, task.state) for task in plan.tasks]


def written(before, after):
    lines = difflib.ndiff(before.raw.decode().splitlines(), after.raw.decode().splitlines())
    return [line[2:] for line in lines if line.startswith("+")]


@pytest.mark.parametrize(("text", "lines"), FORMS)
def test_a_tick_writes_the_files_own_word_and_can_be_taken_back(read, text, lines):
    before = read(text)
    assert states(before) == [("Sow", "done"), ("Water", "open")]
    task = before.tasks[1]
    after = read(tick(before, task))
    assert written(before, after) == lines
    assert states(after) == [("Sow", "done"), ("Water", "done")]
    assert (after.find(task).fingerprint, after.ambiguity) == (task.fingerprint, before.ambiguity)
    assert restore_marks(after, before, [task.id]) == before.raw
    assert states(read(reopen(after, [after.find(task)]))) == states(before)


@pytest.mark.parametrize(
    "changed",
    [
        "## Task 1: Sow ✅\n## ✅ Task 2: Water\nStatus: Pending\n",
        "## Task 1: Sow ✅\n## Task 2: Water (DONE)\nStatus: ✅ **Complete**\n",
        "## Task 1: Sow ✅\n## ~~Task 2: Water~~\nStatus: Pending\n",
        "## Task 1: Sow ✅\n## Task 2: Water\nStatus: Deferred\n",
        "## Task 1: Sow\n## Task 2: Water\nStatus: Pending\n",
    ],
)
def test_whatever_status_an_agent_writes_shows_and_is_taken_back(read, changed):
    before, after = read("## Task 1: Sow ✅\n## Task 2: Water\nStatus: Pending\n"), read(changed)
    assert states(after) != states(before)
    assert restore_marks(after, before, ["1", "2"]) == before.raw


@pytest.mark.parametrize(
    "title",
    ["Mark a todo as done", "Set the state to DONE", "Show ✅ beside finished rows", "Complete the form", "Add (new) tab"],
)  # fmt: skip
def test_a_title_that_speaks_of_statuses_has_none(read, title):
    assert states(read(f"## Task 1: {title}\nThe status: done is shown.\n")) == [(title, "open")]


def test_a_task_may_be_named_like_a_section_of_a_document(read):
    plan = read("## 1. Overview\n## 2. Login ✅\n## 3. Audit log\n## 4. Search criteria\nStatus: Pending\n")
    assert states(plan) == [("Login", "done"), ("Audit log", "open"), ("Search criteria", "open")]


def test_a_heading_with_neither_number_nor_status_is_run_with_a_warning(read):
    assert read("## Sow ✅\n## Water\n").warnings[0].startswith('line 2: "Water" is read as an open task')


def test_rows_have_fields_and_those_not_to_be_run_are_reported(read):
    plan = read("""
        | # | Task | Status | Depends on | Verify |
        |---|------|--------|------------|--------|
        | T1 | [Sow](sow.md) | Partly done | — | `make sow` |
        | T2 | Water | | T1 | |
        | T3 | Weed | Won't do | | |
        | T4 | Reap | Ask Ann | | |
    """)
    assert states(plan) == [("Sow", "open"), ("Water", "open"), ("Weed", "skipped"), ("Reap", "skipped")]
    assert (plan.tasks[0].checks, plan.tasks[1].depends) == ((Check("make sow"),), ("T1",))
    assert plan.tasks[1].block.startswith("| # | Task |")
    assert [(entry.line, entry.odd) for entry in plan.passed_over] == [(5, False), (6, True)]


def test_a_file_with_two_readings_says_which_was_taken(read):
    text = TABLE + "\n- [ ] Merged\n"
    assert "from this file's table rows" in read(text).ambiguity
    assert "`--read-as boxes`" in read(text).ambiguity
    assert states(read(text, read_as="boxes")) == [("Merged", "open")]
    assert not read(text, read_as="boxes").ambiguity
    text += "- [ ] Tagged\n"
    assert "`--read-as table`" in read(text).ambiguity
    assert [task.id for task in read(text, read_as="table").tasks] == ["1", "2"]
    with pytest.raises(PlanError, match="cannot be read as 'rows'"):
        read(text, read_as="rows")
    with pytest.raises(PlanError, match="has no headings"):
        read(text, read_as="headings")


def test_statuses_of_other_things_add_no_task_to_a_plan_of_boxes(read):
    plan = read("""
        ## Project
        Status: Active
        | Risk | Status |
        |-|-|
        | Frost | Open |
        ## Work
        - [ ] Sow
        ## Log
        ### Session 1: Dug ✅
        ### Session 2: Raked ✅
    """)
    assert (states(plan), plan.ambiguity) == ([("Sow", "open")], "")


def test_a_phase_stands_over_its_boxes(read):
    text = "## Phase 1: Beds\nStatus: Complete\n- [ ] Dig\n## Phase 2: Seeds\nStatus: Pending\n- [ ] Sow\n"
    plan = read(text)
    assert states(plan) == [("Dig", "done"), ("Sow", "open")]
    assert "`--read-as boxes`" in plan.ambiguity
    assert written(plan, read(tick(plan, plan.tasks[1]))) == ["Status: Complete", "- [x] Sow"]
    assert states(read(text, read_as="boxes")) == [("Dig", "open"), ("Sow", "open")]
    assert states(read(text, read_as="headings")) == [("Beds", "done"), ("Seeds", "open")]
    assert states(read("## Phase 1 ✅\n- [x] Dig\n- [ ] Rake\n")) == [("Dig", "done"), ("Rake", "open")]


def test_a_roadmaps_plans_are_parts_of_its_phases(read):
    plan = read(ROADMAP)
    assert [task.title for task in plan.tasks] == [
        *("Store packets", "Date packets", "TBD", "Phase 3: Swaps", "Phase 4: Fairs")
    ]
    assert "Packets are stored" in plan.tasks[1].parents[0]
    assert "Libraries swap" in plan.tasks[3].block
    assert prerequisites(plan)["02-01"] == ("01-01", "01-02")
    assert written(plan, read(tick(plan, plan.get("01-02")))) == [
        "- [x] **Phase 1: Packets** - Store and date packets",
        "- [x] 01-02-PLAN.md - Date packets",
        "| 1. Packets | 1/2 | Done |",
    ]


def test_a_tracking_line_keeps_its_fingerprint_and_gains_its_headings_check(read):
    line = "- [ ] Task 1: Sow\n"
    (task,) = read(line + "## Task 1: Sow\nVerify: `make sow`\n").tasks
    assert (task.checks, task.fingerprint) == ((Check("make sow"),), read(line).tasks[0].fingerprint)


@pytest.mark.parametrize(
    "text",
    ["## Phase 1: Sow\n- Dig.\n## Phase 2: Water\n", "# Shed\n## ✅ Benefits\n## 🔧 Setup\n## 📦 Usage\n"],
)
def test_a_file_with_no_marks_is_sent_to_the_planner(read, text):
    with pytest.raises(NoTasksError) as caught:
        read(text)
    assert "forge-supervisor plan --from" in caught.value.fix


@pytest.mark.parametrize(
    ("heading", "state"),
    [
        *((name, None) for name in ("Overview", "Context (from discovery)", "Post-Completion")),
        *((name, None) for name in ("Criterios de aceptación", "Akzeptanzkriterien", "Critères de succès", "验收标准")),
        *((name, "skipped") for name in ("Future Work", "Out of scope", "Phase 4: Post-MVP", "Themes (optional)")),
        *((name, "open") for name in ("Context menu", "Epic 2: Context", "Optional chaining support", "Overview page")),
    ],
)  # fmt: skip
def test_boxes_under_some_headings_are_not_tasks_or_are_optional(read, heading, state):
    plan = read(f"# Plan\n- [ ] Sow\n## {heading}\n- [ ] Other\n")
    assert dict(states(plan)).get("Other") == state
    assert bool(plan.passed_over) == (state != "open")


@pytest.mark.parametrize("inner", ["```bash\nsow\n```", "Run:\n```\n# sow\n```"])
def test_a_fence_may_hold_another_of_the_same_length(read, inner):
    plan = read(f"## Task 1: Docs\n```markdown\n{inner}\n- [ ] quoted\n```\n\n- [ ] step\n## Task 2: Sow\n")
    assert [task.id for task in plan.tasks] == ["1", "2"]
    assert tick(plan, plan.tasks[0]) == plan.raw.replace(b"[ ] step", b"[x] step")


def test_a_task_that_colour_codes_hide_is_named(read):
    plan = read("## Task 1: Sow\n\x1b[1m## Task 2: Water\x1b[0m\n## \x1b[32mTask 3: Reap\x1b[0m\n")
    assert [(each.line, each.text) for each in plan.passed_over] == [
        (2, "## Task 2: Water"),
        (3, "## Task 3: Reap"),
    ]
    assert "line 2: not run, because terminal colour codes" in plan.warnings[0]


def test_a_heading_that_is_filed_under_completed_does_not_run_again(read):
    plan = read("# Plan\n## Completed\n### Task 1: Sow\n### Task 2: Weed 🚧\n## To do\n### Task 3: Water\n")
    assert states(plan) == [("Weed", "open"), ("Water", "open")]
    assert [each.line for each in plan.passed_over] == [3]


@pytest.mark.parametrize(
    ("listed", "added"),
    [
        ("Completed:\n- Task 1", "\n- Task 2"),
        ("**Completed:** Task 1", ", Task 2"),
        ("Done: tasks 1", " and 2."),
        ("Done: tasks 1", "-2."),
        ("Completed:\n- Task 1", " to 2"),
    ],
)
def test_listing_a_task_as_completed_is_a_tick_that_can_be_taken_back(read, listed, added):
    text = f"## Task 1: Sow\n## Task 2: Water\n## Progress\n{listed}"
    claimed = read(text + added)
    assert states(claimed) == [("Sow", "done"), ("Water", "done")]
    restored = read(restore_marks(claimed, read(text), ["2"]))
    assert states(restored) == [("Sow", "done"), ("Water", "open")]
    assert states(read(tick(restored, restored.get("2")))) == states(claimed)


def numbered(read, names, progress):
    return read("".join(f"## {name}: Sow bed {name}\n" for name in names) + f"## Progress\n{progress}\n")


def done(plan):
    return [task.id for task in plan.tasks if task.state == "done"]


FOUR = [f"Task {number}" for number in range(1, 5)]


@pytest.mark.parametrize(
    "line",
    [
        *(f"Completed: Tasks 1{to}3" for to in ("-", "–", " - ", " to ", " through ", "..")),
        *("**Done:** Task 1 to Task 3.", "Done: 1-3", "Done: tasks 1, 2-3", "- Completed: Tasks #1-#3"),
        *("Completed:\n- Tasks 1-3", "Completed:\n- Tasks 1, 2\n- Task 3"),
    ],
)  # fmt: skip
def test_a_range_of_finished_tasks_does_not_run_again(read, line):
    plan = numbered(read, FOUR, line)
    assert (done(plan), plan.warnings) == (["1", "2", "3"], ())


@pytest.mark.parametrize(
    ("numbers", "listed", "expected"),
    [
        ("1.9 1.10 2.1 2.2", "Tasks 1.9-2.1", "1.9 1.10 2.1"),
        ("2.1 2.2 2.3 3.1", "Tasks 2.1-2", "2.1 2.2"),
        ("1 2a 2b 3", "Tasks 1-2", "1 2a 2b"),
        ("T001 T002 T003", "T001-T002", "T001 T002"),
        ("1-1 1-2 1-3", "Task 1-2", "1-2"),
        ("1-1 1-2 1-3", "Tasks 1-1 to 1-2", "1-1 1-2"),
        ("1 2 3", "2026-01-03", ""),
        ("1 2 3", "01-30", ""),
        ("1 2 3", "Phases 1-2", ""),
    ],
)
def test_a_range_goes_by_the_numbers_that_the_headings_have(read, numbers, listed, expected):
    plan = numbered(read, [f"Task {number}" for number in numbers.split()], f"Completed: {listed}")
    assert done(plan) == expected.split()


@pytest.mark.parametrize("line", ["Completed: Tasks 1-4", "Completed:\n- Tasks 1-4", "Done: 1-3\nDone: 1-4"])
def test_tasks_of_a_range_are_opened_again_without_the_others(read, line):
    plan = numbered(read, FOUR, line)
    opened = read(reopen(plan, plan.tasks[1:3]))
    assert (done(opened), opened.warnings) == (["1", "4"], ())
    assert done(read(tick(opened, opened.get("2")))) == ["1", "2", "4"]


def test_a_range_that_an_agent_widened_keeps_what_it_held(read):
    before, claimed = (numbered(read, FOUR, f"Completed: Tasks 1{to}") for to in ("-2", " through 4"))
    assert done(read(restore_marks(claimed, before, ["1", "2", "3", "4"]))) == ["1", "2"]


@pytest.mark.parametrize(
    "line",
    [
        "Tasks 1-2 are done.",
        "- Tasks 1-2: done",
        "Completed: Tasks 1-2 (see the log)",
        "Completed: Task 1 (abc123), Task 2",
    ],
)
def test_finished_work_in_other_words_closes_nothing_and_gets_a_warning(read, line):
    plan = numbered(read, FOUR, line)
    assert done(plan) == []
    assert [warning.partition(" lists")[0] for warning in plan.warnings] == [
        f"line {number}: it will run, though line 6" for number in (1, 2)
    ]


def test_a_range_that_is_yet_to_be_done_gets_no_warning(read):
    assert numbered(read, FOUR, "Ship once tasks 1-3 are done.").warnings == ()


def test_a_task_that_a_list_calls_finished_against_its_own_mark_gets_a_warning(read):
    plan = read("## Task 1: Sow 🚧\n## Task 2: Water\n## Progress\nCompleted:\n- Task 1\n\nLeft:\n- Task 2\n")
    (warning,) = plan.warnings
    assert warning.startswith("line 1: it will run, though line 5 lists it as finished")


def test_a_line_of_a_plain_tracking_list_that_names_no_heading_is_reported(read):
    plan = read("## Progress\n- ⬜ Task 1: Sow\n- ⬜ Buy a can\n## Task 1: Sow\n")
    assert states(plan) == [("Sow", "open")]
    assert plan.warnings[0].startswith("line 3: not run")


def test_a_list_of_prerequisites_inside_a_task_tracks_nothing(read):
    plan = read("## Task 1: Sow\n## Task 2: Water\nNeeds:\n- ✅ Task 1: Sow\n")
    assert states(plan) == [("Sow", "open"), ("Water", "open")]


@pytest.mark.parametrize(
    "heading",
    [
        "Optional: Performance tuning",
        "Future enhancements: v2 and beyond",
        "Post-Completion Verification",
        "Context & Motivation",
        "Acceptance Criteria for the MVP",
    ],
)
def test_boxes_under_a_longer_name_of_an_aside_do_not_run(read, heading):
    plan = read(f"# Plan\n## Tasks\n- [ ] Sow\n## {heading}\n- [ ] Dream\n")
    assert [task.title for task in plan.tasks if task.state == "open"] == ["Sow"]
