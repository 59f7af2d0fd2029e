"""Which boxes and headings are tasks."""

import pytest

from forge_supervisor.errors import PlanError
from forge_supervisor.plan import Check


def states(plan):
    return [(task.title, task.state) for task in plan.tasks]


def titles(plan):
    return [task.title for task in plan.tasks]


def test_code_comments_and_front_matter_hold_no_tasks(read):
    plan = read("""
        ---
        legend:
        - [ ] in front matter
        ---
        ~~~
        - [ ] in code
        ~~~
        <!--
        - [ ] in a comment
        -->
        Put off for now <!-- maybe later
        - [ ] in a comment that opens mid-line
        -->
        - [ ] real
          ````md
          ```
          - [ ] in nested code
          ```
          ````
        - [ ] mentions `<!--` and is real
                ```
                - [ ] in over-indented code
                ```
    """)
    assert titles(plan) == ["real", "mentions `<!--` and is real"]
    assert [entry.line for entry in plan.passed_over] == [3, 6, 9, 12, 17, 22]


@pytest.mark.parametrize(
    "text",
    [
        "* [ ] a",
        "+ [ ] a",
        "7. [ ] a",
        "Text\n7) [ ] a",
        "-\t[ ] a",
        "- [\u00a0] a",
        "> - [ ] a",
        "# Plan\n\n    - [ ] a",
        "<details>\n- [ ] a\n</details>",
        "---\n- [ ] a\n---",
        "Text\n\n7. [ ] a\n---",
        "- [ ] a <!-- id: 7 -->",
    ],
)
def test_a_box_is_found_however_its_list_is_written(read, text):
    assert states(read(text.encode())) == [("a", "open")]


def test_odd_marks_are_reported_and_not_run(read):
    plan = read(
        "- [x] a\n- [X] b\n- [-] c\n- [~] d\n- [!] e\n- [] f\n- [x](http://a.test) link\n- [1] source\n"
    )
    assert states(plan) == [("a", "done"), ("b", "done"), ("c", "open"), ("d", "open")]
    assert [warning[:6] for warning in plan.warnings] == ["line 5", "line 6"]


def test_a_task_heading_is_one_task_and_its_boxes_are_steps(read):
    plan = read("""
        ## Task list: the order matters
        ### Task 1: Parse
        - [x] lexer
        - [ ]* fuzz it
        ### Task 2: Check the acceptance criteria
        - [x] one
        #### Exit criteria
        - [ ] two
        ### Task 3: Declared done [x]
        - [ ] never mind
        ### **Task N-1:** No box
        Just prose.
    """)
    assert [(t.id, t.state) for t in plan.tasks] == [
        ("1", "done"),
        ("2", "open"),
        ("3", "done"),
        ("N-1", "open"),
    ]
    assert plan.tasks[1].block.endswith("- [ ] two")
    assert titles(plan)[2:] == ["Declared done", "No box"]


def test_a_boxless_task_heading_is_a_log_entry_where_tasks_are_boxes(read):
    plan = read("- [ ] Task 2: Next\n## Log\n### Task 1: What happened\nIt went well.\n")
    assert titles(plan) == ["Next"]
    assert "log entry" in plan.passed_over[0].reason


def test_criteria_are_not_tasks_but_validation_sections_hold_tasks(read):
    plan = read("""
        # Launch checklist
        - [ ] build
        ## ✅ Success Criteria:
        - [ ] fast
        ### On phones
        - [ ] small
        ## Validation
        - [ ] measure
        ## Definition of Done (DoD)
        - [ ] reviewed
    """)
    assert titles(plan) == ["build", "measure"]


def test_criteria_are_the_tasks_of_a_file_that_has_no_others(read):
    assert titles(read("# Trip\n## Packing checklist\n- [ ] socks\n")) == ["socks"]


def test_leaves_run_with_their_parents_as_context(read):
    plan = read("""
        1. [ ] Storage
          Use SQLite.
          - Tables
            - [ ] users
         - [ ] one column in is no child
        - [x] Closed
          - [ ] by its parent
        - [ ] 3 Flat
        - [ ] 3.1 is no child of 3
    """)
    assert [task.state for task in plan.tasks] == ["open", "open", "done", "open", "open"]
    assert plan.tasks[0].parents == ("1. [ ] Storage\n  Use SQLite.\n  - Tables", "Tables")
    assert plan.tasks[1].parents == plan.tasks[4].parents == ()


def test_tasks_nested_deeper_than_markdown_usually_allows_are_found(read):
    text = "".join(f"{'  ' * depth}- [ ] level {depth}\n" for depth in range(30))
    assert titles(read(text + "```\n- [ ] code\n```\n")) == ["level 29"]


