"""`undo` reverts a task whole or not at all, and nothing else."""

import json
import signal

import pytest

from tests.folders import test_running as folders
from tests.support import DONE, TWO_TASKS, WORK, eventually

slow = pytest.mark.slow
THREE_TASKS = TWO_TASKS + "- [ ] Task 3: Make a third\n"
FORGE = f"## Current State\n- Task: 1\n- Session: 0\n\n## Epic 1\n{TWO_TASKS}"
TEACHING = f'echo "Decision: Use way$FORGE_SESSION_ID"; echo "Lesson: Mind tip$FORGE_SESSION_ID"; {WORK}'
LINES = "".join(f"{number}\n" for number in range(20))
APPENDING = f'echo "by $FORGE_TASK_ID" >> shared; {DONE}'
HOLDING = 'touch "$OUT/at-$FORGE_TASK_ID"; while [ -e "$OUT/hold-$FORGE_TASK_ID" ]; do sleep 0.05; done'
DEPENDING = "- [ ] Task 1: Make the thing\n- [ ] Task 2: Use the thing\n  - Depends: 1\n"


def finished(box, plan=TWO_TASKS, agent=WORK, files=None, **config):
    box.setup(plan, agent, files, **config).forge("run")


def states(box, *args):
    return [task["state"] for task in box.json("tasks", *args)]


def picture(box):
    files = {p: p.read_bytes() for p in box.root.rglob("*") if p.is_file() and ".git" not in p.parts}
    return box.git("rev-parse", "HEAD"), box.git("ls-files", "--stage"), files


def refused(box, *args):
    before = picture(box)
    said = box.forge("undo", *args, code=2).stderr
    assert picture(box) == before
    return " ".join(said.split())


def test_a_task_is_undone_and_done_again_with_the_note_and_without_what_it_taught(box):
    finished(box, FORGE, TEACHING)
    first = box.git("rev-parse", "HEAD~")
    assert "tip1" in box.read()
    answer = box.json("undo", "1", "--note", "Use a map.")
    assert (answer["commit"], answer["undone"]) == (box.git("rev-parse", "HEAD"), ["1"])
    assert [(e["task"], e["commit"]) for e in box.events("task_undone")] == [("1", answer["commit"][:12])]
    assert box.subjects()[:2] == ["Undo 1: Make the thing", "2: Make the other thing"]
    assert f"This reverts commit {first}." in box.git("log", "-1")
    assert (box.committed(), box.status()) == (["progress.md", "task-1.txt"], "")
    assert "tip1" not in box.read() and "task-1.txt" not in box.read() and "- Task: 1 (" in box.read()
    assert "undone already" in refused(box, "1")
    box.forge("run")
    brief = box.prompt(3)
    assert "Use a map." in brief and "way2" in brief and "way1" not in brief and "tip1" not in brief
    box.forge("undo", "1")
    assert states(box) == ["open", "done"] and not (box.root / "task-1.txt").exists()


@slow
def test_dependants_by_conflict_are_listed_and_then_undone_together(box):
    finished(box, THREE_TASKS, APPENDING, {"shared": LINES})
    assert "2 (Make the other thing) changed the same lines of shared as 1" in refused(box, "1")
    assert [each["id"] for each in box.json("undo", "1", code=2)["dependants"]] == ["2", "3"]
    assert box.json("undo", "1", "--with-dependants")["undone"] == ["1", "2", "3"]
    assert (box.git("diff", "HEAD~4"), box.status()) == ("", "")


@slow
def test_a_later_task_that_was_undone_is_no_dependant_and_a_persons_commit_is_named(box):
    finished(box, THREE_TASKS, APPENDING, {"shared": LINES})
    box.forge("undo", "3")
    assert [each["id"] for each in box.json("undo", "1", code=2)["dependants"]] == ["2"]
    box.write("shared", box.read("shared").replace("by 2", "by me"))
    box.commit("My own change")
    assert "My own change" in refused(box, "1", "--with-dependants")


@slow
def test_stated_dependants_are_transitive(box):
    finished(box, DEPENDING + "- [ ] Task 3: More\n  - Depends: 2\n- [ ] Task 4: Apart\n")
    assert "3 (More) depends on 2" in refused(box, "1")
    box.forge("undo", "1", "--with-dependants")
    assert states(box) == ["open", "open", "open", "done"]


@slow
def test_a_half_done_dependant_goes_into_a_checkpoint(box):
    box.setup(DEPENDING, WORK, verify="test ! -e task-2.txt", attempts=1).forge("run", code=1)
    assert "is under way" in refused(box, "1")
    assert "checkpoint" in box.forge("undo", "1", "--with-dependants").stdout
    assert (states(box), box.status(), box.git("diff", "HEAD~2")) == (["open", "open"], "", "")


