"""Carrying out a command in this process, when no supervisor is at work on its plan."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import cast

from forge_supervisor.commands import checkpoints, steering
from forge_supervisor.commands.handlers import HANDLERS, handle
from forge_supervisor.commands.requests import Answer, Command, Needs, Pause, Resume
from forge_supervisor.errors import ForgeError
from forge_supervisor.loop import recovery
from forge_supervisor.loop.opening import open_run, refuse_bad_input
from forge_supervisor.loop.request import Request
from forge_supervisor.loop.run import Run
from forge_supervisor.store import Ledger
from forge_supervisor.store.checkpoints import Checkpoint


@contextlib.asynccontextmanager
async def _quiet_run(request: Request, needs: Needs) -> AsyncIterator[Run]:
    with Ledger(request.state) as ledger:
        settings = request.in_force(request.load().settings, ledger)
    refuse_bad_input(request, settings, need_agent=False)
    locks = needs is Needs.LOCK or (needs is Needs.RECOVERY and request.state.holder() is None)
    async with contextlib.AsyncExitStack() as stack:
        if locks:
            stack.enter_context(request.state.lock())
        run = await stack.enter_async_context(open_run(request, settings, None))
        if locks:
            await recovery.after_crash(run)
            await recovery.recover(run)
        yield run


async def carry_out(request: Request, command: Command[Answer]) -> Answer:
    if command.needs is Needs.SUPERVISOR:
        raise ForgeError("No supervisor is running in this project.", "Start one with `run` or `serve`.")
    if isinstance(command, Pause | Resume):
        # These work even while the plan or the settings are broken.
        with Ledger(request.state, create=True) as ledger:
            return cast(Answer, steering.set_paused(ledger, isinstance(command, Pause)))
    async with _quiet_run(request, command.needs) as run:
        return cast(Answer, await handle(run, HANDLERS, command))


async def restore_checkpoint(request: Request, checkpoint: Checkpoint) -> str:
    if checkpoint.plan and request.project.plan_path(checkpoint.plan).exists():
        request = replace(request, flags={"plan": str(request.project.plan_path(checkpoint.plan))})
    async with _quiet_run(request, Needs.LOCK) as run:
        return await checkpoints.restore(run, checkpoint)
