"""Nothing is lost and nothing is left running, whatever is killed and whenever."""

import random
import re
import resource
import signal
import time

import psutil
import pytest

from forge_supervisor.rehearsal import shell
from tests.support import DONE, ONE_TASK, TWO_TASKS, WORK, alive, eventually, kill_with_children

pytestmark = pytest.mark.slow

PLAN = "## Current State\n- Task: 1\n- Session: 0\n\n## Epic 1\n" + TWO_TASKS
# It does all that it should not: it ticks itself, stages everything and commits.
UNRULY = rf"""echo "$FORGE_SESSION_ID" >> "task-$FORGE_TASK_ID.txt"; echo "$FORGE_TASK_ID $FORGE_SESSION_ID" >> "$OUT/wrote"
sed "s/\[ \] Task $FORGE_TASK_ID:/[x] Task $FORGE_TASK_ID:/" progress.md > "$OUT/plan$$"; mv "$OUT/plan$$" progress.md
git add -A; git commit -qm "agent's"; {DONE}"""
HANG = 'if [ ! -e "$OUT/hung" ]; then sleep 600 & echo $! > "$OUT/hung"; wait; fi'
STEPS = 21


def prepare(box, agent=UNRULY, plan=PLAN, **config):
    box.setup(plan, agent, {"staged": "old\n"}, **{"verify": ["true"], "attempts": 1} | config)
    box.write("staged", "mine\n")
    box.git("add", "staged")
    box.write("untracked", "mine\n")


def assert_whole(box, status="M  staged\n?? untracked"):
    assert box.subjects() == ["2: Make the other thing", "1: Make the thing", "Set up"]
    assert box.committed("HEAD~") == ["progress.md", "task-1.txt"]
    assert box.committed() == ["progress.md", "task-2.txt"]
    assert (box.read().count("[x]"), box.read().count("- Files:")) == (2, 2)
    assert box.status() == status
    for task, session in map(str.split, (box.outside / "wrote").read_text().splitlines()):
        assert session in box.git("show", f"HEAD:task-{task}.txt").split()
    assert box.query("SELECT count(*) FROM tasks WHERE state = 'done' AND commit_id IS NOT NULL") == [(2,)]


@pytest.mark.parametrize("step", range(1, STEPS + 1))
def test_a_crash_at_every_step_of_recording(box, step):
    prepare(box)
    box.forge("run", crash_at=step, code=-signal.SIGKILL)
    if step == STEPS:
        assert box.events("task_done"), "STEPS no longer reaches past the first task"
    box.forge("run")
    assert_whole(box)


@pytest.mark.parametrize("step", range(3, 15))
def test_a_crash_in_a_clean_checkout(box, step):
    box.setup(PLAN, UNRULY, attempts=1).forge("run", crash_at=step, code=-signal.SIGKILL)
    if step == 14:
        assert box.events("task_done"), "the steps no longer reach past the first task"
    box.forge("run")
    assert_whole(box, status="")


@pytest.mark.parametrize("seed", range(3))
def test_crashes_during_recovery_too(box, seed):
    prepare(box)
    dice = random.Random(seed)
    for _ in range(3):
        box.forge("run", crash_at=dice.randint(1, 9), code=None)
    box.forge("run")
    assert_whole(box)


@pytest.mark.parametrize("everything", [False, True], ids=["supervisor", "whole family"])
@pytest.mark.parametrize("during", ["session", "check", "pre-commit", "post-commit"])
def test_a_kill_in_a_session_a_check_or_a_hook(box, during, everything):
    hang = f'[ -z "$FORGE_TASK_ID" ] || [ -n "$GIT_REFLOG_ACTION" ] || {HANG}'
    agent = (
        f"{UNRULY} >/dev/null; touch .git/index.lock; {HANG}; rm .git/index.lock; {DONE}"
        if during == "session"
        else UNRULY
    )
    prepare(box, agent, **({"verify": [hang]} if during == "check" else {}))
    if "commit" in during:
        box.hook(during, hang)
    supervisor = box.start("run")
    sleeper = box.process_in("hung")
    kill_with_children(supervisor) if everything else supervisor.kill()
    eventually(lambda: not alive(sleeper))
    if during == "session":
        assert box.json("tasks")[0]["state"] == "open"
    box.forge("run")
    assert_whole(box)


def test_a_kill_after_a_hook_has_committed_the_users_work(box):
    prepare(box, WORK.replace(DONE, f'echo "$FORGE_TASK_ID $FORGE_SESSION_ID" >> "$OUT/wrote"; {DONE}'))
    box.hook("pre-commit", "git add -A")
    box.hook("post-commit", HANG)
    supervisor = box.start("run")
    sleeper = box.process_in("hung")
    kill_with_children(supervisor)
    eventually(lambda: not alive(sleeper))
    assert "untracked" in box.committed()
    box.forge("run")
    assert_whole(box)


