"""A worker's dealings with Temporal: polling for orders, and a heartbeat for each that it has."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from datetime import timedelta

from temporalio import activity
from temporalio.client import Client
from temporalio.worker import PollerBehaviorSimpleMaximum, Worker

from forge_supervisor import events
from forge_supervisor.cluster import workflow
from forge_supervisor.cluster.messages import Closing, Ticket
from forge_supervisor.cluster.server import Server
from forge_supervisor.cluster.taking.attendance import Attendance
from forge_supervisor.cluster.taking.errand import Errand
from forge_supervisor.cluster.taking.site import Site
from forge_supervisor.racing import race
from forge_supervisor.text import plural

BEAT_SECONDS = 1
RETRY_SECONDS = 5


def _poller(
    client: Client, queue: str, handler: Callable[[Ticket], Awaitable[Closing]], slots: int
) -> Worker:
    return Worker(
        client,
        task_queue=queue,
        activities=[handler],
        max_concurrent_activities=slots,
        # Each open poll of a frozen worker swallows an order for a while.
        activity_task_poller_behavior=PollerBehaviorSimpleMaximum(1),
        max_heartbeat_throttle_interval=timedelta(seconds=BEAT_SECONDS),
        graceful_shutdown_timeout=workflow.LONGEST_LIFE,
    )


class Shift:
    def __init__(self, server: Server, site: Site, attendance: Attendance, log: events.Emit) -> None:
        self._server = server
        self._site = site
        self._attendance = attendance
        self._log = log
        self._errands: dict[Errand, asyncio.Task[None]] = {}

    @property
    def busy(self) -> bool:
        return bool(self._errands)

    def hand_back(self) -> None:
        for errand, running in self._errands.items():
            if not errand.hand_back():
                running.cancel()

    async def work(self, queue: str, slots: int) -> None:
        attendance = self._attendance

        @activity.defn(name=workflow.TAKE)
        async def take(ticket: Ticket) -> Closing:
            return await self._take(ticket)

        while not attendance.leaving.is_set():
            ready = await race(self._server.for_polling(queue), attendance.leaving.wait())
            if ready.cancelled():
                return
            message = (
                f"Taking up to {plural(slots, 'order')} for {self._site.remote.name} from the queue {queue}."
            )
            self._log(events.WorkerReady(worker=attendance.name, message=message))
            try:
                async with _poller(ready.result(), queue, take, slots):
                    await race(attendance.went_out.wait(), attendance.leaving.wait())
            except RuntimeError:
                # The library gives up on a server that goes away just as it starts.
                self._log(
                    events.Caution(
                        message=f"Polling Temporal at {self._server.address} failed. Trying again."
                    )
                )
                await race(asyncio.sleep(RETRY_SECONDS), attendance.leaving.wait())
            if attendance.absence and attendance.absence.needs_person:
                # A worktree may be what is broken.
                await self._site.clear()
            await race(attendance.sit_out(), attendance.leaving.wait())

    async def _take(self, ticket: Ticket) -> Closing:
        if self._attendance.absence or self._attendance.leaving.is_set():
            return Closing(self._attendance.name)
        errand = Errand(ticket, self._server, self._site, self._attendance, self._log)
        rejoining: list[asyncio.Task[None]] = []

        @activity.defn(name=workflow.REJOIN)
        async def rejoin(_: Ticket) -> Closing:
            return await self._attend(errand, running)

        async def offer_to_rejoin(queue: str) -> None:
            async with _poller(await self._server.client(), queue, rejoin, 1):
                await asyncio.wait([running])

        def on_silence() -> None:
            rejoining.append(
                asyncio.create_task(offer_to_rejoin(workflow.rejoin_queue(ticket, len(rejoining) + 1)))
            )

        running = self._errands[errand] = asyncio.create_task(errand.run(on_silence))
        try:
            return await self._attend(errand, running)
        finally:
            del self._errands[errand]
            await asyncio.gather(*rejoining, return_exceptions=True)

    async def _attend(self, errand: Errand, running: asyncio.Task[None]) -> Closing:
        while not running.done():
            activity.heartbeat()
            # Temporal cancels an activity whose heartbeat it missed. The errand goes on, until its history ends.
            with contextlib.suppress(asyncio.CancelledError):
                await asyncio.wait([running], timeout=BEAT_SECONDS / 2)
        return Closing(self._attendance.name, self._attendance.absence, errand.declined)
