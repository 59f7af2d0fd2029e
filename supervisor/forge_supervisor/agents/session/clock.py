"""A session's deadlines, on the monotonic clock."""

import asyncio
import contextlib
import math
import time
from typing import Literal

from forge_supervisor.config import Timeouts

Expiry = Literal["session", "idle", "grace"]


class Clock:
    def __init__(self, timeouts: Timeouts) -> None:
        self.tools_running: set[str] = set()
        self._timeouts = timeouts
        self._started = self._active = time.monotonic()
        self._grace_ends = math.inf
        self._changed = asyncio.Event()

    def touch(self) -> None:
        self._active = max(self._active, time.monotonic())

    def excuse(self, seconds: float) -> None:
        """The agent said that it will be silent for this long."""
        self._active = time.monotonic() + seconds

    def start_grace(self) -> None:
        """The agent has had its last word, and should now exit."""
        self._grace_ends = min(self._grace_ends, time.monotonic() + self._timeouts.stop)
        self._changed.set()

    def cancel_grace(self) -> None:
        self._grace_ends = math.inf

    async def expiry(self) -> Expiry:
        """Wait until a deadline passes, and say which."""
        while True:
            now = time.monotonic()
            quiet_since = now if self.tools_running or self._grace_ends < math.inf else self._active
            deadlines: list[tuple[float, Expiry]] = [
                (self._grace_ends, "grace"),
                (self._started + self._timeouts.session, "session"),
                (quiet_since + self._timeouts.idle, "idle"),
            ]
            deadline, which = min(deadlines)
            if deadline <= now:
                return which
            self._changed.clear()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(deadline - now):
                    await self._changed.wait()
