"""The three promises, for plans that are several files or that another program owns."""

import signal
from dataclasses import dataclass

import pytest

from tests.folders import samples
from tests.folders.samples import PHASE, ROADMAP, backlog_task, bead, gsd_plan, gsd_task
from tests.support import DONE, WORK, eventually

ISSUES = bead("s-1", "One") + bead("s-2", "Two")
PLANS = {f"{PHASE}/01-0{n}-PLAN.md": gsd_plan(gsd_task(f"Part {n}")) for n in (1, 2)}


@dataclass
class Kind:
    plan: str
    files: dict
    cheat: str
    """Marks both tasks done."""
    tick: str
    """What the commit of a tick adds."""


KINDS = {
    "backlog": Kind(
        "backlog",
        backlog_task(1, "One") | backlog_task(2, "Two"),
        "backlog task edit TASK-1 -s Done; sed -i 's/status: To Do/status: Done/' backlog/tasks/*",
        "+status: Done",
    ),
    "gsd": Kind(
        ".planning",
        PLANS | {".planning/ROADMAP.md": ROADMAP},
        f"echo mine | tee {PHASE}/01-01-SUMMARY.md > {PHASE}/01-02-SUMMARY.md",
        "+## Accomplishments",
    ),
    "beads": Kind(
        ".beads",
        {".beads/issues.jsonl": ISSUES, ".beads/beads.db": ISSUES, ".beads/.gitignore": "*.db\n"},
        "bd close s-1; bd close s-2",
        '"closed"',
    ),
    "beads-export": Kind(
        ".beads/issues.jsonl", {".beads/issues.jsonl": ISSUES}, "bd close s-1; bd close s-2", '"closed"'
    ),
}
SLOW = [pytest.param(name, marks=pytest.mark.slow) for name in KINDS]


def prepare(box, name, agent, **config):
    samples.install(box, "backlog", samples.BACKLOG)
    samples.install(box, "bd", samples.BD)
    box.setup(agent=agent, files=KINDS[name].files, **config)
    return ["--plan", KINDS[name].plan]


def states(box, plan):
    return [task["state"] for task in box.json("tasks", *plan)]


def assert_landed(box, name, plan):
    assert states(box, plan) == ["done", "done"]
    assert len(box.subjects()) == 3 and box.status() == ""
    for commit in ("HEAD", "HEAD~"):
        assert any(path.startswith("task-") for path in box.committed(commit))
        added = [line for line in box.git("show", commit).splitlines() if line.startswith("+")]
        assert sum(KINDS[name].tick in line for line in added) == 1


@pytest.mark.parametrize("name", ["backlog", "gsd", *SLOW[2:]])
def test_each_tick_is_in_its_tasks_commit_whatever_the_agent_marks(box, name):
    plan = prepare(box, name, f"{KINDS[name].cheat}; {WORK}")
    box.forge("run", *plan)
    assert_landed(box, name, plan)
    assert len(box.events("tick_undone")) == 3
    if name == "gsd":
        assert {path.read_text() for path in box.state.rglob("new-*-SUMMARY.md")} == {"mine\n"}


@pytest.mark.parametrize("name", SLOW)
def test_an_agents_own_tick_does_not_outlast_failed_checks(box, name):
    agent = f"{KINDS[name].cheat}; touch broken; {DONE}"
    plan = prepare(box, name, agent, verify="test ! -e broken", attempts=1)
    box.forge("run", *plan, code=1)
    assert "done" not in states(box, plan)
    assert len(box.subjects()) == 1
    assert {path: box.read(path) for path in KINDS[name].files} == KINDS[name].files


@pytest.mark.parametrize("name", SLOW)
def test_jobs_in_worktrees(box, name):
    options = ["--worktree"] if name == "beads-export" else ["--jobs", "2"]
    plan = prepare(box, name, f"{KINDS[name].cheat}; {WORK}")
    box.forge("run", *plan, *options)
    assert_landed(box, name, plan)


