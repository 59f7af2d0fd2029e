"""Opening the host, and running the chores that talk to it. A host that is down delays only them."""

import asyncio
import contextlib
import os
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from forge_supervisor import events, hosts
from forge_supervisor.errors import ForgeError
from forge_supervisor.loop.gate import delay
from forge_supervisor.loop.interruptions import Stopped
from forge_supervisor.loop.run import Run

SECONDS_AT_START = 15.0
SECONDS_AT_END = 60.0
SECONDS_AT_A_STOP = 2.0
PAUSES_AT_END = (0.5, 2.0)
_NEWS = (events.TaskDone, events.TaskBlocked, events.TaskUndone, events.Pushed)


@dataclass(frozen=True)
class Chore:
    """It compares what should be there with what is, so it may be cut off anywhere, and run any number of times."""

    do: Callable[[Run, hosts.Host], Awaitable[None]]
    is_due: Callable[[], Awaitable[bool]] | None = None
    """Until it is, the host is not opened for it."""


class Chores:
    """They run one at a time: at the start, after each piece of news, and at each poll."""

    def __init__(self, run: Run, needs: Sequence[hosts.Need], chores: Sequence[Chore]) -> None:
        self._run = run
        self._needs = needs
        self._chores = chores
        self._stack = contextlib.AsyncExitStack()
        self._host: hosts.Host | None = None
        self._turn = asyncio.Lock()
        self._news = asyncio.Event()
        self._checked = False
        self._keeper: asyncio.Task[None] | None = None
        self.fault: ForgeError | None = None
        """Of the latest turn."""

    @property
    def is_refused(self) -> bool:
        return _is_refusal(self.fault)

    def hear(self, event: events.Event) -> None:
        if isinstance(event, _NEWS):
            self._news.set()

    async def check(self) -> hosts.Identity | None:
        """Raises if the token will not do. If the host does not answer, the check comes before the first chore."""
        try:
            async with asyncio.timeout(SECONDS_AT_START):
                return await (await self._open()).identity()
        except (hosts.UnavailableError, TimeoutError):
            return None

    def start(self) -> None:
        self._keeper = asyncio.create_task(self._keep())

    async def close(self) -> None:
        await self._stop()
        await self._stack.aclose()

    async def _stop(self) -> None:
        if keeper := self._keeper:
            self._keeper = None
            keeper.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await keeper

    async def _open(self) -> hosts.Host:
        run = self._run
        if self._host is None:
            found = await run.repo.attempt("remote", "get-url", "--", run.settings.commit.remote)
            remote = os.fsdecode(found.stdout).strip() or None
            opening = hosts.open_host(run.settings.host, remote, os.environ, run.host.redact)
            self._host = await self._stack.enter_async_context(opening)
        if not self._checked:
            await self._host.require(*self._needs)
            self._checked = True
        return self._host

    async def git_environment(self) -> dict[str, str]:
        with contextlib.suppress(hosts.UnavailableError):
            return (self._host or await self._open()).git_environment()
        return {}

    async def _keep(self) -> None:
        failures = 0
        while True:
            self._news.clear()
            await self.do_all()
            settings = self._run.settings
            pause = (
                min(settings.host.poll, delay(failures, settings.backoff))
                if self.fault
                else settings.host.poll
            )
            failures = failures + 1 if self.fault else 0
            with contextlib.suppress(TimeoutError):
                # Unlike `wait_for`, this loses no cancellation that comes together with news.
                async with asyncio.timeout(pause):
                    await self._news.wait()

    async def do_all(self) -> None:
        """One that fails does not keep the others from their turn."""
        async with self._turn:
            fault = None
            for chore in self._chores:
                try:
                    if chore.is_due is None or await chore.is_due():
                        await chore.do(self._run, await self._open())
                except ForgeError as error:
                    fault = error
                    if isinstance(error, hosts.UnavailableError):
                        break
            if fault and (self.fault is None or type(fault) is not type(self.fault)):
                self._run.bus.emit(events.HostFailed(message=str(fault), needs_person=_is_refusal(fault)))
            elif self.fault and not fault:
                self._run.bus.emit(events.Notice(message="The code host is up to date again."))
            self.fault = fault

    async def take_a_turn(self) -> None:
        """One that the host is slow over goes on without us."""
        turn = asyncio.create_task(self.do_all())
        self._stack.callback(turn.cancel)
        await asyncio.wait([turn], timeout=SECONDS_AT_START)

    async def finish(self) -> str:
        """Their last turn. Says what it left undone, if anything."""
        stopping = self._run.gate.stopping.is_set()
        seconds = SECONDS_AT_A_STOP if stopping else SECONDS_AT_END
        try:
            async with asyncio.timeout(seconds):
                # A request that is cut off may still arrive, after we have looked for what it makes.
                async with self._turn:
                    await self._stop()
                last_turn = self._last_turn(time.time() + seconds)
                await (last_turn if stopping else self._run.gate.unless_stopped(last_turn))
            why = self.fault and self.fault.cause
        except (TimeoutError, Stopped):
            why = self.fault.cause if self.fault else "There was no time left to wait for it."
        return f"The code host is not up to date. {why} The next run catches up." if why else ""

    async def _last_turn(self, end: float) -> None:
        await self.do_all()
        for pause in PAUSES_AT_END:
            if not isinstance(self.fault, hosts.UnavailableError):
                return
            again = self.fault.retry_at or time.time() + pause
            if again >= end:
                return
            await asyncio.sleep(again - time.time())
            await self.do_all()


def _is_refusal(fault: ForgeError | None) -> bool:
    return isinstance(fault, hosts.HostError) and not isinstance(fault, hosts.UnavailableError)
