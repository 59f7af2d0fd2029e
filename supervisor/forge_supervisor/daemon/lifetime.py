"""A supervisor process from its lock to its exit: what `run` and `serve` share."""

import asyncio
import contextlib
import os
import signal
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from operator import attrgetter
from typing import Any

from forge_supervisor import events
from forge_supervisor.agents import registry
from forge_supervisor.cluster import require_extra
from forge_supervisor.commands import handlers, requests, steering
from forge_supervisor.commands.issues.starting import plan_to_start
from forge_supervisor.context.shaping.processors import processors
from forge_supervisor.daemon.awake import Awake
from forge_supervisor.daemon.deadline import Deadline
from forge_supervisor.daemon.hosting import Hosting
from forge_supervisor.daemon.notify import Notifier
from forge_supervisor.daemon.summary import Logging
from forge_supervisor.errors import ConfigError, Exit, ForgeError, NoMatchError, NoTasksError, PlanError
from forge_supervisor.ipc import CONTROL_SOCKET
from forge_supervisor.ipc.server import serving
from forge_supervisor.loop import recovery
from forge_supervisor.loop.opening import (
    open_run,
    prompts_for,
    refuse_bad_input,
    secrets_of,
)
from forge_supervisor.loop.request import Request, note_plans
from forge_supervisor.loop.run import Run
from forge_supervisor.store import Ledger
from forge_supervisor.terminal import keyboard
from forge_supervisor.work.sent import SentOrders

SHOW_CURSOR = b"\x1b[?2004l\x1b[?25h\n"
"""It ends bracketed paste too."""
SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
FIXED = (
    *("plan", "optional", "unit", "read_as", "max_time", "until", "contain", "cluster"),
    *("commit.branch", "commit.push", "commit.remote"),
    *("host.kind", "host.url", "host.repo", "host.pr", "host.follow", "host.label"),
)
"""The settings that a reload cannot change."""


class Lifetime:
    def __init__(self, request: Request, run: Run, *, waits: bool = False) -> None:
        self.request = request
        self.hosting = Hosting(run, serving=waits)
        self.run = run
        self.stop_code = Exit.TERMINATED
        self.deadline = Deadline(run)
        self.on_reload: list[Callable[[], None]] = []
        self.on_resume: list[Callable[[], None]] = []

    async def answer(self, message: dict[str, Any]) -> dict[str, Any]:
        own: handlers.Handlers = {requests.Reload: self._reload, requests.Resume: self._resume}
        return await handlers.answer(self.run, {**handlers.HANDLERS, **own}, message)

    async def _reload(self, _run: Run, _command: requests.Reload) -> requests.Message:
        self.reload()
        return {"message": "Reloaded the settings and the prompts."}

    async def _resume(self, run: Run, command: requests.Resume) -> requests.Message:
        for callback in self.on_resume:
            callback()
        return await steering.resume(run, command)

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
            keyboard.close()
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
            for key in FIXED:
                if attrgetter(key)(settings) != attrgetter(key)(run.settings):
                    raise ConfigError(f"`{key}` cannot change while running.", "Restart the supervisor.")
            prompts = prompts_for(run.project, settings)
        except ForgeError as error:
            run.bus.emit(events.ConfigRefused(message=f"{error} The old settings stay."))
            raise ConfigError(str(error), "The old settings stay.") from None
        run.settings, run.prompts = settings, prompts
        run.repo.allowed = settings.commit.allow
        run.host.redact.learn(*secrets_of(settings))
        run.host.reaper.grace = settings.timeouts.kill_after
        for callback in self.on_reload:
            callback()
        run.bus.emit(events.ConfigReloaded())
        run.gate.nudge()


@contextlib.contextmanager
def restoring_signals() -> Iterator[None]:
    """By itself asyncio leaves the default handlers, not those that it found."""
    found = {number: signal.getsignal(number) for number in SIGNALS}
    try:
        yield
    finally:
        for number, handler in found.items():
            asyncio.get_running_loop().remove_signal_handler(number)
            if handler is not None:
                signal.signal(number, handler)


def _join_cluster(run: Run) -> contextlib.AbstractAsyncContextManager[None]:
    if run.settings.cluster.temporal is None:
        record = SentOrders(run.ledger)
        for session, sent in record.awaited().items():
            message = (
                "It was left on a worker, where it may still run. Without --temporal, it is done again here."
            )
            run.bus.emit(events.Caution(session=session, message=message))
            record.give_up(sent)
        return contextlib.nullcontext()
    from forge_supervisor.cluster.sending.cluster import TemporalCluster

    run.cluster = cluster = TemporalCluster(run)
    return cluster.running()


@contextlib.asynccontextmanager
async def supervising(
    request: Request, log: Logging = "full", *, waits: bool = False
) -> AsyncIterator[Lifetime]:
    """One that `waits` may start with no plan yet, if a folder, a glob or `host.label` may bring one."""
    loaded, new_plan = request.load(), None
    if loaded.settings.cluster.temporal:
        require_extra()
    awaits_issues = waits and bool(loaded.settings.host.label)
    if awaits_issues:
        with Ledger(request.state) as ledger:
            new_plan = plan_to_start(request, loaded.settings, ledger)
    try:
        refuse_bad_input(request, loaded.settings)
    except NoMatchError:
        if not waits:
            raise
    except PlanError as error:
        if not (new_plan or (awaits_issues and isinstance(error, NoTasksError))):
            raise
    style = {"full": loaded.settings.log_format, "brief": "brief", "none": None}[log]
    gets_signals = threading.current_thread() is threading.main_thread()
    async with contextlib.AsyncExitStack() as stack:
        if gets_signals:
            stack.enter_context(restoring_signals())
        stack.enter_context(request.state.lock())
        run = await stack.enter_async_context(
            open_run(request, loaded.settings, style, new_plan, on_branch=True)
        )
        lifetime = Lifetime(request, run, waits=waits)
        if gets_signals:
            lifetime.listen_for_signals()
        run.ledger.db.verify()
        cluster = _join_cluster(run)
        await recovery.after_crash(run)
        await stack.enter_async_context(cluster)
        notifier = Notifier(run)
        stack.push_async_callback(notifier.close)
        run.bus.listen(notifier)
        stack.push_async_callback(lifetime.hosting.close)
        await lifetime.hosting.check()
        awake = Awake(run)
        stack.push_async_callback(awake.close)
        run.bus.listen(awake)
        run.gate.conditions.append(lifetime.deadline.no_time_left)
        stack.callback(asyncio.create_task(lifetime.deadline.keep()).cancel)
        await stack.enter_async_context(serving(run.state.path / CONTROL_SOCKET, lifetime.answer))
        for note in loaded.notes:
            run.bus.caution(note)
        run.ledger.set_fact("plan", run.plan.key)
        note_plans(run.project, run.settings, run.ledger)
        lifetime.hosting.start()
        yield lifetime
