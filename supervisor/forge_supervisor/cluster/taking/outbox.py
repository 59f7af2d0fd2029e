"""An order's events on their way to the supervisor. While the server is away they wait here, in order."""

import asyncio
import contextlib

from forge_supervisor import events
from forge_supervisor.cluster.messages import News, encoded
from forge_supervisor.cluster.server import Server
from forge_supervisor.text import Redactor

MOST_AT_ONCE = 50
CHATTER_SECONDS, SLOWER_BY = 0.25, 0.002
"""Temporal takes 10,000 signals a workflow, so what only the live view needs is sent ever less often."""


class Outbox:
    def __init__(self, server: Server, order: str, worker: str, redact: Redactor) -> None:
        self._server = server
        self._order = order
        self._worker = worker
        self._redact = redact
        self._waiting: list[events.Event] = []
        self._any = asyncio.Event()
        self._pressing = asyncio.Event()
        self._closed = False

    def put(self, event: events.Event) -> None:
        if isinstance(event, events.CheckOutput):
            self._waiting = [each for each in self._waiting if not isinstance(each, events.CheckOutput)]
        self._waiting.append(event)
        self._any.set()
        if event.logged:
            self._pressing.set()

    def close(self) -> None:
        self._closed = True
        self._any.set()
        self._pressing.set()

    async def send_all(self) -> None:
        """Returns when it is closed and empty."""
        number = 0
        while True:
            batch, self._waiting = self._waiting[:MOST_AT_ONCE], self._waiting[MOST_AT_ONCE:]
            self._any.clear()
            self._pressing.clear()
            number += 1
            news = News(number, self._worker, [encoded(event, self._redact) for event in batch])
            await self._server.send(self._order, news)
            if not (self._waiting or self._closed):
                await self._any.wait()
            if not self._closed and not any(event.logged for event in self._waiting):
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._pressing.wait(), CHATTER_SECONDS + SLOWER_BY * number)
            if self._closed and not self._waiting:
                return
