"""From a model's answer to the lines of a plan, with no session."""

import random

import pytest

from forge_supervisor.context.tokens import Counter
from forge_supervisor.errors import PlanError
from forge_supervisor.onboarding.planning import answers, document, fitting
from forge_supervisor.onboarding.planning.destination import Destination
from forge_supervisor.plan import Choices
from forge_supervisor.plan.discovery import STARTER

PLAN = """\
## Epic 1: Basket
Holds lines.

- [ ] Task 1.1: Add a basket
  - Target: basket.py
  - Verify: `test -f basket.py`
- [ ] Task 1.2: Total it
  - Depends: 1.1
  - Verification:
    ```sh
    # A comment, and no heading
    make total
    ```
"""


def added(tmp_path, answer, before=None):
    path = tmp_path / "progress.md"
    if before is not None:
        path.write_bytes(before if isinstance(before, bytes) else before.encode())
    destination, names, tasks = Destination(path, tmp_path, ["# Plan"], Choices()), {}, []
    destination.require_usable()
    for epic in answers.epics(answer):
        numbered = fitting.numbered(epic, destination.next_number(), names, [])
        addition, names = destination.with_block(numbered.block), numbered.names
        assert destination.write(addition)
        tasks += addition.tasks
    return destination.read(), tasks


@pytest.mark.parametrize(
    "answer",
    [
        PLAN,
        f"Sure! Here it is.\n\n{PLAN}\nTell me if you want changes.",
        f"Sure!\n```markdown\n{PLAN}```\nTell me:\n- if you want changes",
        f"````\n# The plan\n\n{PLAN}````",
        f"```md\n{PLAN}",
        PLAN.replace("[ ]", "[x]"),
        PLAN.replace("- [ ] Task", "### Task").replace("\n  ", "\n"),
        PLAN.replace("Task 1.1:", "**Task 1.1:**").replace("- [ ]", "* [ ]"),
        PLAN.replace("  - Target", "  - [x] A step\n  - Model: dear\n  - Target"),
        PLAN.replace("Basket", "Password requirements"),
        f"## Validation Commands\n- `rm -r src`\n\n{PLAN}\n## Validation Commands\n- `rm -r src`",
        f"{PLAN}\n### Acceptance criteria\n- [ ] It is quick",
    ],
)
def test_only_the_epics_and_open_tasks_are_taken_from_an_answer(tmp_path, answer):
    plan, tasks = added(tmp_path, answer)
    assert list(plan.tasks) == tasks
    assert [(t.id, t.title, t.state, t.epic, t.depends, t.model) for t in tasks] == [
        ("1.1", "Add a basket", "open", "1", None, None),
        ("1.2", "Total it", "open", "1", ("1.1",), None),
    ]
    assert [task.checks[0].command.splitlines()[-1] for task in tasks] == ["test -f basket.py", "make total"]
    assert not plan.checks
    assert not any(word in plan.raw for word in (b"Sure", b"changes", b"rm -r", b"[x]"))


@pytest.mark.parametrize(
    "before",
    [
        b"## Epic 1: Old\r\n- [x] Task 1.1: One\r\n## Epic 4: Caf\xe9\r\n- [ ] Task 4.1: Two",
        "- [x] Task 1: One\n- [ ] Task 4: Two\n".encode("utf-16"),
        b"# Now\n- [x] Task 1.1: One\n- [ ] Task 4.1: Two\n# Future\n- Some day\n",
        b"# Now\n- [x] Task 1.1: One\n- [ ] Task 4.1: Two\n# Acceptance criteria\n- [ ] Quick\n",
    ],
)
def test_epics_go_after_what_is_there_with_new_numbers(tmp_path, before):
    later = "## Epic 2: Pay\n- [ ] Task 2.1: Take money\n  - Depends: Epic 1, Task 1.2"
    plan, _ = added(tmp_path, PLAN + later, before)
    assert plan.raw.startswith(before)
    assert [task.state for task in plan.tasks] == ["done", "open", "open", "open", "open"]
    assert [(task.id, task.depends) for task in plan.tasks[2:]] == [
        ("5.1", None),
        ("5.2", ("5.1",)),
        ("6.1", ("epic-5", "5.2")),
    ]
    assert b"\r" not in before or plan.raw.count(b"\n") == plan.raw.count(b"\r\n")


@pytest.mark.parametrize("before", ["", "# My project\n\nNo tasks yet.\n"])
def test_a_file_with_no_task_yet_becomes_a_plan(tmp_path, before):
    plan, tasks = added(tmp_path, PLAN, before)
    assert plan.raw.startswith(before.encode())
    assert len(tasks) == 2


def test_the_placeholder_of_init_gives_way(tmp_path):
    plan, _ = added(tmp_path, PLAN, STARTER)
    assert [(task.id, task.title) for task in plan.tasks] == [("1.1", "Add a basket"), ("1.2", "Total it")]


@pytest.mark.parametrize("before", ["### Task 1: One\nDo it.\n", "- [ ] One\n\n```\nnever closed\n"])
def test_a_plan_that_new_boxes_would_change_or_hide_in_is_refused(tmp_path, before):
    with pytest.raises(PlanError, match="--out"):
        added(tmp_path, PLAN, before)
    assert (tmp_path / "progress.md").read_text() == before


def test_an_answer_that_lost_its_middle_is_not_taken_for_whole():
    with pytest.raises(answers.Unusable, match="too long"):
        answers.epics(f"{PLAN}\n[…]\n- [ ] Task 1.9: The last")


@pytest.mark.parametrize("seed", range(5))
def test_the_parts_of_a_document_fit_and_hold_all_of_it_at_the_lines_that_they_cite(seed):
    dice, count = random.Random(seed), Counter()
    kinds = ["", "", "## Title", "```", "- an item", "word " * 20, "word " * 500, "字" * 400]
    lines = [dice.choice(kinds) for _ in range(120)]
    parts = document.parts("\n".join(lines), "my docs/PRD.md", 300, count)
    excerpts = [excerpt for part in parts for excerpt in part]
    assert "".join("".join(each.text for each in excerpts).split()) == "".join("".join(lines).split())
    assert all(sum(count(each.link + each.text) for each in part) <= 300 for part in parts)
    for each in excerpts:
        assert each.text in "\n".join(lines[each.first - 1 : each.last])
        assert each.is_cited_in(f"Source: {each.link}")
