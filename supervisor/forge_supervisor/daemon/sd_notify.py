"""Telling systemd that we are ready, what we are doing, and that the event loop still turns."""

import asyncio
import contextlib
import os
import socket

from forge_supervisor import events
from forge_supervisor.text import Redactor, one_line


def tell(message: str) -> None:
    address = os.environ.get("NOTIFY_SOCKET")
    if not address:
        return
    if address.startswith("@"):
        address = "\0" + address[1:]
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link, contextlib.suppress(OSError):
        link.setblocking(False)
        link.sendto(message.encode(), address)


def status_listener(redact: Redactor) -> events.Emit:
    def listener(event: events.Event) -> None:
        match event:
            case events.SessionStarted():
                text = f"Working on task {event.task}, session {event.session}"
            case events.Waiting():
                text = f"Waiting ({event.reason}): {event.detail}"
            case events.WorkerReady() | events.WorkerOut():
                text = event.message
            case events.Idle():
                text = f"Idle. {event.message}"
            case _:
                return
        tell(f"STATUS={one_line(redact(text))}")

    return listener


async def feed_watchdog() -> None:
    microseconds = os.environ.get("WATCHDOG_USEC", "")
    while microseconds.isdecimal() and int(microseconds):
        tell("WATCHDOG=1")
        await asyncio.sleep(int(microseconds) / 3e6)
