"""`worker`: a process that carries out a supervisor's orders, from its start to its exit."""

import asyncio
import contextlib
import math
import os
import signal
import socket
import time
from pathlib import Path

from forge_supervisor import events
from forge_supervisor.agents.runner import Host
from forge_supervisor.cluster.remote import REFS, RemoteError, address_of, queue_for
from forge_supervisor.cluster.server import Server
from forge_supervisor.cluster.taking.attendance import Attendance
from forge_supervisor.cluster.taking.shift import Shift
from forge_supervisor.cluster.taking.site import Site, free_folder
from forge_supervisor.config import Settings
from forge_supervisor.contain import containment_for
from forge_supervisor.context.tokens import Counter
from forge_supervisor.daemon import sd_notify
from forge_supervisor.errors import Exit
from forge_supervisor.logs import Log
from forge_supervisor.loop.opening import secrets_of
from forge_supervisor.process import Reaper
from forge_supervisor.project import own_environment
from forge_supervisor.racing import race
from forge_supervisor.store import StateFolder
from forge_supervisor.text import Redactor, one_line

TIME_TO_HAND_BACK = 15
TIME_TO_SIGN_OFF = 3
LOOK_SECONDS = 2


async def work(folder: Path, settings: Settings, name: str | None) -> None:
    """`folder` is where the worker was started. It need not be a repository."""
    address, environment = address_of(settings.cluster, folder), own_environment()
    async with contextlib.AsyncExitStack() as stack:
        project, number = stack.enter_context(free_folder(address))
        name = one_line(name or socket.gethostname() + (f"-{number}" if number > 1 else ""), 60)
        server = Server(settings.cluster, folder, name)
        reaper = Reaper(str(project.state), settings.timeouts.kill_after)
        stack.push_async_callback(reaper.close)
        redact, bus = Redactor(*secrets_of(settings), {"REMOTE": address}), events.Bus()
        log = Log(StateFolder(project.state).log, settings.log_format, redact)
        bus.listen(stack.enter_context(contextlib.closing(log)))
        bus.listen(sd_notify.status_listener(redact))
        host = Host(reaper, await asyncio.to_thread(Counter.best, environment), redact, environment)
        site = Site(project, address, host, settings, folder)
        await site.open()
        stack.push_async_callback(site.close)
        containment_for(settings, project, environment)
        try:
            await site.remote.tips(f"{REFS}/*")
        except RemoteError as error:
            # A service manager tries again after this exit code, as it should when the network is not up yet.
            error.exit_code = Exit.TASKS_LEFT
            raise
        attendance = Attendance(name, settings.backoff, redact, bus.emit)
        shift, queue = Shift(server, site, attendance, bus.emit), queue_for(settings.cluster, address)
        for chore in (sd_notify.feed_watchdog(), _report_outages(server, queue, bus)):
            stack.callback(asyncio.create_task(chore).cancel)
        impatient = _listen_for_signals(shift, attendance.leaving, bus)
        sd_notify.tell("READY=1")
        if (verified := await race(server.verify(queue), attendance.leaving.wait())).cancelled():
            return None
        verified.result()
        working = asyncio.create_task(shift.work(queue, settings.jobs))
        await race(asyncio.wait([working]), _until_overdue(shift, attendance.leaving, impatient))
        if working.done():
            return working.result()
        if unfinished := shift.busy:
            bus.caution(
                "Exiting with work that could not be handed back. It goes on from its last checkpoint."
            )
    # The library cannot stop while its server is away. The keepers end whatever still runs.
    os._exit(Exit.TASKS_LEFT if unfinished else Exit.OK)


async def _until_overdue(shift: Shift, leaving: asyncio.Event, impatient: asyncio.Event) -> None:
    await leaving.wait()
    deadline = math.inf
    while shift.busy and time.monotonic() < deadline:
        if impatient.is_set():
            deadline = min(deadline, time.monotonic() + TIME_TO_HAND_BACK)
        await asyncio.sleep(LOOK_SECONDS / 10)
    await asyncio.sleep(TIME_TO_SIGN_OFF)


def _listen_for_signals(shift: Shift, leaving: asyncio.Event, bus: events.Bus) -> asyncio.Event:
    """Returns what is set when the work in hand is to be handed back, and not finished."""
    impatient = asyncio.Event()

    def stop(number: signal.Signals) -> None:
        sd_notify.tell("STOPPING=1")
        message = "Finishing the orders in hand. A second signal hands them back."
        if number is not signal.SIGTERM or leaving.is_set():
            message = "Handing back the orders in hand."
            impatient.set()
            shift.hand_back()
        if shift.busy:
            bus.emit(events.Notice(message=message))
        leaving.set()

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        # Under `nohup`, a hang-up means nothing.
        if number is not signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN:
            asyncio.get_running_loop().add_signal_handler(number, stop, number)
    return impatient


async def _report_outages(server: Server, queue: str, bus: events.Bus) -> None:
    answered = True
    while True:
        before, answered = answered, await server.answers(queue)
        if before and not answered:
            bus.emit(
                events.Waiting(
                    reason="temporal", detail=server.absence, until=None, seconds=None, needs_person=False
                )
            )
        elif answered and not before:
            bus.emit(events.Notice(message=f"Temporal at {server.address} answers."))
        await asyncio.sleep(LOOK_SECONDS)