def test_the_real_agent_and_its_detached_tool_die_with_the_supervisor(box):
    def play(request):
        yield shell('(trap "" TERM; sleep 600 & echo $! > "$OUT/tool"); sleep 600')

    with box.setup().model(play) as model:
        supervisor = box.start("run")
        tool = box.process_in("tool")
        family = psutil.Process(supervisor.pid).children(recursive=True)
        supervisor.kill()
        eventually(lambda: not any(map(alive, [tool, *family])))
    assert len(model.requests) <= 2


def test_start_up_ends_a_stray_that_lost_its_keeper_too(box):
    supervisor = box.setup(agent=f"{HANG}; {WORK}").start("run")
    stray = box.process_in("hung")
    for process in [psutil.Process(supervisor.pid), *psutil.Process(supervisor.pid).children()]:
        process.suspend()
    for keeper in psutil.Process(supervisor.pid).children():
        keeper.kill()
    supervisor.kill()
    supervisor.wait()
    assert alive(stray)
    box.forge("run")
    assert not alive(stray)


def test_one_supervisor_a_project(box):
    first = box.setup(agent=HANG).start("run")
    box.process_in("hung")
    assert str(first.pid) in box.forge("run", code=4).stderr
    assert box.json("status")["sessions"][0]["task"] == "1"


def test_a_reftable_lock_that_an_agent_leaves_is_cleared(box):
    # A git before 2.46 cannot convert. There the lock stops nothing, but must still go.
    box.git("refs", "migrate", "--ref-format=reftable", check=False)
    box.setup(agent=f"mkdir -p .git/reftable; touch .git/reftable/tables.list.lock; {WORK}").forge("run")
    assert (len(box.subjects()), box.status()) == (2, "")
    assert not (box.root / ".git/reftable/tables.list.lock").exists()


def test_the_users_own_git_lock_is_left_alone(box):
    box.setup(agent=WORK)
    lock = box.write(".git/index.lock", "")
    time.sleep(0.1)
    assert "index.lock" in box.forge("run", code=2).stderr
    assert lock.exists()
    lock.unlink()
    box.forge("run")
    assert (len(box.subjects()), box.status()) == (2, "")


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
@pytest.mark.parametrize("during", ["session", "check"])
def test_a_signal_saves_a_checkpoint_and_costs_no_attempt(box, sent, code, during):
    hang = f"trap '' TERM; {HANG}"
    agent, verify = (
        (f"touch half; {hang}; {WORK}", [])
        if during == "session"
        else (f"touch half; {WORK}", [f"[ ! -e half ] || {{ {hang}; }}"])
    )
    supervisor = box.setup(agent=agent, verify=verify, attempts=1, timeouts={"stop": 0.5}).start("run")
    sleeper = box.process_in("hung")
    supervisor.send_signal(sent)
    box.finish(supervisor, code)
    assert not alive(sleeper)
    assert "half" in box.json("checkpoint", "list")[-1]["files_changed"]
    box.forge("run")
    assert "half" in box.committed()


def test_a_second_interrupt_does_not_wait(box):
    agent = 'trap "touch $OUT/asked" TERM; echo $$ > "$OUT/agent"; while true; do sleep 1; done'
    supervisor = box.setup(agent=agent, timeouts={"stop": "1h"}).start("run")
    agent = box.process_in("agent")
    supervisor.send_signal(signal.SIGINT)
    eventually((box.outside / "asked").exists)
    supervisor.send_signal(signal.SIGINT)
    box.finish(supervisor, 130)
    eventually(lambda: not alive(agent))


def test_resuming_on_another_branch_or_in_a_merge_is_refused(box):
    box.setup(agent=f"touch half; {WORK}").forge("run", crash_at=2, code=None)
    box.git("checkout", "-qb", "other")
    assert "began on the branch main" in box.forge("run", code=2).stderr
    box.git("checkout", "-q", "main")
    box.write(".git/MERGE_HEAD", box.git("rev-parse", "HEAD"))
    assert "a merge" in box.forge("run", code=2).stderr


def test_a_read_only_plan_is_refused_before_any_work(box):
    box.setup(agent=WORK)
    (box.root / "progress.md").chmod(0o444)
    assert "chmod u+w" in box.forge("run", code=2).stderr
    assert not box.events("session_started")


def test_a_damaged_ledger_is_a_clear_error_and_can_be_replaced(box):
    box.setup(TWO_TASKS, WORK).forge("run", "--max-tasks", "1")
    ledger = box.write(".git/forge/ledger.sqlite", b"not a database" * 500)
    assert all("is damaged" in box.forge(command, code=2).stderr for command in ("run", "status"))
    ledger.unlink()
    box.forge("run")
    assert box.read("task-2.txt") == "2\n"


