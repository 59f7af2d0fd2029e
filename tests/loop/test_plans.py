"""The loop on FORGE projects and on plans that change under it."""

import re

import pytest

from tests.support import DONE, ROOT, TWO_TASKS, WORK

FORGE = re.sub(r"  - (Verify|Target): .*\n", "", (ROOT / "examples/progress.md").read_text())
TASKS_MD = """\
# Epic 4

### Task 1.1: Parse
**Acceptance Criteria:**
- [ ] Handles SECTIONWORD

**Verification:**
```bash
# a comment
git add -A
for name in task-1.1.txt; do
  test -e "$name"
done
cat <<EOT
fi
EOT
test -e second && echo found
echo last
```
"""


def test_a_forge_plan_is_kept_true_and_lessons_are_briefed_as_plain_text(box):
    box.setup(FORGE, f"echo 'Lesson: - [ ] Task 9: keep it LESSONWORD'; {WORK}").forge("run", "Epic 4")
    plan = box.read()
    assert plan.count("LESSONWORD") == 1
    assert "- Files: task-4.1.3.txt" in plan
    assert "- Session: 4\n- Total" in plan
    assert "LESSONWORD" in box.prompt(2)
    assert {task["state"] for task in box.json("tasks")} == {"done"}
    assert box.status() == ""


def test_a_refused_commit_takes_the_bookkeeping_back_too(box):
    box.setup(FORGE, WORK, attempts=1).hook("pre-commit", "exit 1")
    box.forge("run", code=1)
    assert box.read() == FORGE


def test_a_verification_block_fails_on_its_first_failing_line_and_leaves_the_index_alone(box):
    files = {".forge/epics/epic-01-parse/TASKS.md": TASKS_MD}
    agent = (
        f'git diff --cached --name-only >> "$OUT/staged"; [ $FORGE_SESSION_ID = 2 ] && touch second; {WORK}'
    )
    box.setup("## Epic 1\n- [ ] Task 1.1: Parse\n", agent, files).forge("run")
    assert "SECTIONWORD" in box.prompt(1)
    assert [event["output"] for event in box.events("check_failed")] == ["fi\n"]
    assert (box.outside / "staged").read_text() == ""


@pytest.mark.parametrize("own", [False, True], ids=["written", "hand-written"])
def test_the_next_epic_is_briefed_with_a_handoff(box, own):
    plan = "## Epic 1: Core\n- [ ] Task 1.1: Price things\n\n## Epic 2: Shop\nSell them.\n\n- [ ] Task 2.1: Sell\n"
    files = {".forge/epics/epic-02-shop/HANDOFF.md": "OWNWORD"} if own else {}
    box.setup(plan, f"echo 'def net_price(): ...' >> prices.py; {DONE}", files).forge("run", "1")
    box.forge("run", "2")
    wanted = ["OWNWORD"] if own else ["Price things", "prices.py: net_price", "First task: 2.1"]
    assert all(text in box.prompt(2) for text in wanted)


@pytest.mark.parametrize(("enforce", "code", "done"), [(False, 0, 2), (True, 1, 1)])
def test_a_spent_epic_budget_warns_and_stops_only_if_enforced(box, enforce, code, done):
    box.setup("## Epic 4\n" + TWO_TASKS, WORK, budgets={"enforce": enforce, "epics": {"epic-04": 100}})
    box.forge("run", code=code)
    assert box.read().count("[x]") == done
    assert [alert["alert"] for alert in box.events("alert")] == ["EpicBudgetExhausted"]


def test_a_task_can_have_its_own_budget(box):
    box.setup("- [ ] Task 1: Small\n  - Budget: 200 tokens\n", "date +%N >> made", budgets={"enforce": True})
    assert "own budget" in box.forge("run", code=1).stdout


def test_a_plan_that_the_task_moves_is_followed(box):
    agent = f"[ $FORGE_TASK_ID = 1 ] && mkdir done && git mv progress.md done/old.md; {WORK}"
    box.setup(TWO_TASKS, agent).forge("run")
    assert box.read("done/old.md").count("[x]") == 2
    assert box.committed("HEAD~") == ["done/old.md", "progress.md", "task-1.txt"]
    assert box.status() == ""


@pytest.mark.parametrize("damage", ["rm progress.md", ": > progress.md"])
@pytest.mark.slow
def test_a_lost_plan_stops_the_run_and_names_the_last_good_copy(box, damage):
    said = box.setup(TWO_TASKS, f"[ $FORGE_SESSION_ID = 1 ] && {damage}; {WORK}").forge("run", code=2).stderr
    copy = re.search(r"last good copy is (\S+)\.$", said, re.M)[1]
    box.write("progress.md", box.read(copy))
    assert box.read() == TWO_TASKS
    box.forge("run")
    assert box.git("show", "HEAD~:task-1.txt") == "1\n2"


def test_tidying_by_the_agent_does_not_reach_our_state(box):
    box.setup(TWO_TASKS, f"git clean -fdxq; rm -rf .forge/cache; {WORK}").forge("run")
    assert box.query("SELECT count(*) FROM sessions") == [(2,)]
