"""A session's deadlines, on a stopwatch that leaves out a sleep of the machine."""

import asyncio
import math
from typing import Literal

from forge_supervisor.config import Timeouts
from forge_supervisor.process import TICK, Stopwatch

Expiry = Literal["session", "idle", "grace"]


class Clock:
    def __init__(self, timeouts: Timeouts) -> None:
        self.tools_running: set[str] = set()
        self._timeouts = timeouts
        self._now = Stopwatch().seconds
        self._active = 0.0
        self._grace_ends = math.inf

    def touch(self) -> None:
        self._active = max(self._active, self._now())

    def excuse(self, seconds: float) -> None:
        """The agent said that it will be silent for this long."""
        self._active = self._now() + seconds

    def start_grace(self) -> None:
        """The agent has had its last word, and should now exit."""
        self._grace_ends = min(self._grace_ends, self._now() + self._timeouts.stop)

    def cancel_grace(self) -> None:
        self._grace_ends = math.inf

    async def expiry(self) -> Expiry:
        """Wait until a deadline passes, and say which."""
        while True:
            now = self._now()
            quiet_since = now if self.tools_running or self._grace_ends < math.inf else self._active
            deadlines: list[tuple[float, Expiry]] = [
                (self._grace_ends, "grace"),
                (self._timeouts.session, "session"),
                (quiet_since + self._timeouts.idle, "idle"),
            ]
            deadline, which = min(deadlines)
            if deadline <= now:
                return which
            await asyncio.sleep(min(deadline - now, TICK))