@pytest.mark.parametrize("room", [0, 40_000, 150_000])
def test_a_disk_that_fills_is_a_clear_error_and_leaves_the_plan_whole(box, room):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    box.setup(TWO_TASKS + "- [ ] Task 3: More\n- [ ] Task 4: And more\n", WORK)
    assert re.search("disk space|too large", box.forge("run", code=2, preexec_fn=limit).stderr)
    assert box.read().startswith((ONE_TASK, ONE_TASK.replace("[ ]", "[x]")))
    box.forge("run")
    assert (len(box.subjects()), box.status()) == (5, "")


PARALLEL = "".join(f"- [ ] T00{n} [P] Part {n}\n" for n in range(1, 7))


def assert_parallel_whole(box):
    assert sorted(box.subjects()) == ["Set up", *(f"T00{n}: Part {n}" for n in range(1, 7))]
    for back, subject in enumerate(box.subjects()[:-1]):
        assert box.committed(f"HEAD~{back}") == ["progress.md", f"task-{subject[:4]}.txt"]
    for task, session in map(str.split, (box.outside / "wrote").read_text().splitlines()):
        assert session in box.read(f"task-{task}.txt").split()
    assert (box.read().count("[x]"), box.status()) == (6, "M  staged\n?? untracked")
    assert len(box.git("worktree", "list").splitlines()) == 1


@pytest.mark.parametrize("during", ["pre-commit", "post-commit"])
@pytest.mark.parametrize("check_begins", ["before the tick", "after the tick"])
def test_another_jobs_tick_during_a_check_is_not_that_checks_doing_after_a_restart_with_one_job(
    box, during, check_begins
):
    def until(name):
        return f'until [ -e "$OUT/{name}" ]; do sleep 0.05; done'

    waiter, awaited = ("T001", "checking") if check_begins == "before the tick" else ("T002", "hung")
    agent = f"[ $FORGE_TASK_ID != {waiter} ] || {until(awaited)}; {UNRULY}"
    check = f'[ "$FORGE_TASK_ID" != T002 ] || {{ touch "$OUT/checking"; {until("restarted")}; }}'
    prepare(box, agent, PARALLEL, jobs=2, verify=[check])
    box.hook(during, f'[ -n "$GIT_REFLOG_ACTION" ] || {HANG}')
    supervisor = box.start("run")
    box.process_in("hung")
    eventually((box.outside / "checking").exists)
    kill_with_children(supervisor)
    box.finish(supervisor, None)
    (box.outside / "restarted").touch()
    box.forge("run", "--jobs", "1")
    assert_parallel_whole(box)


@pytest.mark.parametrize("seed", range(8))
def test_crashes_with_four_jobs(box, seed):
    prepare(box, plan=PARALLEL, jobs=4)
    dice = random.Random(seed)
    box.forge("run", crash_at=dice.randint(1, 10) + seed * 8, code=-signal.SIGKILL)
    box.forge("run", crash_at=dice.randint(1, 40), code=None)
    box.forge("run")
    assert_parallel_whole(box)


@pytest.mark.parametrize("how", ["kill", "terminate"])
@pytest.mark.parametrize("during", ["pre-commit", "post-commit"])
def test_a_kill_or_a_stop_in_a_hook_with_four_jobs(box, during, how):
    prepare(box, plan=PARALLEL, jobs=4)
    box.hook(during, f'[ -n "$GIT_REFLOG_ACTION" ] || {HANG}')
    supervisor = box.start("run")
    box.process_in("hung")
    kill_with_children(supervisor) if how == "kill" else supervisor.terminate()
    box.finish(supervisor, None)
    box.forge("run", "--jobs", "1")
    assert_parallel_whole(box)


def test_edits_made_after_a_crash_are_the_users_and_a_renamed_branch_is_followed(box):
    supervisor = box.setup(agent=f"touch half-$FORGE_SESSION_ID; {HANG}; {WORK}").start("run")
    box.process_in("hung")
    keepers = psutil.Process(supervisor.pid).children()
    supervisor.kill()
    eventually(lambda: not any(map(alive, keepers)))
    box.git("branch", "-m", "renamed")
    time.sleep(0.05)
    box.write("mine", "mine")
    box.forge("run")
    assert (box.committed(), box.status()) == (["half-1", "half-2", "progress.md", "task-1.txt"], "?? mine")


def test_a_crash_in_one_checkout_does_not_hold_up_another(box):
    box.setup(agent=WORK).forge("run", crash_at=2, code=None)
    box.git("worktree", "add", "-q", "../other")
    box.forge("-C", "../other", "run")
    assert (box.read("../other/progress.md").count("[x]"), box.read().count("[x]")) == (1, 0)
