"""Taking back the ticks that an agent made."""

import asyncio
import shlex

from forge_supervisor import events
from forge_supervisor.loop.run import Run
from forge_supervisor.plan import Task
from forge_supervisor.task import Stage
from forge_supervisor.workspace import plan_watch
from forge_supervisor.workspace.plan_watch import PlanWatch, Turn


async def take_back(run: Run, task: Task, session: int, since: float) -> list[Turn]:
    """After a session of `task`, or its checks, that began at `since`. Returns the turns that changed the plan."""
    file, watch = run.plan, PlanWatch(run.plan, run.state.session(session))
    at_start = await asyncio.to_thread(watch.at_start)
    if at_start and await file.follow(run.repo, at_start):
        run.bus.emit(
            events.Notice(task=task.id, message=f"The plan has moved to {run.project.show(file.path)}.")
        )
    undone = await watch.restore_odd_marks()
    found = await file.read()
    turns = await asyncio.to_thread(watch.turns, found)
    earned = run.ledger.finished_since(file.key, since)
    earned |= {job.chain.task.id for job in run.jobs if job.chain.stage is Stage.COMMITTING}
    for turn in reversed(turns):
        await plan_watch.take_back(file, turn, earned, shared=run.settings.isolated)
    # The running task is not ticked even by a person, who may only have been quicker than its checks.
    if at_start and task.id not in earned:
        await file.reopen(at_start, task)
    if (now := await file.read()) is not found:
        undone += [old.id for old in Turn(found, now).remarked() if old.state != "open"]
    for name in dict.fromkeys(undone):
        message = (
            f"The mark of task {name} changed while an agent was at work, so it was put back. "
            f"If that was you, use `forge-supervisor done {shlex.quote(name)}`."
        )
        run.bus.emit(events.TickUndone(task=task.id, session=session, ticked=name, message=message))
    watch.forget()
    return turns