@pytest.mark.parametrize("name", SLOW)
def test_a_refused_commit_takes_the_tick_back(box, name):
    plan = prepare(box, name, WORK, attempts=1)
    box.hook("pre-commit", "exit 1")
    box.forge("run", *plan, code=1)
    assert {path: box.read(path) for path in KINDS[name].files} == KINDS[name].files
    assert "done" not in states(box, plan)


@pytest.mark.parametrize("name", SLOW[:3])
@pytest.mark.parametrize("moment", ["agent", "pre-commit"])
def test_a_kill_loses_nothing_and_earns_nothing(box, name, moment):
    kill = 'test -e "$OUT/killed" || { touch "$OUT/killed"; kill -9 $(cat "$OUT/project/.git/forge/lock"); sleep 9; }'
    plan = prepare(box, name, f"{KINDS[name].cheat}; {kill if moment == 'agent' else 'true'}; {WORK}")
    box.hook(moment, kill)
    box.forge("run", *plan, code=-signal.SIGKILL)
    box.forge("run", *plan)
    assert_landed(box, name, plan)


@pytest.mark.parametrize(("name", "program"), [("backlog", "backlog.md"), ("beads", "@beads/bd")])
def test_without_its_program_a_plan_is_read_but_not_run(box, name, program):
    box.setup(agent=WORK, files=KINDS[name].files, verify="true")
    plan = ["--plan", KINDS[name].plan]
    assert states(box, plan) == ["open", "open"]
    box.forge("lint", *plan)
    box.forge("run", "--dry-run", *plan)
    assert f"npm install -g {program}" in box.forge("run", *plan, code=2).stderr
    assert not list(box.outside.glob("prompt-*"))


@pytest.mark.slow
def test_a_program_that_fails_stops_the_run_and_the_work_lands_later(box):
    plan = prepare(box, "backlog", WORK)
    samples.install(box, "backlog", "sys.exit('Task is locked')")
    assert "Task is locked" in box.forge("run", *plan, code=2).stderr
    samples.install(box, "backlog", samples.BACKLOG)
    box.forge("run", *plan)
    assert_landed(box, "backlog", plan)
    assert len(list(box.outside.glob("prompt-*"))) == 2


@pytest.mark.slow
def test_the_beads_database_is_believed_but_never_costs_the_export_an_issue(box):
    plan = prepare(box, "beads", WORK)
    box.write(".beads/beads.db", bead("s-1", "One"))
    assert "the beads database lacks: s-2" in box.forge("run", *plan, code=2).stderr
    box.write(".beads/beads.db", ISSUES.replace("open", "closed", 1) + bead("s-3", "Three"))
    box.forge("run", *plan)
    assert sorted(path.name for path in box.root.glob("task-*")) == ["task-s-2.txt", "task-s-3.txt"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["backlog", "gsd"])
def test_a_folder_that_an_agent_deletes_comes_back(box, name):
    plan = prepare(box, name, f"rm -r {KINDS[name].plan}; {WORK}")
    box.forge("run", *plan)
    assert_landed(box, name, plan)


@pytest.mark.slow
def test_serve_takes_up_a_new_task_file(box):
    plan = prepare(box, "backlog", WORK, settle=0)
    server = box.start("serve", *plan)
    eventually(lambda: len(box.subjects()) == 3)
    box.write(*backlog_task(3, "Three").popitem())
    eventually(lambda: box.subjects()[0] == "TASK-3: Three")
    box.forge("stop")
    box.finish(server, code=None)
    assert box.status() == ""


@pytest.mark.slow
def test_a_gsd_checkpoint_waits_for_a_person(box):
    path = f"{PHASE}/01-01-PLAN.md"
    text = gsd_plan(gsd_task("Build"), gsd_task("Look", "checkpoint:human-verify"), gsd_task("Ship"))
    box.setup(agent=WORK, files={path: text})
    box.forge("run", "--plan", path, code=1)
    assert states(box, ["--plan", path]) == ["done", "blocked", "open"]
    box.forge("done", "01-01.2", "--plan", path)
    box.forge("run", "--plan", path)
    assert box.committed() == [f"{PHASE}/01-01-PROGRESS.md", f"{PHASE}/01-01-SUMMARY.md", "task-01-01.3.txt"]
    assert box.read(path) == text
