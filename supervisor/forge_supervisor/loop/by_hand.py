"""What a person can have done outside a run."""

from contextlib import AbstractAsyncContextManager

from forge_supervisor.loop import checkpoints, recovery
from forge_supervisor.loop.opening import Request, open_run
from forge_supervisor.loop.run import Run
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
        return await checkpoints.create(run, note)


async def restore_checkpoint(project: Project, checkpoint: Checkpoint) -> str:
    with StateFolder(project.state).lock():
        async with _quiet_run(project, checkpoint.plan) as run:
            await recovery.recover(run)
            return await checkpoints.restore(run, checkpoint)
