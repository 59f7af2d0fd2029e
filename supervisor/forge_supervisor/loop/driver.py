"""One task, from its first session to its tick."""

import contextlib

from forge_supervisor import events
from forge_supervisor.errors import Blocked, ForgeError
from forge_supervisor.loop import recovery
from forge_supervisor.loop.interruptions import Interruption, StageChanged
from forge_supervisor.loop.job import Job
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.steps import checking, handing_off, landing, reviewing, working
from forge_supervisor.task import Stage, facts

STEPS = {
    Stage.OPEN: working.work,
    Stage.HANDING_OFF: handing_off.hand_off,
    Stage.CHECKING: checking.check,
    Stage.REVIEWING: reviewing.review,
    Stage.LANDING: landing.land,
}


async def drive(run: Run, job: Job) -> None:
    """Until the task is done or blocked. Anything else leaves it open, and raises."""
    task = job.chain.task
    run.bus.emit(events.TaskStarted(task=task.id, title=task.title, epic=task.epic))
    run.jobs.append(job)
    try:
        while job.chain.stage in STEPS:
            try:
                await STEPS[job.chain.stage](run, job)
            except Blocked as blocked:
                job.record(facts.Stuck(str(blocked)))
            except StageChanged:
                continue
        if job.chain.stage is Stage.BLOCKED:
            await handing_off.hand_to_a_person(run, job)
    except (Interruption, ForgeError) as cause:
        # Whatever cannot be settled now, such as on a full disk, is settled at the next start.
        with contextlib.suppress(ForgeError, OSError):
            await recovery.settle(run, job, str(cause) or "The supervisor was told to stop.")
        raise
    finally:
        run.jobs.remove(job)
