"""What must hold for any plan, any encoding and anything that an agent says."""

import codecs
import dataclasses
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from forge_supervisor.errors import PlanError
from forge_supervisor.plan import Record, add_subtasks, parse, restore_marks, tick

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=120, suppress_health_check=list(HealthCheck)
)
NOWHERE = Path(__file__).parent / "no-such-project"
ENCODINGS = [
    (b"", "utf-8"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (b"", "utf-16-le"),
    (b"", "cp1252"),
]
SYNTAX = [
    *[
        "\n",
        "\r",
        "\u2028",
        "\x85",
        "\0",
        " ",
        "  ",
        "- ",
        "* ",
        "1. ",
        "> ",
        "# ",
        "[ ] ",
        "[x]",
        "[!] ",
        "[P] ",
    ],
    *["```", "~~~", "<!--", "-->", "---", "===", "<<<<<<< ", "|", "**", "`", "\\", "word", "é", "茶", "a.py"],
    *[
        "Task 9: ",
        "Epic 9",
        "Verify: ",
        "`false`",
        "Depends: 1",
        "Agent: x",
        "Optional: ",
        "Validation Commands",
    ],
]

boxes = st.builds(
    "{}{} [{}]{} {}{}".format,
    st.sampled_from(["", "", "", "  ", "    "]),
    st.sampled_from(["-", "*", "1."]),
    st.sampled_from("    xX~-!"),
    st.sampled_from(["", "", "", "", "*"]),
    st.sampled_from(["Brew", "Brew", "Pour the café", "Task 1.1: Stir", "T002 [P] Sip", "Quote `[ ]`"]),
    st.sampled_from(["", "", "\n  more words", "\n  - Files: cup.py", "\n\nA body.", "\n  Depends: none"]),
)
furniture = st.sampled_from(
    ["", "---", "## Epic 1", "## Exit criteria", "```\n- [ ] code\n```", "<!--\n- [ ] note\n-->", "## Notes"]
)
task_headings = st.sampled_from(["### Task 7: Boil", "### Task 8: Cool [ ]", "#### Task 8.1: Wait"])
FIRST = "- [ ] Fill the kettle"
plans = st.lists(st.one_of(boxes, boxes, furniture, task_headings), max_size=14).map(
    lambda blocks: "\n".join([FIRST, "---", *blocks])
)
shelves = st.lists(boxes, max_size=4).map("\n".join)
forge_plans = st.builds(
    (
        "## Current State\n- Task: none\n- Session: 1\n## Epic 1\n### Completed\n{}\n### Current Task\n{}\n"
        f"### Remaining\n{{}}\n{FIRST}\n## Validation Commands\n- `make`\n## Patterns Learned\n- Warm the pot"
    ).format,
    shelves,
    shelves,
    shelves,
)
agent_text = st.one_of(st.lists(st.sampled_from(SYNTAX), max_size=8).map("".join), st.text(max_size=20))


def read(raw):
    return parse(raw, NOWHERE / "progress.md", NOWHERE)


def pick_open(data, plan):
    return data.draw(st.sampled_from([task for task in plan.tasks if task.state == "open"]))


def meaning(plan):
    """All that a plan says about each task, apart from where it stands and how it is marked."""
    return {
        task.id: dataclasses.replace(task, line=0, heading_line=0, block="", parents=(), state="open")
        for task in plan.tasks
    }


def assert_only_ticked(before, after, task):
    assert meaning(after) == meaning(before)
    assert {t.id: t.state for t in after.tasks} == {t.id: t.state for t in before.tasks} | {task.id: "done"}


@seeded
@given(plans, st.data())
def test_ticking_any_task_changes_only_that_task_and_can_be_undone(text, data):
    before = read(text.encode())
    task = pick_open(data, before)
    after = read(tick(before, task))
    assert_only_ticked(before, after, task)
    assert after.find(task).line == task.line
    assert restore_marks(after, before, [task.id]) == before.raw


@seeded
@given(forge_plans, agent_text, st.lists(agent_text, max_size=3), st.data())
def test_notes_and_lessons_never_become_tasks_headings_fields_or_checks(text, words, lessons, data):
    before = read(text.encode())
    task = pick_open(data, before)
    after = read(tick(before, task, Record((words,), words, 5, (2,), 0.1, tuple(lessons))))
    assert_only_ticked(before, after, task)
    assert (after.checks, list(after.epics)) == (before.checks, ["1"])
    assert sum(each.odd for each in after.passed_over) == sum(each.odd for each in before.passed_over)
    assert len(after.layout.outline.headings) == len(before.layout.outline.headings)
    assert not after.layout.outline.hidden


@seeded
@given(
    st.lists(agent_text.map(lambda text: text + "z"), min_size=1, max_size=3),
    st.sampled_from(["- [ ]", "##"]),
)
def test_each_subtask_title_is_one_plain_open_task(titles, start):
    before = read(f"{start} Task 1: Big\n{start} Task 2: Next\n".encode())
    *children, last = read(add_subtasks(before, before.tasks[0], titles)).tasks
    assert [child.id for child in children] == [f"1.{number + 1}" for number in range(len(titles))]
    assert {(c.state, c.checks, c.depends, c.parallel, c.agent) for c in children} == {
        ("open", (), None, False, None)
    }
    assert last.fingerprint == before.tasks[1].fingerprint


@seeded
@given(
    plans | forge_plans,
    st.sampled_from(ENCODINGS),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.booleans(),
    st.data(),
)
def test_encodings_and_line_ends_survive(text, encoding, line_end, final_newline, data):
    def saved(words):
        return encoding[0] + words.replace("\n", line_end).encode(encoding[1])

    text += "\n" * final_newline
    usual, unusual = read(text.encode()), read(saved(text))
    assert unusual.tasks == usual.tasks
    task, record = pick_open(data, usual), Record(tokens=7, lessons=("Stir twice",))
    assert tick(unusual, task, record) == saved(tick(usual, task, record).decode())


@seeded
@given(st.lists(st.sampled_from([*SYNTAX, "\n", "\n- [ ] a", "\n## Task 1: a"]), max_size=30).map("".join))
def test_any_text_is_either_refused_or_can_be_ticked_to_the_end(text):
    try:
        plan = read(text.encode())
    except PlanError:
        return
    for task in [task for task in plan.tasks if task.state == "open"]:
        plan = read(tick(plan, task))
    assert all(task.state != "open" for task in plan.tasks)
