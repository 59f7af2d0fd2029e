"""Time that passes only while this process runs, so that a sleep of the machine trips no timeout."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Iterator

TICK = 0.1
LONGEST_GAP = 3 * TICK


class Stopwatch:
    """It must be read every TICK. A much longer gap is taken for a sleep, or a SIGSTOP, and is left out.

    No system clock will do: they all run on through a SIGSTOP, and through a pause of a virtual machine.
    """

    def __init__(self) -> None:
        self._read_at = time.monotonic()
        self._seconds = 0.0

    def seconds(self) -> float:
        now = time.monotonic()
        self._seconds += min(now - self._read_at, LONGEST_GAP)
        self._read_at = now
        return self._seconds


@contextlib.contextmanager
def time_limit(seconds: float | None, act: Callable[[], None]) -> Iterator[asyncio.Event]:
    """Calls `act`, and sets the event, if the block lasts that long on a stopwatch."""
    loop, watch, expired = asyncio.get_running_loop(), Stopwatch(), asyncio.Event()

    timer: asyncio.TimerHandle

    def look() -> None:
        nonlocal timer
        if seconds is None:
            return
        if watch.seconds() < seconds:
            timer = loop.call_later(TICK, look)
        else:
            expired.set()
            act()

    timer = loop.call_later(TICK, look)
    try:
        yield expired
    finally:
        timer.cancel()
