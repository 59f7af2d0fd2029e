"""When a session may start: not while stopping, paused, or waiting for a provider."""

import asyncio
import contextlib
import random
import time
from collections.abc import Coroutine, Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar

from forge_supervisor import events
from forge_supervisor.agents.faults import Fault
from forge_supervisor.config.model import Backoff
from forge_supervisor.loop.interruptions import Stopped
from forge_supervisor.store import Ledger

T = TypeVar("T")

NAP = 5.0
"""Wake times are by the wall clock. Sleeping in naps notices a laptop that slept through one."""
RESET_MARGIN = 1.0
LONGEST_WAIT = 35 * 86400


def iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="seconds")


class Gate:
    def __init__(self, ledger: Ledger, emit: events.Emit) -> None:
        self.stopping = asyncio.Event()
        self._ledger = ledger
        self._emit = emit
        self._nudged = asyncio.Event()

    def nudge(self) -> None:
        """Something that a waiter depends on has changed."""
        self._nudged.set()
        self._nudged = asyncio.Event()

    def stop(self) -> None:
        self.stopping.set()
        self.nudge()

    async def nap(self, seconds: float | None) -> None:
        """Until a nudge, or for at most `seconds`."""
        self.check()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._nudged.wait()
        self.check()

    def check(self) -> None:
        if self.stopping.is_set():
            raise Stopped

    def back_off(self, agent: str, fault: Fault, backoff: Backoff) -> None:
        """Hold an agent until its limit ends, or else for longer with each fault in a row."""
        now = time.time()
        streak = self._ledger.fact(f"faults:{agent}", 0)
        self._ledger.set_fact(f"faults:{agent}", streak + 1)
        if fault.until is not None and now < fault.until < now + LONGEST_WAIT:
            until = fault.until + RESET_MARGIN
        else:
            until = now + min(backoff.max, backoff.first * 2 ** min(streak, 30) * random.uniform(1, 1.25))
        self._ledger.add_wait(agent, fault.kind, fault.message, until)

    def provider_answered(self, agent: str) -> None:
        if self._ledger.fact(f"faults:{agent}"):
            self._ledger.set_fact(f"faults:{agent}", 0)

    async def admit(self, agents: Sequence[str], task: str | None = None) -> str:
        """Wait until one of `agents` may start a session, and return the first that may."""
        announced, began = None, time.monotonic()
        try:
            while True:
                self.check()
                waits = {row["agent"]: row for row in self._ledger.waits()}
                if free := [agent for agent in agents if agent not in waits]:
                    return free[0]
                wait = min((waits[agent] for agent in agents), key=lambda row: float(row["until"]))
                left = wait["until"] - time.time()
                if announced != wait["reason"]:
                    announced = wait["reason"]
                    self._emit(
                        events.Waiting(
                            task=task,
                            reason=announced,
                            detail=wait["detail"],
                            until=iso(wait["until"]),
                            seconds=round(left, 1),
                        )
                    )
                await self.nap(min(NAP, left))
        finally:
            if announced:
                self._emit(
                    events.WaitEnded(task=task, reason=announced, seconds=round(time.monotonic() - began, 1))
                )

    async def unless_stopped(self, work: Coroutine[Any, Any, T]) -> T:
        """Run `work`, but on a stop cancel it, let it end its processes, and raise Stopped."""
        job, stop = asyncio.create_task(work), asyncio.create_task(self.stopping.wait())
        try:
            await asyncio.wait({job, stop}, return_when=asyncio.FIRST_COMPLETED)
        finally:
            stop.cancel()
            job.cancel()
            await asyncio.wait({job})
        if job.cancelled():
            raise Stopped
        return job.result()
