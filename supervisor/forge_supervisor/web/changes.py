"""The stream that tells a page when to fetch itself again.

An event says only that something differs from the last time that this browser was told. So nothing
is queued for a slow one, and the project is looked at once a second however many there are.
"""

import asyncio
import math
import time
from collections.abc import AsyncIterator

from sse_starlette import EventSourceResponse
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from forge_supervisor.api import Supervisor
from forge_supervisor.errors import ForgeError

SECONDS_BETWEEN_LOOKS = 1.0
STUCK_SECONDS = 30
RECONNECT_MILLISECONDS = 2000
_MOMENTARY = ("sessions", "checks", "spend", "waiting")
"""The parts of the status that only the Now page shows."""


class Changes:
    def __init__(self, project: Supervisor) -> None:
        self._project = project
        self._looking = asyncio.Lock()
        self._looked = -math.inf
        self._versions: dict[str, int] = {}
        self._actions = 0

    def note_action(self) -> None:
        """Not every action shows in the status, and other tabs should follow them all."""
        self._actions += 1

    async def stream(self, _: Request) -> Response:
        return EventSourceResponse(self._events(), send_timeout=STUCK_SECONDS)

    async def _events(self) -> AsyncIterator[dict[str, object]]:
        told: dict[str, int] = {}
        while True:
            versions = await self._latest()
            for name, version in versions.items():
                if told.get(name) != version:
                    yield {"event": name, "data": version, "retry": RECONNECT_MILLISECONDS}
            told = versions
            await asyncio.sleep(SECONDS_BETWEEN_LOOKS)

    async def _latest(self) -> dict[str, int]:
        async with self._looking:
            if time.monotonic() - self._looked >= SECONDS_BETWEEN_LOOKS:
                self._versions = await run_in_threadpool(self._look)
                self._looked = time.monotonic()
        return self._versions

    def _look(self) -> dict[str, int]:
        try:
            now: dict[str, object] = dict(self._project.status())
        except (ForgeError, OSError) as error:
            now = {"problem": str(error)}
        now["actions"] = self._actions
        lasting = {key: value for key, value in now.items() if key not in _MOMENTARY}
        return {"now": hash(repr(now)), "tasks": hash(repr(lasting))}
