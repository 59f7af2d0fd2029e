"""`run`: work until done or stuck, then exit."""

import asyncio
import os
import signal
from collections.abc import Sequence
from dataclasses import dataclass

from forge_supervisor import events
from forge_supervisor.errors import Exit, ForgeError
from forge_supervisor.loop import recovery
from forge_supervisor.loop.interruptions import Stopped
from forge_supervisor.loop.opening import Request, open_run, refuse_bad_input
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.scheduler import Result, Scheduler
from forge_supervisor.store import StateFolder
from forge_supervisor.text import plural


@dataclass
class Signals:
    """The first signal stops the run in good order. A second ends it at once."""

    run: Run
    exit_code: Exit = Exit.TERMINATED

    def install(self) -> None:
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGINT, self._stop, Exit.INTERRUPTED)
        loop.add_signal_handler(signal.SIGTERM, self._stop, Exit.TERMINATED)

    def _stop(self, exit_code: Exit) -> None:
        if not self.run.gate.stopping.is_set():
            self.exit_code = exit_code
            self.run.stop()
        elif exit_code is Exit.INTERRUPTED:
            # This is a crash by choice: the keepers end the trees, and the next start recovers.
            self.run.host.reaper.kill_all()
            os._exit(exit_code)


async def start(run: Run, notes: tuple[str, ...]) -> None:
    run.ledger.db.verify()
    for note in notes:
        run.caution(note)
    await recovery.recover(run)
    run.ledger.set_fact("plan", run.plan.key)


async def run_plan(request: Request, listeners: Sequence[events.Emit] = ()) -> Result:
    loaded = request.load()
    refuse_bad_input(request, loaded.settings)
    with StateFolder(request.project.state).lock():
        async with open_run(request, loaded.settings, loaded.settings.log_format) as run:
            signals, scheduler = Signals(run), Scheduler(run)
            signals.install()
            for listener in listeners:
                run.bus.listen(listener)
            try:
                await start(run, loaded.notes)
                result = await scheduler.work_through()
            except Stopped:
                result = Result(
                    signals.exit_code, "Stopped. Unfinished work is saved; run again to carry on."
                )
            except ForgeError as error:
                run.emit(events.RunEnded(exit_code=error.exit_code, message=str(error)))
                raise
            run.emit(events.RunEnded(exit_code=result.exit_code, message=result.message))
            return Result(
                result.exit_code, run.host.redact(f"{plural(scheduler.done, 'task')} done. {result.message}")
            )