@slow
def test_a_half_done_task_that_is_no_dependant_carries_on(box):
    box.setup(TWO_TASKS, WORK, verify='test ! -e task-2.txt -o -e "$OUT/ok"', attempts=1).forge("run", code=1)
    box.forge("undo", "1")
    assert box.status() == "?? task-2.txt"
    (box.outside / "ok").touch()
    box.forge("retry", "2")
    box.forge("run")
    assert [box.committed(c) for c in ("HEAD~", "HEAD")] == [["progress.md", f"task-{n}.txt"] for n in "12"]


def add_own_work(box):
    box.write("shared", "staged\n" + box.read("shared"))
    box.git("add", "shared")
    box.write("shared", "unstaged\n" + box.read("shared"))
    box.write("untracked", "mine\n")
    box.write("progress.md", box.read() + "- [ ] Task 9: Mine\n")


def assert_own_work_is_kept(box):
    assert box.status() == " M progress.md\nMM shared\n?? untracked"
    assert box.git("show", "HEAD:shared") + "\n" == LINES
    assert box.git("show", ":shared") + "\n" == "staged\n" + LINES
    assert box.read("shared") == "unstaged\nstaged\n" + LINES
    assert box.git("show", "HEAD:progress.md") == "- [ ] Task 1: One"
    assert box.read() == "- [ ] Task 1: One\n- [ ] Task 9: Mine\n"


def test_uncommitted_work_stays_as_it_was_even_if_a_hook_stages_it(box):
    finished(box, "- [ ] Task 1: One\n", APPENDING, {"shared": LINES})
    add_own_work(box)
    box.hook("pre-commit", "git add -A")
    box.forge("undo", "1")
    assert_own_work_is_kept(box)


@slow
@pytest.mark.parametrize("step", range(1, 10))
def test_a_kill_leaves_it_whole_or_not_begun(box, step):
    finished(box, "- [ ] Task 1: One\n", APPENDING, {"shared": LINES})
    add_own_work(box)
    before = picture(box)
    box.forge("undo", "1", "--note", "Again", crash_at=step, code=0 if step == 9 else -signal.SIGKILL)
    box.forge("undo", "9", code=2)
    if len(box.subjects()) == 2:
        assert picture(box) == before and box.query("SELECT state FROM tasks") == [("done",)]
        box.forge("undo", "1", "--note", "Again")
    assert_own_work_is_kept(box)
    assert box.query("SELECT state, text FROM tasks, notes") == [("open", "Again")]


@slow
def test_work_in_the_way_and_a_hook_that_refuses_change_nothing(box):
    finished(box, FORGE, f"rm -f old; {WORK}", {"old": "old\n"})
    box.write("task-1.txt", "mine\n")
    assert "task-1.txt is in the way" in refused(box, "1")
    box.git("add", "task-1.txt")
    box.write("task-1.txt", "1\n")
    assert "task-1.txt is in the way" in refused(box, "1")
    box.git("reset", "-q")
    for ignored in ("", "old\n"):
        box.write(".git/info/exclude", ignored)
        box.write("old/mine", "mine\n")
        assert "is in the way" in refused(box, "1")
    (box.root / "old/mine").unlink()
    (box.root / "old").rmdir()
    box.write(".git/info/exclude", "")
    box.hook("commit-msg", "echo No thanks; exit 1")
    assert "No thanks" in refused(box, "1")


@slow
def test_after_a_rebase_and_a_renumbering_with_no_ledger(box):
    finished(box)
    box.git("mv", "progress.md", "TODO.md")
    box.write("TODO.md", box.read("TODO.md").replace("Task 1", "Task 7"))
    box.commit("Tidy")
    box.env["GIT_COMMITTER_DATE"] = "2040-01-01T00:00:00"
    box.git("rebase", "--force-rebase", "--root")
    box.state.rename(box.outside / "state")
    box.forge("undo", "7", "--plan", "TODO.md")
    assert box.committed() == ["TODO.md", "task-1.txt"]


@slow
def test_a_shallow_clone_is_refused_until_it_is_deep_enough(box):
    finished(box)
    box.git("clone", "--depth=1", "-c", "user.name=t", "-c", "user.email=t@t", box.root.as_uri(), "../clone")
    box.root = box.outside / "clone"
    assert "git fetch --unshallow" in refused(box, "2")
    box.git("fetch", "--unshallow")
    box.forge("undo", "2")
    assert box.git("diff", "HEAD~2") == ""


