"""Carrying out a command in this process, when no supervisor is at work on its plan."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import cast

from forge_supervisor.commands import checkpoints, steering
from forge_supervisor.commands.handlers import HANDLERS, handle
from forge_supervisor.commands.requests import Answer, Command, Needs, Pause, Resume, TaskCommand
from forge_supervisor.config import Settings
from forge_supervisor.errors import ForgeError
from forge_supervisor.loop import recovery
from forge_supervisor.loop.branches import names, stand_in
from forge_supervisor.loop.branches.view import viewing
from forge_supervisor.loop.opening import open_run, refuse_bad_input
from forge_supervisor.loop.request import Request, read_plans
from forge_supervisor.loop.run import Run
from forge_supervisor.store import Ledger
from forge_supervisor.store.checkpoints import Checkpoint


@contextlib.asynccontextmanager
async def _quiet_run(request: Request, needs: Needs, task: str | None = None) -> AsyncIterator[Run]:
    """A command about a `task` is carried out on that task's branch. Others are about the user's checkout."""
    with Ledger(request.state) as ledger:
        settings = request.in_force(request.load().settings, ledger)
        if task and needs is not Needs.PLAN and names.is_template(settings.commit.branch or ""):
            request = replace(request, epic=_epic_of(request, settings, ledger, task))
    refuse_bad_input(request, settings, need_agent=False)
    on_branch = task is not None and stand_in.is_needed(request.project, settings, request.epic)
    alone = on_branch or request.state.holder() is None
    locks = needs is Needs.LOCK or (needs is Needs.RECOVERY and alone)
    async with contextlib.AsyncExitStack() as stack:
        if locks:
            stack.enter_context(request.state.lock())
        elif on_branch:
            ledger = stack.enter_context(Ledger(request.state))
            request = replace(
                request, project=stack.enter_context(viewing(request.project, settings, ledger))
            )
        run = await stack.enter_async_context(
            open_run(request, settings, None, on_branch=on_branch and locks)
        )
        if locks:
            await recovery.after_crash(run)
            await recovery.recover(run)
        yield run
        if locks:
            await run.pushing.finish()


def _epic_of(request: Request, settings: Settings, ledger: Ledger, name: str) -> str | None:
    with viewing(request.project, settings, ledger) as there:
        found = read_plans(there, settings, ledger)
        key, task_id = found.find(name)
        task = found.by_key[key].get(task_id)
        return task.epic if task else None


async def carry_out(request: Request, command: Command[Answer]) -> Answer:
    if command.needs is Needs.SUPERVISOR:
        raise ForgeError("No supervisor is running in this project.", "Start one with `run` or `serve`.")
    if isinstance(command, Pause | Resume):
        # These work even while the plan or the settings are broken.
        with Ledger(request.state, create=True) as ledger:
            return cast(Answer, steering.set_paused(ledger, isinstance(command, Pause)))
    task = command.task if isinstance(command, TaskCommand) else None
    async with _quiet_run(request, command.needs, task) as run:
        return cast(Answer, await handle(run, HANDLERS, command))


async def restore_checkpoint(request: Request, checkpoint: Checkpoint) -> str:
    if checkpoint.plan and request.project.plan_path(checkpoint.plan).exists():
        request = replace(request, flags={"plan": str(request.project.plan_path(checkpoint.plan))})
    async with _quiet_run(request, Needs.LOCK) as run:
        return await checkpoints.restore(run, checkpoint)
