"""The commands that reach a running supervisor over its socket."""

import os
from collections.abc import Callable
from typing import Any

from forge_supervisor import events
from forge_supervisor.agents.runner import Order
from forge_supervisor.errors import ForgeError
from forge_supervisor.guard.pivots import Strategy
from forge_supervisor.loop import by_hand, steering
from forge_supervisor.loop.run import Run
from forge_supervisor.text import iso

Json = dict[str, Any]


class Commands:
    def __init__(self, run: Run, reload: Callable[[], None]) -> None:
        self.on_resume: list[Callable[[], None]] = []
        self._run = run
        self._reload_settings = reload

    async def handle(self, request: Json) -> Json:
        command = getattr(self, f"_do_{request['command']}", None)
        if command is None:
            raise ForgeError(f"The running supervisor does not know `{request['command']}`.", "Restart it.")
        return dict(self._run.host.redact.scrub(await command(request)))

    async def _do_status(self, _: Json) -> Json:
        run = self._run
        hold = next(iter(run.gate.holds), None)
        return {
            "waiting": hold
            and {"reason": hold.reason, "detail": hold.detail, "until": hold.until and iso(hold.until)},
            "doing": {str(number): live.doing for number, live in run.live.items()},
            "epic": run.epic,
        }

    async def _do_pause(self, _: Json) -> Json:
        message = steering.pause(self._run.ledger)
        self._run.gate.nudge()
        return {"message": message}

    async def _do_resume(self, _: Json) -> Json:
        message = steering.resume(self._run.ledger)
        for callback in self.on_resume:
            callback()
        self._run.gate.nudge()
        return {"message": message}

    async def _do_reload(self, _: Json) -> Json:
        self._reload_settings()
        return {"message": "Reloaded the settings and the prompts."}

    async def _do_stop(self, _: Json) -> Json:
        self._run.bus.emit(events.Notice(message="Told to stop."))
        self._run.stop()
        return {"pid": os.getpid(), "seconds": self._run.settings.timeouts.stop}

    async def _do_retry(self, request: Json) -> Json:
        run = self._run
        message = steering.retry(run.ledger, run.plan.key, await run.plan.read(), request["task"])
        run.gate.nudge()
        return {"message": message}

    async def _do_skip(self, request: Json) -> Json:
        run = self._run
        message = steering.skip(run.ledger, run.plan.key, await run.plan.read(), request["task"])
        run.live.order(Order.STOP, "The task was skipped.", task=request["task"])
        run.gate.nudge()
        return {"message": message}

    async def _do_checkpoint(self, request: Json) -> Json:
        return {"id": await by_hand.create_checkpoint(self._run, request["note"])}

    async def _do_split(self, request: Json) -> Json:
        steps = await by_hand.split(self._run, request["task"])
        self._run.gate.nudge()
        return {"steps": steps}

    async def _do_pivot(self, request: Json) -> Json:
        chosen = {
            number: live for number, live in self._run.live.items() if request["task"] in (None, live.task)
        }
        if not chosen:
            raise ForgeError("No such session is running.", "`forge-supervisor status` shows those that are.")
        sessions = []
        for number, live in chosen.items():
            outlook = live.outlook or events.Outlook(tokens=0, share=0, signs=[], strategy=Strategy.CONTINUE)
            sessions.append(outlook.fields() | {"task": live.task, "session": number})
            if request["strategy"]:
                live.control.send(Strategy(request["strategy"]), "A person asked for this pivot.")
        return {"sessions": sessions, "made": request["strategy"]}
