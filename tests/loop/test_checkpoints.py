import os

from tests.support import DONE, TWO_TASKS, WORK

BLOCKED = "echo '<promise>BLOCKED</promise>'"
FIRST_BLOCKS = f"""if [ $FORGE_TASK_ID = 1 ] && [ ! -e "$OUT/go" ]; then
echo half > half; echo changed > old; git add half; git commit -qm wip; {BLOCKED}; else {WORK}; fi"""


def test_create_and_restore_touch_neither_the_index_nor_head_and_lose_nothing(box):
    box.setup(files={"old": "old\n"}).write("old", "edited\n")
    box.write("new", "new\n")
    before = (box.status(), box.git("rev-parse", "HEAD"))
    saved = box.json("checkpoint", "create")["id"]
    assert (box.status(), box.git("rev-parse", "HEAD")) == before
    (box.root / "new").unlink()
    box.write("old", "later\n")
    box.write("later", "later\n")
    backup = box.json("checkpoint", "restore", saved)["backup"]
    assert (box.status(), box.read("old"), box.read("new")) == (before[0], "edited\n", "new\n")
    box.forge("checkpoint", "restore", backup)
    assert box.read("later") == "later\n"
    box.git("checkout", "-qb", "other")
    assert "began on the branch main" in box.forge("checkpoint", "restore", saved, code=2).stderr
    assert "checkpoint list" in box.forge("checkpoint", "show", "../x", code=2).stderr


def test_keep_going_shelves_a_blocked_task_and_retry_brings_its_work_back(box):
    box.setup(TWO_TASKS + "- [ ] Task 3: Needs one\n  - Depends: 1\n", FIRST_BLOCKS, {"old": "old\n"})
    box.write("mine", "mine\n")
    box.forge("run", "--keep-going", code=1)
    assert [task["state"] for task in box.json("tasks")] == ["blocked", "done", "open"]
    assert (box.status(), box.read("old"), len(box.subjects())) == ("?? mine", "old\n", 2)
    assert box.git("show", box.json("checkpoint", "list")[-1]["ref"] + ":half") == "half"
    (box.outside / "go").touch()
    box.forge("retry", "1")
    box.forge("run")
    assert box.committed("HEAD~") == ["half", "old", "progress.md", "task-1.txt"]


def test_restoring_a_shelved_task_does_not_undo_later_commits(box):
    box.setup(TWO_TASKS, FIRST_BLOCKS, {"old": "old\n"}).forge("run", "--keep-going", code=1)
    box.forge("checkpoint", "restore", "1")
    assert box.status() == " M old\n?? half"
    assert "Make the thing" in box.forge("checkpoint", "show", "1").stdout


def test_tasks_failing_in_a_row_trip_the_breaker(box):
    plan = "".join(f"- [ ] Task {n}: Fail\n" for n in range(1, 7))
    assert "breaker" in box.setup(plan, "exit 1", attempts=1).forge("run", "--keep-going", code=1).stdout
    assert len(box.events("task_blocked")) == 3


def test_old_checkpoints_and_transcripts_are_pruned(box):
    agent = f"echo more >> made; [ $FORGE_SESSION_ID -ge 5 ] && {DONE}; true"
    box.setup(TWO_TASKS, agent, retention={"sessions": 3}).forge("run", "--max-tasks", "1")
    os.utime(box.state / "checkpoints/3.yaml", (0, 0))
    box.forge("run")
    assert [checkpoint["id"] for checkpoint in box.json("checkpoint", "list")] == ["2", "4"]
    assert box.git("for-each-ref", "--format=%(refname:lstrip=3)", "refs/forge").split() == ["2", "4"]
    assert sorted(path.name for path in (box.state / "sessions").glob("[0-9]*")) == ["3", "4", "5", "6"]


def test_a_tasks_checkpoint_restores_only_the_tasks_files(box):
    box.setup(TWO_TASKS, FIRST_BLOCKS, {"old": "old\n"}).forge("run", code=1)
    box.write("old", "spoiled\n")
    box.write("mine", "mine\n")
    box.forge("checkpoint", "restore", "1")
    assert (box.read("old"), box.read("mine")) == ("changed\n", "mine\n")
