"""The way out and back for a supervisor's orders, and the tidying of what they leave on the server and the remote."""

import asyncio
import contextlib
import secrets
from collections.abc import Awaitable, Callable, Iterator
from typing import TypeVar

from forge_supervisor import git
from forge_supervisor.cluster.messages import Absence, Ticket
from forge_supervisor.cluster.remote import REFS, Remote, RemoteError, patiently
from forge_supervisor.cluster.sending.trip import Trip
from forge_supervisor.cluster.server import Server
from forge_supervisor.store import Ledger
from forge_supervisor.version import __version__
from forge_supervisor.work.sent import Sent, SentOrders

T = TypeVar("T")


class Post:
    def __init__(self, ledger: Ledger, server: Server, remote: Remote, queue: str) -> None:
        self.server = server
        self.remote = remote
        self.queue = queue
        self.record = SentOrders(ledger)
        self.trips: list[Trip] = []
        self.absent: dict[str, Absence] = {}
        """What each worker last said as it went out."""
        self.remote_trouble: str | None = None
        self.called_off = asyncio.Event()
        """Set when there is an order to end without delay."""
        if not (name := ledger.fact("cluster_name")):
            ledger.set_fact("cluster_name", name := secrets.token_hex(6))
        self.host_queue = f"forge-supervisor-{name}"
        self._refs = f"{REFS}/{name}"
        self._head_ref = f"{self._refs}/head"
        self._shared_head: str | None = None
        self._ended: set[str] = set()

    def ref_of(self, sent: Sent) -> str:
        return f"{self._refs}/{sent.id}"

    @contextlib.contextmanager
    def following(self, trip: Trip) -> Iterator[None]:
        self.trips.append(trip)
        try:
            yield
        finally:
            self.trips.remove(trip)
            trip.end_checks()
            if trip.closing:
                self._ended.add(trip.sent.id)
            else:
                self.called_off.set()

    async def _patiently(self, call: Callable[[], Awaitable[T]]) -> T:
        def note(error: RemoteError) -> None:
            self.remote_trouble = str(error)

        answer = await patiently(call, note)
        self.remote_trouble = None
        return answer

    async def send(self, trip: Trip, parcel: str) -> None:
        ref, urgent = self.ref_of(trip.sent), trip.order.for_agent is None
        await self._patiently(lambda: self.remote.put(ref, parcel))
        ticket = Ticket(trip.sent.id, ref, self.remote.name, self.queue, __version__, urgent)
        await self.server.start(ticket, self.host_queue)

    async def fetch(self, trip: Trip) -> str | None:
        return await self._patiently(lambda: self.remote.fetch(self.ref_of(trip.sent)))

    async def share(self, head: str | None) -> None:
        """While the remote holds the branch's history, an order is only a small push."""
        if head and head != self._shared_head:
            await self.remote.put(self._head_ref, head)
            self._shared_head = head

    def _finished(self) -> list[Sent]:
        needed = {sent.id for sent in (*self.record.awaited().values(), *(trip.sent for trip in self.trips))}
        return [sent for sent in self.record.all() if sent.id not in needed]

    async def end_unwanted(self) -> None:
        self.called_off.clear()
        for sent in self._finished():
            if sent.id not in self._ended:
                await self.server.call_off(sent.id)
                self._ended.add(sent.id)

    async def tidy(self, head: str | None) -> None:
        """With no `head`, the run is over. Only an ended order's ref goes, or a worker might take it and find none."""
        over = [sent for sent in self._finished() if sent.id in self._ended]
        if head is not None and not over:
            return
        # A copy of this project has the same name, so only refs that are on our own record go.
        unneeded = {*map(self.ref_of, over), *([] if head else [self._head_ref])}
        await self.remote.delete(unneeded & (await self.remote.tips(f"{self._refs}/*")).keys())
        await git.drop_refs(self.remote.repo, [self.ref_of(sent) for sent in over])
        for sent in over:
            self.record.forget(sent)
            self._ended.remove(sent.id)
        await self.share(head)
