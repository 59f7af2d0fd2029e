"""`serve`: the loop as a daemon. Where `run` would exit, it waits."""

import asyncio
import contextlib
import time
from datetime import datetime, timedelta

from forge_supervisor import events
from forge_supervisor.commands import steering
from forge_supervisor.commands.issues.holding import Holding
from forge_supervisor.daemon import sd_notify
from forge_supervisor.daemon.lifetime import Lifetime, supervising
from forge_supervisor.daemon.metrics import serving_metrics
from forge_supervisor.daemon.pinning import DETACHED, Pinning
from forge_supervisor.daemon.timetable import Timetable
from forge_supervisor.daemon.watcher import Watcher
from forge_supervisor.errors import AgentUnusableError, ConfigError, Exit, ForgeError, NoMatchError, PlanError
from forge_supervisor.loop import recovery
from forge_supervisor.loop.gate import Hold, delay
from forge_supervisor.loop.interruptions import Stopped
from forge_supervisor.loop.request import Request
from forge_supervisor.loop.scheduler import Cause, Result, Scheduler

_REASONS: dict[type[ForgeError], str] = {
    AgentUnusableError: "agent",
    PlanError: "plan",
    ConfigError: "config",
}


async def serve(request: Request, branch: str | None, billing: str | None) -> None:
    """`branch` and `billing` are what `service install` recorded. Without them, those at start hold."""
    async with supervising(request, waits=True) as lifetime, contextlib.AsyncExitStack() as stack:
        run = lifetime.run
        if run.settings.metrics:
            stack.enter_context(serving_metrics(run.settings.metrics, run.bus))
        watcher, timetable = Watcher(run), Timetable(run)
        pinning = Pinning(run, branch or (await run.repo.head()).branch or DETACHED, billing)
        run.gate.conditions += [pinning.unpinned, timetable.out_of_hours, watcher.unsettled]
        run.bus.listen(pinning)
        run.bus.listen(sd_notify.status_listener(run.host.redact))
        lifetime.on_reload.append(timetable.plan_jobs)
        lifetime.on_resume += [pinning.accept_billing, lambda: timetable.set_due(True)]
        async with asyncio.TaskGroup() as group:
            chores = [
                group.create_task(chore)
                for chore in (watcher.watch(), timetable.keep(), sd_notify.feed_watchdog())
            ]
            sd_notify.tell("READY=1")
            with contextlib.suppress(Stopped):
                await _work_for_ever(lifetime, timetable)
            sd_notify.tell("STOPPING=1")
            for line in await lifetime.hosting.finish():
                run.bus.emit(events.Notice(message=line))
            for chore in chores:
                chore.cancel()


async def _work_for_ever(lifetime: Lifetime, timetable: Timetable) -> None:
    run, gate = lifetime.run, lifetime.run.gate
    scheduler, failures = Scheduler(run), 0
    lifetime.on_reload.append(scheduler.verify_again)
    while True:
        nudged = gate.nudged
        try:
            await gate.admit()
            nudged = gate.nudged
            await recovery.recover(run)
            if run.settings.host.label and (await Holding.read(run)).is_empty:
                raise NoMatchError(f"There is no task yet. Label an issue {run.settings.host.label}.")
            result = await scheduler.work_through()
            timetable.set_due(False)
        except NoMatchError as error:
            result = Result(Exit.OK, Cause.DONE, error.cause)
        except ForgeError as error:
            # Trying a bad setting again can cost a model call, and only a reload or an edit can mend it.
            until = None
            if not isinstance(error, ConfigError):
                until = time.time() + delay(failures, run.settings.backoff)
            failures += 1
            reason = _REASONS.get(type(error), "project")
            with gate.holding(Hold(reason, str(error), until, needs_person=True)):
                await gate.sleep(nudged, until)
            continue
        failures = 0
        if result.cause is Cause.MAX_TASKS:
            return
        if result.cause is Cause.BREAKER:
            steering.set_paused(run.ledger, True)
            continue
        if result.cause is Cause.DONE:
            run.bus.emit(events.Idle(message=result.message))
            await gate.sleep(nudged, None)
            continue
        until = None
        if result.cause is Cause.BUDGET and run.settings.budgets.daily_cost:
            until = _midnight()
        with gate.holding(Hold(result.cause, result.message, until)):
            await gate.sleep(nudged, until)


def _midnight() -> float:
    tomorrow = datetime.now().astimezone().date() + timedelta(days=1)
    return time.mktime(tomorrow.timetuple())
