"""When a session may start: not while stopping, paused, held by a condition, or waiting for a provider."""

import asyncio
import contextlib
import random
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from forge_supervisor import events
from forge_supervisor.agents.faults import Fault
from forge_supervisor.config.model import Backoff
from forge_supervisor.loop.interruptions import Stopped
from forge_supervisor.racing import race
from forge_supervisor.store import Ledger
from forge_supervisor.text import iso

T = TypeVar("T")

NAP = 5.0
"""Wake times are by the wall clock. Sleeping in naps notices a laptop that slept through one."""
RESET_MARGIN = 1.0
LONGEST_WAIT = 35 * 86400


@dataclass(frozen=True)
class Hold:
    reason: str
    detail: str
    until: float | None = None
    needs_person: bool = False


Condition = Callable[[], Awaitable[Hold | None]]


def delay(streak: int, backoff: Backoff) -> float:
    return float(min(backoff.max, backoff.first * 2 ** min(streak, 30) * random.uniform(1, 1.25)))


def end_of_wait(reset: float | None, streak: int, backoff: Backoff) -> float:
    """When a limit is said to `reset`, if that can be believed."""
    now = time.time()
    if reset is not None and now < reset < now + LONGEST_WAIT:
        return reset + RESET_MARGIN
    return now + delay(streak, backoff)


class Gate:
    def __init__(self, ledger: Ledger, emit: events.Emit) -> None:
        self.stopping = asyncio.Event()
        self.nudged = asyncio.Event()
        """Set, and replaced, whenever something changes that a waiter may depend on."""
        self.conditions: list[Condition] = []
        self.holds: list[Hold] = []
        """What is being waited for now."""
        self._drain_began = asyncio.Event()
        self._ledger = ledger
        self._emit = emit

    def nudge(self) -> None:
        self.nudged.set()
        self.nudged = asyncio.Event()

    def stop(self) -> None:
        self.stopping.set()
        self.nudge()

    def check(self) -> None:
        if self.closed:
            raise Stopped

    @property
    def closed(self) -> bool:
        return self.stopping.is_set() or self._drain_began.is_set()

    @contextlib.contextmanager
    def draining(self) -> Iterator[None]:
        """To the jobs this is a stop, though the supervisor may go on afterwards."""
        self._drain_began.set()
        try:
            yield
        finally:
            self._drain_began.clear()

    async def sleep(self, nudged: asyncio.Event, until: float | None) -> None:
        """The caller takes `nudged` before it looks at what it waits for, so that no nudge is missed."""
        self.check()
        while not nudged.is_set() and (left := NAP if until is None else until - time.time()) > 0:
            # A drain is no nudge: that would wake a daemon from the very fault that caused it.
            wakers = [asyncio.create_task(event.wait()) for event in (nudged, self._drain_began)]
            try:
                await asyncio.wait(wakers, timeout=min(NAP, left), return_when=asyncio.FIRST_COMPLETED)
            finally:
                for waker in wakers:
                    waker.cancel()
            self.check()

    @contextlib.contextmanager
    def holding(self, hold: Hold, task: str | None = None) -> Iterator[None]:
        """Announces a wait and its end, unless another job is in the same wait already."""
        began, first = time.monotonic(), hold not in self.holds
        self.holds.append(hold)
        if first:
            self._emit(
                events.Waiting(
                    task=task,
                    reason=hold.reason,
                    detail=hold.detail,
                    until=iso(hold.until) if hold.until else None,
                    seconds=hold.until and round(hold.until - time.time(), 1),
                    needs_person=hold.needs_person,
                )
            )
        try:
            yield
        finally:
            self.holds.remove(hold)
            if first:
                self._emit(
                    events.WaitEnded(
                        task=task, reason=hold.reason, seconds=round(time.monotonic() - began, 1)
                    )
                )

    def back_off(self, agent: str, fault: Fault, backoff: Backoff) -> None:
        """Hold an agent until its limit ends, or else for longer with each fault in a row."""
        streak = self._ledger.fact(f"faults:{agent}", 0)
        self._ledger.set_fact(f"faults:{agent}", streak + 1)
        self._ledger.add_wait(agent, fault.kind, fault.message, end_of_wait(fault.until, streak, backoff))

    def provider_answered(self, agent: str) -> None:
        if self._ledger.fact(f"faults:{agent}"):
            self._ledger.set_fact(f"faults:{agent}", 0)

    def free(self, agents: Sequence[str]) -> list[str]:
        limited = {row["agent"] for row in self._ledger.waits()}
        return [agent for agent in agents if agent not in limited]

    async def hold(self, agents: Sequence[str] = ()) -> Hold | None:
        """What stands in the way of a session on one of `agents`."""
        if self._ledger.fact("paused"):
            return Hold("paused", "`forge-supervisor resume` carries on.")
        for condition in self.conditions:
            if hold := await condition():
                return hold
        waits = {
            row["agent"]: Hold(row["reason"], row["detail"], row["until"]) for row in self._ledger.waits()
        }
        if agents and waits.keys() >= set(agents):
            return min((waits[agent] for agent in agents), key=lambda wait: wait.until or 0)
        return None

    async def admit(self, agents: Sequence[str] = (), task: str | None = None) -> bool:
        """Wait until nothing stands in the way. True if that took any waiting."""
        self.check()
        nudged, hold = self.nudged, await self.hold(agents)
        waited = hold is not None
        while current := hold:
            with self.holding(current, task):
                while hold == current:
                    soon = time.time() + NAP
                    await self.sleep(nudged, min(soon, current.until or soon))
                    nudged, hold = self.nudged, await self.hold(agents)
        return waited

    async def unless_stopped(self, work: Coroutine[Any, Any, T]) -> T:
        """Run `work`, but on a stop cancel it, let it end its processes, and raise Stopped."""
        job = await race(work, self.stopping.wait())
        if job.cancelled():
            raise Stopped
        return job.result()
