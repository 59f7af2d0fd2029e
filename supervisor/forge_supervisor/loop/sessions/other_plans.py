"""A tick in another plan of the run is no more earned than one in the plan at hand."""

import contextlib
from pathlib import Path
from urllib.parse import quote, unquote

from forge_supervisor import plan as plans
from forge_supervisor.errors import PlanError
from forge_supervisor.files import write_atomic
from forge_supervisor.loop.job import Job
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.sessions import ticks
from forge_supervisor.snapshots import Work
from forge_supervisor.store import storing
from forge_supervisor.workspace import plan_watch
from forge_supervisor.workspace.plan_watch import Turn


def _copies(run: Run, job: Job) -> Path:
    """Each is named after its plan's key."""
    return run.state.session(job.chain.session or 0) / "other-plans"


def _in_workspace(run: Run, job: Job, key: str) -> Path:
    path, top = run.project.plan_path(key), run.project.top
    return job.workspace.repo.top / path.relative_to(top) if path.is_relative_to(top) else path


def remember(run: Run, job: Job) -> None:
    """Before an agent's code runs."""
    folder = _copies(run, job)
    for key, plan in run.plans.latest.by_key.items():
        if key == run.plan.key or all(task.state == "done" for task in plan.tasks):
            continue
        with contextlib.suppress(PlanError):
            raw = plans.read_bytes(_in_workspace(run, job, key))
            with storing("a copy of a plan", folder):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                write_atomic(folder / quote(key, safe=""), raw, durable=False)


async def take_back(run: Run, job: Job, work: Work) -> Work:
    """After it has run. Returns the work without those ticks."""
    changed = False
    for copy in sorted(_copies(run, job).glob("*")):
        # A plan that no longer reads is reported when the run comes to it.
        with contextlib.suppress(PlanError):
            changed |= await _take_back_in(run, job, unquote(copy.name), copy.read_bytes())
        copy.unlink()
    return await job.workspace.look(work) if changed else work


async def _take_back_in(run: Run, job: Job, key: str, earlier: bytes) -> bool:
    path = _in_workspace(run, job, key)
    if plans.read_bytes(path) == earlier:
        return False
    file = run.plans.file(path)
    turn = Turn(file.parse(earlier), await file.read())
    by_hand = run.ledger.finished_since(key, job.chain.busy_since or 0)
    await plan_watch.take_back(file, turn, by_hand, shared=False)
    await ticks.take_back_issues(run, file, job.chain.task, turn)
    for task in Turn(turn.after, await file.read()).remarked():
        name = run.plans.latest.name(key, task.id)
        run.bus.emit(ticks.undone_event(job.chain.task.id, job.chain.session or 0, name))
    return True
