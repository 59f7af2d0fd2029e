import contextlib
import signal
import sqlite3

import pytest

from tests.support import DONE, eventually

NOTING = (
    f'grep -o "Write [a-z]*" "$PROMPT" | head -1 >> "$OUT/order"; echo x >> "s$FORGE_SESSION_ID.txt"; {DONE}'
)
STORIES = {
    "plans/story-2.md": "- [ ] Task 1: Write apples\n- [ ] Task 2: Write pears\n",
    "plans/story-10.md": "- [ ] Task 1: Write plums\n- [ ] Task 3: Write figs\n",
    "plans/README.md": "These are our stories.\n",
}


def order(box):
    return (box.outside / "order").read_text().replace("Write ", "").split()


def states(box, *args):
    return {task["id"]: task["state"] for task in box.json("tasks", *args)}


@pytest.mark.parametrize(
    "named",
    [
        ("plans",),
        ("plans/story-*.md",),
        ("**/story*.md",),
        ("plans/story-2.md", "plans", "plans/story-10.md"),
    ],
)
def test_plans_are_listed_in_order_and_a_shared_id_names_its_file(box, named):
    box.setup(files=STORIES)
    flags = [word for name in named for word in ("--plan", name)]
    assert list(states(box, *flags)) == ["plans/story-2.md:1", "2", "plans/story-10.md:1", "3"]


def test_a_folder_is_one_run_with_one_report(box):
    box.setup(agent=NOTING, files=STORIES)
    assert box.json("run", "--plan", "plans", "--max-tasks", "3")["done"] == 3
    assert order(box) == ["apples", "pears", "plums"]
    assert "plans/README.md holds no task" in box.events("caution")[0]["message"]
    with contextlib.closing(sqlite3.connect(box.state / "ledger.sqlite")) as ledger, ledger:
        ledger.execute("UPDATE sessions SET cost = id")
    report, status = box.json("report"), box.json("status")
    costs = {"plans/story-2.md:1": 1, "2": 2, "plans/story-10.md:1": 3}
    assert [(task["id"], task["cost"]) for task in report["tasks"]] == list(costs.items())
    assert [task["sessions"] for task in report["tasks"]] == [1, 1, 1]
    assert {task["id"]: task["cost"] for task in report["review"]} == costs
    assert (status["tasks"]["done"], status["next"]["id"]) == (3, "3")
    box.forge("report", "--html", str(box.outside / "report.html"))
    assert "plans/story-10.md:1" in (box.outside / "report.html").read_text()
    assert box.status() == ""


def test_commands_take_file_and_id_and_refuse_to_guess(box):
    box.setup(files=STORIES)
    box.write(".forge/config.yaml", "plan: [plans/story-10.md, plans/story-2.md]\n")
    assert "plans/story-10.md:1 or plans/story-2.md:1" in box.forge("done", "1", code=2).stderr
    box.forge("done", "story-2.md:1")
    box.forge("skip", "3")
    assert states(box) == {
        "plans/story-10.md:1": "open",
        "3": "skipped",
        "plans/story-2.md:1": "done",
        "2": "open",
    }


def test_a_broken_file_in_a_folder_stops_the_run_and_an_empty_folder_is_named(box):
    box.setup(
        agent=NOTING, files=STORIES | {"plans/story-3.md": "<<<<<<< a\n- [ ] One\n=======\n>>>>>>> b\n"}
    )
    assert "story-3.md, line 1" in box.forge("run", "--plan", "plans", code=2).stderr
    assert "There is no plan in none/*.md" in box.forge("run", "--plan", "none/*.md", code=2).stderr
    assert not box.state.exists()


def test_a_blocked_task_holds_up_later_plans_unless_told_to_keep_going(box):
    asks = f'[ "$FORGE_TASK_ID" = 2 ] && echo "<promise>BLOCKED: which pears?</promise>" && exit; {NOTING}'
    box.setup(agent=asks, files=STORIES)
    box.forge("run", "--plan", "plans", code=1)
    assert order(box) == ["apples"]
    assert "Task 2 is blocked" in box.forge("run", "--plan", "plans", "--keep-going", code=1).stdout
    assert order(box) == ["apples", "plums", "figs"]


@pytest.mark.parametrize("flags", [(), pytest.param(("--worktree",), marks=pytest.mark.slow)])
def test_a_tick_in_a_later_plan_is_taken_back(box, flags):
    box.setup(agent=f"sed -i 's/\\[ \\]/[x]/' plans/story-10.md; {NOTING}", files=STORIES)
    box.forge("run", "--plan", "plans", "--max-tasks", "1", *flags)
    assert box.committed() == ["plans/story-2.md", "s1.txt"]
    assert box.read("plans/story-10.md") == STORIES["plans/story-10.md"]
    assert {event["ticked"] for event in box.events("tick_undone")} == {"plans/story-10.md:1", "3"}


@pytest.mark.slow
def test_a_tick_in_a_later_plan_is_taken_back_after_a_crash(box):
    ticks = "sed -i 's/\\[ \\]/[x]/' plans/story-10.md; touch $OUT/ticked; sleep 60"
    box.setup(agent=f'if [ "$FORGE_SESSION_ID" = 1 ]; then {ticks}; fi; {NOTING}', files=STORIES)
    first = box.start("run", "--plan", "plans")
    eventually((box.outside / "ticked").exists)
    first.kill()
    box.finish(first, None)
    box.forge("run", "--plan", "plans")
    assert order(box) == ["apples", "pears", "plums", "figs"]


@pytest.mark.slow
def test_serve_waits_for_plans_and_takes_commands_about_any_of_them(box):
    box.setup(agent=NOTING, settle=0)
    server = box.start("serve", "--plan", "inbox/*.md")
    box.wait_for("idle")
    box.write("inbox/a.md", "- [ ] Task 1: Write apples\n")
    box.wait_for("task_done")
    box.write("inbox/b.md", "- [ ] Task 1: [HUMAN] Taste them\n- [ ] Task 2: Write pears\n")
    box.wait_for("task_blocked")
    assert box.json("status")["blocked"][0]["id"] == "inbox/b.md:1"
    box.forge("done", "1", "--plan", "inbox/b.md")
    box.wait_for("task_done", 2)
    server.send_signal(signal.SIGTERM)
    box.finish(server)
    assert order(box) == ["apples", "pears"]


@pytest.mark.slow
def test_the_cap_on_cost_holds_for_the_plans_together(box):
    box.setup(agent=NOTING, files=STORIES)
    box.forge("run", "--plan", "plans", "--max-tasks", "2")
    with contextlib.closing(sqlite3.connect(box.state / "ledger.sqlite")) as ledger, ledger:
        ledger.execute("UPDATE spend SET cost = 5")
    assert "These plans' $5.00" in box.forge("run", "--plan", "plans", "--max-cost", "4", code=1).stdout
