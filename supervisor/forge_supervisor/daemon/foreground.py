"""`run`: work until done or stuck, then exit."""

from collections.abc import Sequence
from dataclasses import replace

from forge_supervisor import events
from forge_supervisor.daemon.deadline import OUT_OF_TIME
from forge_supervisor.daemon.lifetime import Lifetime, supervising
from forge_supervisor.daemon.summary import Logging, Summary
from forge_supervisor.errors import Exit, ForgeError
from forge_supervisor.loop import recovery
from forge_supervisor.loop.interruptions import Stopped
from forge_supervisor.loop.request import Request
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.scheduler import Cause, Result, Scheduler
from forge_supervisor.store.ledger import Spend
from forge_supervisor.store.standing import flagged, total_spend


async def run_plan(request: Request, listeners: Sequence[events.Emit], log: Logging) -> Summary:
    async with supervising(request, log) as lifetime:
        run = lifetime.run
        for listener in listeners:
            run.bus.listen(listener)
        scheduler = Scheduler(run)
        before = _spend(run)
        try:
            await recovery.recover(run)
            result = await _work(lifetime, scheduler)
        except Stopped:
            saved = "Unfinished work is saved; run again to carry on."
            result = Result(lifetime.stop_code, Cause.STOPPED, f"Stopped. {saved}")
            if lifetime.deadline.passed:
                result = Result(Exit.TASKS_LEFT, Cause.TIME, f"{OUT_OF_TIME} {saved}")
        except ForgeError as error:
            run.bus.emit(events.RunEnded(exit_code=error.exit_code, message=str(error)))
            raise
        result = replace(result, message="\n".join([result.message, *await lifetime.hosting.finish()]))
        if result.exit_code is Exit.OK and lifetime.hosting.needs_a_person:
            result = replace(result, exit_code=Exit.TASKS_LEFT, cause=Cause.BLOCKED)
        run.bus.emit(events.RunEnded(exit_code=result.exit_code, message=result.message))
        after = _spend(run)
        return Summary(
            exit_code=result.exit_code,
            cause=result.cause,
            message=run.host.redact(result.message),
            done=scheduler.done,
            tokens=after.tokens - before.tokens,
            cost=round(after.cost - before.cost, 4),
            flagged=flagged(run.ledger, run.plans.latest, run.plan_keys),
        )


async def _work(lifetime: Lifetime, scheduler: Scheduler) -> Result:
    """With `--follow`, or a reply to a question, the end of the tasks is not the end of the run."""
    while True:
        result = await scheduler.work_through()
        if result.cause is Cause.BLOCKED and await lifetime.hosting.has_an_answer():
            continue
        if result.cause is not Cause.DONE or not lifetime.run.settings.host.follow:
            return result
        try:
            if not await lifetime.hosting.wait_for_work():
                return result
        except Stopped:
            if lifetime.deadline.passed and not lifetime.hosting.has_new_task:
                return replace(result, message=f"{OUT_OF_TIME} {result.message}")
            raise


def _spend(run: Run) -> Spend:
    """Of every plan, since a run may come to more than it began with."""
    return total_spend(
        run.ledger, [row["plan"] for row in run.ledger.db.run("SELECT DISTINCT plan FROM spend")]
    )
