"""The commands about the supervisor and its sessions."""

import os

from forge_supervisor import events
from forge_supervisor.commands import requests
from forge_supervisor.commands.requests import Message
from forge_supervisor.errors import ForgeError
from forge_supervisor.guard.pivots import Strategy
from forge_supervisor.loop.run import Run
from forge_supervisor.store import Ledger
from forge_supervisor.text import iso


def set_paused(ledger: Ledger, paused: bool) -> Message:
    ledger.set_fact("paused", paused)
    if paused:
        return {"message": "Paused. A running session finishes, and no other starts until `resume`."}
    ledger.cut_waits()
    return {"message": "Resumed."}


async def pause(run: Run, _: requests.Pause) -> Message:
    run.gate.nudge()
    return set_paused(run.ledger, True)


async def resume(run: Run, _: requests.Resume) -> Message:
    run.gate.nudge()
    return set_paused(run.ledger, False)


async def stop(run: Run, _: requests.Stop) -> requests.Stopping:
    run.bus.emit(events.Notice(message="Told to stop."))
    run.stop()
    return {"pid": os.getpid(), "seconds": run.settings.timeouts.stop}


async def status(run: Run, _: requests.Status) -> requests.Activity:
    waiting = None
    if run.gate.holds:
        hold = run.gate.holds[0]
        waiting = {"reason": hold.reason, "detail": hold.detail, "until": hold.until and iso(hold.until)}
    doing = {str(number): live.doing for number, live in run.live.items()}
    return {"waiting": waiting, "doing": doing, "epic": run.epic}


async def pivot(run: Run, command: requests.Pivot) -> requests.Outlooks:
    chosen = {number: live for number, live in run.live.items() if command.task in (None, live.task)}
    if not chosen:
        raise ForgeError("No such session is running.", "`forge-supervisor status` shows those that are.")
    sessions = []
    for number, live in chosen.items():
        outlook = live.outlook or events.Outlook(tokens=0, share=0, signs=[], strategy=Strategy.CONTINUE)
        sessions.append(outlook.fields() | {"task": live.task, "session": number})
        if command.strategy:
            live.control.send(Strategy(command.strategy), "A person asked for this pivot.")
    return {"sessions": sessions, "made": command.strategy}
