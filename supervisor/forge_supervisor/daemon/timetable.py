"""Starting work on a cron line, and keeping it inside the working windows."""

import asyncio
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, tzinfo

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.base import BaseTrigger

from forge_supervisor import events
from forge_supervisor.agents.runner import Order
from forge_supervisor.daemon import times
from forge_supervisor.loop.gate import Hold
from forge_supervisor.loop.run import Run

CLOSED = "The working window has closed."


class _Trigger(BaseTrigger):  # type: ignore[misc]
    def __init__(self, following: Callable[[datetime], datetime | None]) -> None:
        self._following = following

    def get_next_fire_time(self, previous: datetime | None, now: datetime) -> datetime | None:
        return self._following(previous or now)


class Timetable:
    def __init__(self, run: Run) -> None:
        self._run = run
        # With the default grace of 1 s, a firing that a busy or sleeping machine missed would be dropped.
        self._scheduler = AsyncIOScheduler(
            timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True}
        )

    @property
    def _zone(self) -> tzinfo:
        return times.zone_named(self._run.settings.schedule.timezone)

    def plan_jobs(self) -> None:
        schedule = self._run.settings.schedule
        self._scheduler.remove_all_jobs()
        if schedule.cron:
            self._scheduler.add_job(
                self._fire, _Trigger(lambda at: times.next_start(schedule.cron, self._zone, at))
            )
        if schedule.windows:
            self._scheduler.add_job(
                self._edge, _Trigger(lambda at: times.next_edge(schedule.windows, self._zone, at))
            )
            self._scheduler.add_job(self._edge)

    async def keep(self) -> None:
        self._scheduler.start()
        self.plan_jobs()
        try:
            while True:
                # Its timer does not run while a laptop sleeps.
                await asyncio.sleep(30)
                self._scheduler.wakeup()
        finally:
            self._scheduler.shutdown(wait=False)

    def set_due(self, due: bool) -> None:
        """Whether a cron line has fired whose work is not finished. It survives a restart."""
        self._run.ledger.set_fact("cron_due", due)

    async def _fire(self) -> None:
        self.set_due(True)
        self._run.gate.nudge()

    def _open(self) -> bool:
        windows = self._run.settings.schedule.windows
        return not windows or times.is_open(windows, self._zone, datetime.now(UTC))

    async def _edge(self) -> None:
        run = self._run
        run.gate.nudge()
        if not self._open() and run.live:
            run.bus.emit(events.Notice(message=f"{CLOSED} Sessions are told to wrap up."))
            run.live.order(Order.WRAP_UP, CLOSED)
            deadline = datetime.now(UTC) + timedelta(seconds=run.settings.schedule.grace)
            self._scheduler.add_job(self._out_of_grace, "date", run_date=deadline)

    async def _out_of_grace(self) -> None:
        if not self._open():
            self._run.live.order(Order.STOP, CLOSED)

    async def out_of_hours(self) -> Hold | None:
        """A condition for the gate."""
        schedule, now = self._run.settings.schedule, datetime.now(UTC)
        if schedule.cron and not self._run.ledger.fact("cron_due"):
            until = times.next_start(schedule.cron, self._zone, now)
            detail = "Work starts at the next cron time."
        elif not self._open():
            until = times.next_edge(schedule.windows, self._zone, now)
            detail = "It is outside the working windows."
        else:
            return None
        return Hold("schedule", detail, until.timestamp() if until else None)
