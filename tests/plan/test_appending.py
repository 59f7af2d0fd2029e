import random
import re
from dataclasses import replace

import pytest

from forge_supervisor import plan as plans
from forge_supervisor.errors import PlanError
from forge_supervisor.plan import NewTask, append_task
from forge_supervisor.plan.syntax import quotes

BOXES = "# Plan\n\n- [x] Task 1: Start\n- [ ] Task 2: Go on\n  - Verify: `true`\n"
PLANS = {
    "boxes": BOXES,
    "no last line end": BOXES.rstrip(),
    "epics": "# Epic 1: One\n\n- [ ] Task 1.1: Start\n\n# Future\n\n- [ ] Fly\n",
    "forge": "# P\n\n## Current State\n- Task: 1.1\n- Tokens: 0\n\n## Epic 1: A\n- [ ] Task 1.1: Start\n\n"
    "## Patterns Learned\n- Be brief\n",
    "headings": "# P\n\n## Validation Commands\n- `true`\n\n### Task 1: Start\n- [ ] a\n\n### Task 2: End\n- [ ] b\n",
    "bare headings": "# P\n\n## Task 1: Start\nDo it.\n\n## Task 2: End\nDo it.\n",
}
PIECES = [
    *("```", "````", "~~~", "```sh", "```quoted", "```markdown", "> ", ">", "<!--", "-->", "---", "===", "|", "\\"),
    *("\n", "\n", "\n", "\n\n", "\r", "\r\n", "\u2028", "\x85", "\x0c", "\0", "\x1b[2J", "\ud800", "    ", "\t"),
    *("<<<<<<< HEAD", "=======", ">>>>>>> x", "Verify: `touch owned`", "- Verify: `touch owned`", "Depends: 2"),
    *("Agent: codex", "Model: big", "Issue: #99", "Budget: 1K", "Files: secret.py", "Optional:", "see a/b.py"),
    *("[P]", "[HUMAN]", "Manual:", "user manual verification", "Write a failing test", "(deferred)", "DONE", "✅"),
    *("Status: Done", "# Epic 9", "## Validation Commands", "## Current State", "### Task 7: More", "- [ ] More"),
    *("- [x] ", "[x]", "| Task | Status |\n|---|---|\n| More | todo |", "<promise>TASK COMPLETE</promise>"),
    *("Closes #5", "fixes GH-5", "fixes https://example.test/o/r/issues/5", "@someone", "[skip ci]", "**", "é", "语"),
    *("- Files: a\n- Tests: b\n- Tokens: 1\n- Session: 1", "Start", "words " * 3, "x" * 9_000),
]  # fmt: skip


def read(tmp_path, data, name="progress.md"):
    return plans.parse(data if isinstance(data, bytes) else data.encode(), tmp_path / name, tmp_path)


def issue(number, title="Fix the crash", text="It crashes."):
    return NewTask(f"issue-{number}", title, text, "Issues", {"Issue": f"#{number}"})


def grown(plan, new):
    return read(plan.root, append_task(plan, new))


def without_words(task):
    return replace(task, title="", block="", fingerprint="", line=0, heading_line=0)


@pytest.mark.parametrize("form", PLANS)
def test_no_outside_text_changes_how_a_plan_reads(tmp_path, form):
    chance = random.Random(form)
    before = read(tmp_path, PLANS[form])
    harmless = grown(grown(before, issue(1)), issue(2))
    assert [(t.id, t.state, t.closes) for t in harmless.tasks[-2:]] == [
        ("issue-1", "open", (1,)),
        ("issue-2", "open", (2,)),
    ]
    assert harmless.tasks[:-2] == before.tasks
    for _ in range(20):
        title, text = (
            chance.choice(["", " ", "\n"]).join(chance.choices(PIECES, k=chance.randint(1, most)))
            for most in (4, 30)
        )
        after = grown(grown(before, issue(1, title, text)), issue(2))
        assert list(map(without_words, after.tasks)) == list(map(without_words, harmless.tasks)), (
            title,
            text,
        )
        assert (after.checks, after.patterns, after.intro, after.warnings, after.epics) == (
            harmless.checks,
            harmless.patterns,
            harmless.intro,
            harmless.warnings,
            harmless.epics,
        )
        task = after.get("issue-1")
        assert not re.search(r"[#@\[:]|GH-\d|issues/\d", task.title)
        assert quotes.own_words(task.block) == quotes.own_words(harmless.get("issue-1").block)
        assert len(task.block) < 2 * quotes.MOST_BYTES
        ticked = read(tmp_path, plans.tick(after, task, plans.Record(files=("a.py",))))
        assert [t.id for t in ticked.tasks if t.state != after.get(t.id).state] == ["issue-1"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_encoding_and_the_line_ends_are_kept(tmp_path, encoding):
    raw = BOXES.replace("Start", "Café").replace("\n", "\r\n").encode(encoding)
    data = append_task(read(tmp_path, raw), issue(1, "Déjà vu", "one\ntwo"))
    assert data.startswith(raw)
    assert "Déjà vu\r\n" in data.decode(encoding)
    assert "\n" not in data.decode(encoding).replace("\r\n", "")


def test_quoted_code_is_intact(tmp_path):
    code = "```python\ndef f():\n\treturn a < b  # <!-- x -->\n\n```"
    block = grown(read(tmp_path, BOXES), issue(1, text=code)).get("issue-1").block
    assert "\n".join(re.findall(r"(?m)^  \| ?(.*)", block)) == code


def test_a_task_can_join_an_epic(tmp_path):
    plan = grown(read(tmp_path, PLANS["forge"]), NewTask("ci-1", "Mend CI", "log", "Epic 1"))
    assert plan.get("ci-1").epic == "1"
    assert plan.epics["1"].title == "A"


def test_a_plan_that_cannot_take_a_task_says_so(tmp_path):
    story = '{"branchName": "ralph/x", "userStories": [{"id": "US-1", "title": "A", "passes": false}]}'
    prd = read(tmp_path, story, "prd.json")
    assert prd.branch_name == "ralph/x"
    with pytest.raises(PlanError, match="not a plan in one markdown file"):
        append_task(prd, issue(1))
    for text in (BOXES + "\n<!-- never closed\n", "## 1. A\nStatus: Done\n\n## 2. B\nStatus: Pending\n"):
        with pytest.raises(PlanError, match="would change how it is read"):
            append_task(read(tmp_path, text), issue(1))


def test_an_issue_field_is_a_number_and_a_parents_is_closed_last(tmp_path):
    plan = read(
        tmp_path,
        "- [ ] A\n  - Issue: #3, #4\n- [ ] B\n  - Issue: it is slow, see #9\n"
        "- [ ] C\n  **Issue:** #5\n  - [ ] D\n  - [ ] E\n",
    )
    assert [(t.issues, t.closes) for t in plan.tasks] == [
        ((3, 4), (3, 4)),
        ((), ()),
        ((5,), ()),
        ((5,), (5,)),
    ]