@slow
def test_tasks_with_nothing_to_revert(box):
    finished(box)
    box.git("revert", "--no-edit", "HEAD")
    box.write("progress.md", "- [x] Task 1: Quite another matter\n- [x] Task 2: Make the other thing\n")
    box.commit("By hand")
    assert "has no commit" in box.forge("undo", "1").stdout
    assert "reverted already" in box.forge("undo", "2").stdout
    assert (box.root / "task-1.txt").exists() and box.status() == ""
    assert "is not done" in refused(box, "1")
    box.forge("done", "1")
    assert box.json("undo", "1")["commit"] is None and box.status() == ""


@slow
def test_where_tasks_are_not_committed(box):
    finished(box, commit={"enabled": False})
    assert "task-1.txt stay" in box.forge("undo", "1").stdout
    assert (states(box), box.subjects()) == (["open", "done"], ["Set up"])


@slow
def test_joined_steps_open_together_in_the_repositorys_style(box):
    box.setup("- [ ] Task 1: Write a failing test\n- [ ] Task 2: Make it work\n", WORK)
    box.git("commit", "--amend", "-m", "chore: set up")
    box.forge("run")
    box.forge("undo", "1")
    assert (box.subjects()[0], box.git("diff", "HEAD~2")) == ("revert: make it work", "")


@slow
def test_a_conflict_across_plans_that_share_an_id(box):
    files = {"plans/a.md": "- [ ] Task 1: Apples\n", "plans/b.md": "- [ ] Task 1: Pears\n"}
    box.setup(agent=APPENDING, files=files).forge("run", "--plan", "plans")
    assert "plans/b.md:1 (Pears)" in refused(box, "a.md:1")
    box.forge("undo", "a.md:1", "--with-dependants")
    assert box.git("diff", "HEAD~3") == ""


@slow
@pytest.mark.parametrize("name", folders.KINDS)
def test_plans_that_are_folders(box, name):
    plan = folders.prepare(box, name, WORK)
    box.forge("run", *plan)
    first, second = (task["id"] for task in box.json("tasks", *plan))
    box.forge("undo", second, *plan)
    assert (states(box, *plan), box.git("diff", "HEAD~2"), box.status()) == (["done", "open"], "", "")
    box.forge("undo", first, *plan)
    assert box.git("diff", "HEAD~4") == ""


def running(box, plan=TWO_TASKS, *args):
    (box.outside / "hold-2").touch()
    process = box.setup(plan, f"{HOLDING}; {WORK}").start("run", *args)
    box.wait_for("task_done")
    eventually((box.outside / "at-2").exists)
    return process


def assert_done_again(box, process):
    box.finish(process)
    assert (states(box), box.status(), len(box.subjects())) == (["done", "done"], "", 5)
    assert box.read("task-1.txt") == "3\n" and not box.events("flagged") and not box.events("tick_undone")


@slow
def test_it_waits_for_a_task_in_the_checkout(box):
    process = running(box)
    undo = box.start("undo", "1", "--json")
    eventually(lambda: box.query("SELECT 1 FROM facts WHERE key = 'undos_waiting'"))
    (box.outside / "hold-2").unlink()
    assert json.loads(box.finish(undo).stdout)["undone"] == ["1"]
    assert_done_again(box, process)


@slow
def test_one_that_waits_outlasts_a_stop(box):
    process = running(box)
    assert box.json("undo", "1")["waiting"] and len(box.subjects()) == 2
    box.forge("stop")
    process.wait()
    (box.outside / "hold-2").unlink()
    box.forge("run")
    assert states(box) == ["done", "done"] and "Undo 1: Make the thing" in box.subjects()
    assert box.status() == "" and box.read("task-1.txt") != "1\n"


@slow
def test_a_job_in_a_worktree_moves_onto_the_new_head(box):
    process = running(box, TWO_TASKS, "--jobs", "2")
    assert box.json("undo", "1")["commit"]
    (box.outside / "hold-2").unlink()
    assert_done_again(box, process)


@slow
def test_a_running_dependant_is_listed(box):
    running(box, DEPENDING, "--jobs", "2")
    assert "is under way, and depends on 1" in refused(box, "1")
    box.forge("stop")


@slow
def test_with_several_plans_one_plans_task_is_undone_and_the_note_does_nothing_on_a_code_host(box):
    box.setup(TWO_TASKS, TEACHING.replace("task-$", "$FORGE_SESSION_ID-$"), {"b.md": TWO_TASKS})
    box.forge("run", "--plan", "progress.md", "--plan", "b.md")
    box.forge("undo", "b.md:1", "--note", "It never fixes #7. [skip ci]")
    assert "> It never fixes #\\7. [\\skip ci]" in box.git("log", "-1")
    sources = [entry["source"] for entry in box.json("memory", "list") if entry["kind"] == "decision"]
    assert [source.rpartition(",")[0] for source in sources] == [
        "progress.md, task 1",
        "progress.md, task 2",
        "b.md, task 2",
    ]
