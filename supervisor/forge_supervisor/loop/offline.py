"""What a person can have done outside a run."""

from contextlib import AbstractAsyncContextManager

from forge_supervisor.agents.spec import Outcome
from forge_supervisor.loop import by_hand
from forge_supervisor.loop.opening import Request, open_run, refuse_bad_input
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.saving import recovery
from forge_supervisor.project import Project
from forge_supervisor.store import Ledger, StateFolder
from forge_supervisor.store.checkpoints import Checkpoint


def _quiet_run(project: Project, plan_key: str | None) -> AbstractAsyncContextManager[Run]:
    with Ledger(StateFolder(project.state)) as ledger:
        key = plan_key or ledger.fact("plan")
    known = key and project.plan_path(key).exists()
    request = Request(project, flags={"plan": str(project.plan_path(key))} if known else {})
    return open_run(request, request.load().settings, None)


async def create_checkpoint(project: Project, note: str) -> str:
    async with _quiet_run(project, None) as run:
        return await by_hand.create_checkpoint(run, note)


async def restore_checkpoint(project: Project, checkpoint: Checkpoint) -> str:
    with StateFolder(project.state).lock():
        async with _quiet_run(project, checkpoint.plan) as run:
            await recovery.after_crash(run)
            await recovery.recover(run)
            return await by_hand.restore_checkpoint(run, checkpoint)


async def trial_call(request: Request) -> Outcome:
    """One paid model call with no tools, to prove the agent and its login."""
    async with open_run(request, request.load().settings, None) as run:
        return await by_hand.trial_call(run)


async def split(request: Request, task: str) -> list[str]:
    settings = request.load().settings
    refuse_bad_input(request, settings)
    with StateFolder(request.project.state).lock():
        async with open_run(request, settings, None) as run:
            await recovery.after_crash(run)
            await recovery.recover(run)
            return await by_hand.split(run, task)