def test_optional_tasks_run_only_when_asked_for(read):
    text = "- [ ]* a\n  - [ ] b\n- [ ]\\* c\n- [ ] Optional: d\n- [ ] 2.1 **Optional:** e\n- [ ]*not* f\n"
    assert [task.state for task in read(text).tasks] == ["skipped"] * 4 + ["open"]
    assert {task.state for task in read(text, optional=True).tasks} == {"open"}


def test_a_block_holds_wrapped_lines_detail_and_an_unindented_body(read):
    first, second = read("""
        - [ ] Export the report
          as a spreadsheet
          - one sheet a month

        Keep the column order.
        Verify: `make export`

        **Afterwards**
        - [ ] Mail it
        - an unrelated remark
    """).tasks
    assert first.title == "Export the report as a spreadsheet"
    assert first.block.endswith("month\n\nKeep the column order.\nVerify: `make export`")
    assert first.checks == (Check("make export"),)
    assert second.block == "- [ ] Mail it"


@pytest.mark.parametrize(
    ("text", "task_id", "title"),
    [
        ("Task 3.75.1.1: Sandbox", "3.75.1.1", "Sandbox"),
        ("**Task 10a.1.2:** Theme", "10a.1.2", "Theme"),
        ("Task RECOVERY-03.1: Mend", "RECOVERY-03.1", "Mend"),
        ("T012 [P] [US1] Route", "T012", "[US1] Route"),
        ("2. Schema", "2", "Schema"),
        ("2.10 Schema", "2.10", "Schema"),
        ("US-007 Login", "US-007", "Login"),
        ("**M4 — Orders.** Then more", "M4", "Orders. Then more"),
    ],
)
def test_ids_are_read_as_written(read, text, task_id, title):
    (task,) = read(f"- [ ] {text}").tasks
    assert (task.id, task.title) == (task_id, title)


@pytest.mark.parametrize("text", ["5 verbs work", "UTF-8 support", "S3 upload", "Task queue: add retries"])
def test_words_that_resemble_ids_stay_in_the_title(read, text):
    (task,) = read(f"- [ ] {text}").tasks
    assert task.title == text
    assert task.id.startswith("t-")


def test_duplicate_ids_get_a_suffix_that_no_other_task_has(read):
    plan = read("- [ ] Task 1: a\n- [ ] Task 1: b\n- [ ] Task 1-2: c\n")
    assert [task.id for task in plan.tasks] == ["1", "1-3", "1-2"]
    assert "line 2" in plan.warnings[0]


def test_lines_are_counted_as_an_editor_counts_them(read):
    assert [task.line for task in read("a\u2028b\x0cc\n- [ ] one\r- [ ] two\r\n".encode()).tasks] == [2, 3]


def test_the_plan_gives_its_introduction_checks_and_specs(read, write):
    design = write("design.md", "How.")
    plan = read("""
        # Shop
        Sells tea.
        ## Overview
        Online only.
        ## Validation Commands
        - `go test ./...`
        - Lint: `golangci-lint run`
        - look at the page
        ### Task 1: Basket
        - [ ] run `go vet`
        - `rm basket.go`
    """)
    assert plan.intro == "# Shop\nSells tea.\n\n## Overview\nOnline only."
    assert plan.checks == (Check("go test ./..."), Check("golangci-lint run"))
    assert plan.spec_files == (design,)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b" \n\n", "is empty"),
        (b"# Notes\nNothing to do.\n", "holds no task"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0", "not a text file"),
        (b"- [ ] a\n```\n- [ ] b\n", "line 2: this code fence is never closed.*line 3"),
        (b"```sh\nls\n- [ ] a\n```sh\npwd\n```\n- [ ] b\n", "line 1: this code fence"),
        (b"- [ ] a\n<!-- later\n- [ ] b\n", "line 2: this comment"),
        (b"<!-- later\n- [ ] a\n<!-- note -->\n- [ ] b\n", "line 1: this comment"),
        (b"- [ ] a\n<<<<<<< HEAD\n- [x] b\n=======\n- [ ] b\n>>>>>>> topic\n", "line 2: .*merge-conflict"),
        (b"- " * 100 + b"a\n\n- [ ] b\n", "line 1: .*nest"),
    ],
)
def test_a_broken_plan_is_refused_with_its_cause(read, content, complaint):
    with pytest.raises(PlanError, match=complaint) as caught:
        read(content)
    assert caught.value.fix


def test_an_unclosed_fence_that_hides_nothing_is_harmless(read):
    assert titles(read("- [ ] a\n\n```\nlog output\n")) == ["a"]
