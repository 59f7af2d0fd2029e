"""A supervisor process from its lock to its exit: what `run` and `serve` share."""

import asyncio
import contextlib
import gc
import os
import signal
from collections.abc import AsyncIterator, Callable

from forge_supervisor import events
from forge_supervisor.agents import registry
from forge_supervisor.context.shaping.processors import processors
from forge_supervisor.daemon.control import Commands
from forge_supervisor.daemon.notify import Notifier
from forge_supervisor.errors import ConfigError, Exit, ForgeError
from forge_supervisor.ipc import CONTROL_SOCKET
from forge_supervisor.ipc.server import serving
from forge_supervisor.loop.opening import (
    KILL_AFTER,
    Request,
    open_run,
    prompts_for,
    refuse_bad_input,
    secrets_of,
)
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.saving import recovery
from forge_supervisor.store import StateFolder

SHOW_CURSOR = b"\x1b[?25h\n"


class Lifetime:
    def __init__(self, request: Request, run: Run) -> None:
        self.request = request
        self.run = run
        self.stop_code = Exit.TERMINATED
        self.on_reload: list[Callable[[], None]] = []
        self.commands = Commands(run, self.reload)

    def listen_for_signals(self) -> None:
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGINT, self._stop, Exit.INTERRUPTED)
        loop.add_signal_handler(signal.SIGTERM, self._stop, Exit.TERMINATED)
        loop.add_signal_handler(signal.SIGHUP, self._hang_up, os.isatty(2))

    def _stop(self, exit_code: Exit) -> None:
        if not self.run.gate.stopping.is_set():
            self.stop_code = exit_code
            self.run.stop()
        elif exit_code is Exit.INTERRUPTED:
            # A second Ctrl+C is a crash by choice: the keepers end the trees, and the next start recovers.
            self.run.host.reaper.kill_all()
            if os.isatty(2):
                os.write(2, SHOW_CURSOR)
            os._exit(exit_code)

    def _hang_up(self, had_terminal: bool) -> None:
        """SIGHUP asks for a reload, unless it means that our terminal has gone."""
        if had_terminal and not os.isatty(2):
            self._stop(Exit.TERMINATED)
            return
        with contextlib.suppress(ForgeError):
            self.reload()

    def reload(self) -> None:
        """Sessions that are running keep the settings that they started with."""
        run = self.run
        try:
            settings = self.request.load().settings
            registry.profile(settings)
            processors(settings.pruning.disable)
            if fixed := [
                key for key in ("plan", "optional") if getattr(settings, key) != getattr(run.settings, key)
            ]:
                raise ConfigError(f"`{fixed[0]}` cannot change while running.", "Restart the supervisor.")
            prompts = prompts_for(run.project, settings)
        except ForgeError as error:
            run.bus.emit(events.ConfigRefused(message=f"{error} The old settings stay."))
            raise ConfigError(str(error), "The old settings stay.") from None
        run.settings, run.prompts = settings, prompts
        run.host.redact.learn(*secrets_of(settings))
        run.host.reaper.grace = settings.timeouts.stop * KILL_AFTER
        for callback in self.on_reload:
            callback()
        run.bus.emit(events.ConfigReloaded())
        run.gate.nudge()


@contextlib.asynccontextmanager
async def supervising(request: Request, *, brief: bool = False) -> AsyncIterator[Lifetime]:
    loaded = request.load()
    refuse_bad_input(request, loaded.settings)
    state = StateFolder(request.project.state)
    async with contextlib.AsyncExitStack() as stack:
        stack.enter_context(state.lock())
        run = await stack.enter_async_context(
            open_run(request, loaded.settings, "brief" if brief else loaded.settings.log_format)
        )
        lifetime = Lifetime(request, run)
        lifetime.listen_for_signals()
        run.ledger.db.verify()
        await recovery.after_crash(run)
        notifier = Notifier(run)
        stack.push_async_callback(notifier.close)
        run.bus.listen(notifier)
        await stack.enter_async_context(serving(state.path / CONTROL_SOCKET, lifetime.commands.handle))
        for note in loaded.notes:
            run.bus.caution(note)
        run.ledger.set_fact("plan", run.plan.key)
        # All that is loaded stays for good, and a full collection of it would stall the guard.
        gc.freeze()
        yield lifetime
