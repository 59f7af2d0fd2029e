"""One order on a worker, from its ticket to its report."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import ValidationError

from forge_supervisor import events
from forge_supervisor.agents.faults import Kind
from forge_supervisor.agents.runner import Order
from forge_supervisor.agents.spec import Ending
from forge_supervisor.cluster.messages import Command, Ticket
from forge_supervisor.cluster.parcels import OrderParcel
from forge_supervisor.cluster.server import Server, Silence
from forge_supervisor.cluster.taking.attendance import Attendance
from forge_supervisor.cluster.taking.outbox import Outbox
from forge_supervisor.cluster.taking.remote_control import RemoteControl
from forge_supervisor.cluster.taking.reporting import Reporter
from forge_supervisor.cluster.taking.site import Declined, Site
from forge_supervisor.errors import ConfigError
from forge_supervisor.racing import race
from forge_supervisor.version import __version__
from forge_supervisor.work import WorkReport
from forge_supervisor.workspace.worktrees import Worktree

T = TypeVar("T")

TIME_FOR_LAST_NEWS = 10
SAME_VERSION = "Install the same version of forge-supervisor on every machine."


class CalledOff(Exception):
    """The order has ended without us. Whatever was done here is of no account."""


class Errand:
    def __init__(
        self, ticket: Ticket, server: Server, site: Site, attendance: Attendance, log: events.Emit
    ) -> None:
        self.ticket = ticket
        self.declined: str | None = None
        self._server = server
        self._site = site
        self._attendance = attendance
        self._log = log
        self._outbox = Outbox(server, ticket.id, attendance.name, attendance.redact)
        self._control = RemoteControl()
        self._called_off = asyncio.Event()
        self._in_session = False
        self._handed_back = False

    async def run(self, on_silence: Callable[[], None]) -> None:
        """`on_silence` is called whenever the server has missed our heartbeat."""
        listening = asyncio.create_task(self._listen(on_silence))
        sending = asyncio.create_task(self._send_news())
        try:
            await self._carry_out()
        except CalledOff:
            self._log(
                events.Notice(message=f"The order {self.ticket.id} was called off, or given to another.")
            )
        except ValidationError:
            self._attendance.leave_for(ConfigError("It cannot read the supervisor's order.", SAME_VERSION))
        except Declined as declined:
            self.declined = self._attendance.redact(str(declined))
            self._log(events.Caution(message=self.declined))
        except Exception as error:
            self._attendance.leave_for(error)
        finally:
            self._outbox.close()
            try:
                await race(asyncio.wait([sending]), self._until_unheard())
            finally:
                sending.cancel()
                listening.cancel()

    def hand_back(self) -> bool:
        """End a session now, with its work so far. False if there is none, and so nothing to save."""
        self._handed_back = True
        self._control.send(Order.STOP, "Its worker was told to stop.")
        return self._in_session

    async def _listen(self, on_silence: Callable[[], None]) -> None:
        try:
            async for message in self._server.history(self.ticket.id):
                if isinstance(message, Command):
                    self._control.take(message)
                elif isinstance(message, Silence):
                    on_silence()
        except Exception as error:
            self._attendance.leave_for(error)
        self._called_off.set()

    async def _until_unheard(self) -> None:
        """The report is safe on the remote, so a worker that is leaving does not wait long for the server."""
        leaving = await race(self._attendance.leaving.wait(), self._called_off.wait())
        if not leaving.cancelled():
            await race(asyncio.sleep(TIME_FOR_LAST_NEWS), self._called_off.wait())

    async def _send_news(self) -> None:
        try:
            await self._outbox.send_all()
        except Exception as error:
            self._attendance.leave_for(error)

    async def _unless_called_off(self, work: Coroutine[Any, Any, T]) -> T:
        doing = await race(work, self._called_off.wait())
        if doing.cancelled():
            raise CalledOff
        return doing.result()

    def _emit(self, event: events.Event) -> None:
        # A check of the project's own belongs to no task.
        event.task, event.session = event.task or None, event.session or None
        self._log(event)
        self._outbox.put(event)
        if isinstance(event, events.Usage):
            self._control.count(event)

    async def _fetch(self) -> tuple[str, OrderParcel]:
        ticket, site = self.ticket, self._site
        if ticket.release != __version__:
            raise ConfigError(
                f"It runs version {__version__}, and the supervisor {ticket.release}.", SAME_VERSION
            )
        if found := await site.fetch(ticket.ref):
            return found
        # An order that is called off loses its ref.
        await self._unless_called_off(asyncio.sleep(1))
        cause = f"It serves {site.remote.name}, and was given an order that is on {ticket.remote}."
        raise ConfigError(cause, "Give each remote a task queue of its own.")

    async def _carry_out(self) -> None:
        site = self._site
        commit, parcel = await self._fetch()
        self._control.allowance = parcel.allowance
        async with site.worker_for(self.ticket.id, parcel, self._emit) as worker:
            assert isinstance(worker.workspace, Worktree)
            order, work = parcel.order, await worker.workspace.lay_out(parcel.head, parcel.changes)
            if order.work:
                work = replace(work, incidental=order.work.incidental, forced=order.work.forced)
                order = replace(order, work=work)
            await site.vet_agent(parcel, worker, self._emit)
            reporter = Reporter(site.remote, self.ticket.ref, commit, worker, order)
            if not site.can_push:
                await self._unless_called_off(reporter.prove_push())
                site.can_push = True
            self._in_session = order.for_agent is not None
            doing = self._unless_called_off(worker.do(order, self._emit, self._control))
            report = self._own_up((await race(doing, reporter.keep_saving())).result())
            await self._unless_called_off(reporter.deliver(report.work or work, report, self._emit))

    def _own_up(self, report: WorkReport) -> WorkReport:
        """A limit or a lost login is this machine's, and must not hold up the others."""
        if (outcome := report.outcome) is None:
            return report
        if outcome.fault and outcome.fault.kind is not Kind.UNKNOWN:
            self._attendance.leave_for(outcome.fault)
        elif not (self._handed_back and outcome.ending is Ending.INTERRUPTED):
            self._attendance.all_is_well()
            return report
        return replace(report, outcome=replace(outcome, ending=Ending.RETURNED, fault=None))
