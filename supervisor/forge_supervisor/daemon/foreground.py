"""`run`: work until done or stuck, then exit."""

from collections.abc import Sequence

from forge_supervisor import events
from forge_supervisor.daemon.lifetime import supervising
from forge_supervisor.errors import ForgeError
from forge_supervisor.loop import recovery
from forge_supervisor.loop.interruptions import Stopped
from forge_supervisor.loop.opening import Request
from forge_supervisor.loop.scheduler import Cause, Result, Scheduler
from forge_supervisor.text import plural


async def run_plan(request: Request, listeners: Sequence[events.Emit] = (), *, quiet: bool = False) -> Result:
    async with supervising(request, quiet=quiet) as lifetime:
        run = lifetime.run
        for listener in listeners:
            run.bus.listen(listener)
        scheduler = Scheduler(run)
        try:
            await recovery.recover(run)
            result = await scheduler.work_through()
        except Stopped:
            result = Result(
                lifetime.stop_code, Cause.STOPPED, "Stopped. Unfinished work is saved; run again to carry on."
            )
        except ForgeError as error:
            run.emit(events.RunEnded(exit_code=error.exit_code, message=str(error)))
            raise
        run.emit(events.RunEnded(exit_code=result.exit_code, message=result.message))
        return Result(
            result.exit_code,
            result.cause,
            run.host.redact(f"{plural(scheduler.done, 'task')} done. {result.message}"),
        )
