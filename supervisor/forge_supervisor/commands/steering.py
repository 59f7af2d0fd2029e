"""The commands about the supervisor and its sessions."""

import os
from typing import cast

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
    run.bus.emit(events.PauseChanged(paused=True))
    return set_paused(run.ledger, True)


async def resume(run: Run, _: requests.Resume) -> Message:
    run.gate.nudge()
    run.bus.emit(events.PauseChanged(paused=False))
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
    talk = {str(number): said for number, said in run.happening.sessions.items()}
    checks = [check.copy() for check in run.happening.checks.values()]
    for check in checks:
        check["task"] = check["task"] and run.name_of(check["task"])
    chains = [job.chain for job in run.jobs]
    now: requests.Activity = {
        "waiting": waiting,
        "doing": {number: said["doing"] for number, said in talk.items()},
        "talk": talk,
        "checks": checks,
        "in_hand": [
            {"task": run.name_of(chain.task.id), "title": chain.task.title, "stage": chain.stage}
            for chain in chains
        ],
        "caps": run.settings.budgets.caps,
        "epic": run.epic,
        "has_workers": run.settings.cluster.temporal is not None,
    }
    return cast(requests.Activity, run.host.redact.scrub(now))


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
