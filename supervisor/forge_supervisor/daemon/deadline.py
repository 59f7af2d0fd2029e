"""`max_time` and `until`: ending a run on time, with a wrap-up and a checkpoint."""

import asyncio
import time
from datetime import UTC, datetime

from forge_supervisor import events
from forge_supervisor.agents.runner import Order
from forge_supervisor.config import Settings
from forge_supervisor.daemon import times
from forge_supervisor.loop.gate import Hold
from forge_supervisor.loop.run import Run
from forge_supervisor.task import Stage

OUT_OF_TIME = "The run's time is up."
LEAST_GRACE = 10.0
NAP = 0.5
"""The deadline is by the wall clock. Sleeping in naps notices a laptop that slept through it."""


def end_of_run(settings: Settings, began: float) -> float | None:
    ends = []
    if settings.max_time:
        ends.append(began + settings.max_time)
    if settings.until:
        zone = times.zone_named(settings.schedule.timezone)
        hour, minute = settings.until.split(":")
        moment = times.next_start([f"{minute} {hour} * * *"], zone, datetime.fromtimestamp(began, UTC))
        ends += [moment.timestamp()] if moment else []
    return min(ends, default=None)


class Deadline:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._began = time.time()
        self.end = end_of_run(run.settings, self._began)
        self.passed = False

    async def no_time_left(self) -> Hold | None:
        """A condition for the gate."""
        return Hold("time", OUT_OF_TIME) if self.end and time.time() >= self.end else None

    async def keep(self) -> None:
        run, end = self._run, self.end
        if end is None:
            return
        while time.time() < end:
            await asyncio.sleep(min(NAP, end - time.time()))
        self.passed = not run.gate.stopping.is_set()
        run.bus.emit(events.Notice(message=f"{OUT_OF_TIME} Sessions are told to wrap up."))
        run.live.order(Order.WRAP_UP, OUT_OF_TIME)
        for job in run.jobs:
            # A program whose tools we cannot see cannot be told either.
            if job.chain.stage is Stage.WORKING and not job.chain.history.sees_tools:
                run.live.order(Order.STOP, OUT_OF_TIME, task=job.chain.task.id)
        run.gate.nudge()
        # A short run is not held up for longer than it ran.
        grace = min(run.settings.schedule.grace, max(LEAST_GRACE, (end - self._began) / 10))
        given_until = time.monotonic() + grace
        # Each job that waits has a hold of its own, and so has a scheduler with no job.
        while max(1, len(run.jobs)) > len(run.gate.holds) and time.monotonic() < given_until:
            await asyncio.sleep(NAP / 5)
        run.stop()
