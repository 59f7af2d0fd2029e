"""The `Worker` that is any machine of the cluster."""

import asyncio
import itertools
import secrets
from dataclasses import replace
from typing import NoReturn

from forge_supervisor import events
from forge_supervisor.agents.runner import Control, Order
from forge_supervisor.agents.spec import Ending, Outcome
from forge_supervisor.cluster import parcels
from forge_supervisor.cluster.messages import WEIGHED, Closing, Command, News
from forge_supervisor.cluster.parcels import ReportParcel
from forge_supervisor.cluster.remote import RejectedError
from forge_supervisor.cluster.sending import mirror
from forge_supervisor.cluster.sending.post import Post
from forge_supervisor.cluster.sending.trip import SILENT, Trip
from forge_supervisor.errors import Blocked
from forge_supervisor.loop.interruptions import Stopped
from forge_supervisor.loop.run import Run
from forge_supervisor.racing import race
from forge_supervisor.task.table import MOST_LOSSES
from forge_supervisor.work import WorkOrder, WorkReport
from forge_supervisor.work.sent import Sent, keep_order
from forge_supervisor.workspace import Workspace

GLANCE = 0.5
PAUSE_AFTER_A_MISHAP = 0.5
TIME_TO_REPORT = 3
"""What a stopping supervisor gives a worker, beyond `timeouts.stop`."""
_ENDS_A_SESSION = (Order.STOP, Order.SUSPEND, Order.WRAP_UP)


class RemoteWorker:
    """For one order."""

    def __init__(self, run: Run, post: Post, workspace: Workspace) -> None:
        self._run = run
        self._post = post
        self._workspace = workspace
        self._commands: list[Command] = []
        """All that there have been, since an order that is sent again needs them again."""
        self._new_command = asyncio.Event()

    async def do(self, order: WorkOrder, emit: events.Emit, control: Control) -> WorkReport:
        """An order that no worker carried out is sent again, unless an agent has begun on it."""
        control.attach(self._command)
        record = self._post.record
        earlier = record.awaited_for(order.session) if order.for_agent else None
        mishaps = 0
        while True:
            sent = earlier or self._put_on_record(order)
            trip = Trip(sent, order, self._workspace.plan.key, emit, rejoined=earlier is not None)
            with self._post.following(trip):
                travelling = await race(self._travel(trip), self._until_unwanted(trip))
            if travelling.cancelled():
                return self._call_off(trip)
            if isinstance(error := travelling.exception(), RejectedError):
                self._block(trip, f"Its files cannot be sent to a worker. {error}")
            if report := await self._conclude(trip, travelling.result()):
                return report
            record.give_up(trip.sent)
            earlier = None
            if trip.mishap:
                mishaps += 1
                if mishaps >= MOST_LOSSES:
                    self._block(trip, f"{MOST_LOSSES} times in a row, no worker could do it. {trip.mishap}")
                await asyncio.sleep(PAUSE_AFTER_A_MISHAP)

    def _end_session(self, trip: Trip, outcome: str) -> None:
        if trip.order.for_agent:
            trip.end_session(outcome, self._run.ledger.sessions_spend([trip.order.session]))

    def _block(self, trip: Trip, reason: str) -> NoReturn:
        self._end_session(trip, Ending.INTERRUPTED)
        raise Blocked(reason)

    def _command(self, order: str, reason: str) -> None:
        self._commands.append(Command(secrets.token_hex(4), order, reason))
        self._new_command.set()

    def _put_on_record(self, order: WorkOrder) -> Sent:
        is_work = order.for_agent is not None and order.for_agent.kind == "work"
        if is_work:
            keep_order(self._run.state, order)
        sent = Sent(f"forge-{secrets.token_hex(8)}", order.session if is_work else None)
        self._post.record.put(sent)
        return sent

    async def _travel(self, trip: Trip) -> ReportParcel | None:
        """Returns the report, or else the last checkpoint."""
        if not trip.rejoined:
            await self._post.send(trip, await mirror.pack_order(self._run, trip.order))
        (await race(self._listen(trip), self._pass_on_commands(trip))).result()
        commit = await self._post.fetch(trip)
        return await parcels.unpack(self._run.repo, commit, ReportParcel) if commit else None

    async def _listen(self, trip: Trip) -> None:
        closing = Closing()
        async for message in self._post.server.history(trip.sent.id):
            if isinstance(message, News):
                calls = trip.calls
                trip.hear(message, self._post.record)
                if trip.calls > calls and any(self._run.settings.budgets.caps.values()):
                    # If they have reached a cap, the order to suspend is already ahead of this.
                    self._command(WEIGHED, str(trip.calls))
            elif isinstance(message, Closing):
                closing = message
        trip.closing = closing

    async def _pass_on_commands(self, trip: Trip) -> None:
        for number in itertools.count():
            if number == len(self._commands):
                self._new_command.clear()
                await self._new_command.wait()
            await self._post.server.send(trip.sent.id, self._commands[number])

    async def _until_unwanted(self, trip: Trip) -> None:
        """A session that has not begun is taken back as soon as none may start. One that has is asked to stop."""
        run, order = self._run, trip.order
        if order.for_agent is None:
            await asyncio.Event().wait()
        while not trip.may_be_running:
            nudged = run.gate.nudged
            held = order.work is not None and await run.gate.hold()
            if not trip.may_be_running and (held or self._told_to(*_ENDS_A_SESSION)):
                return
            await race(nudged.wait(), asyncio.sleep(GLANCE))
        while not self._told_to(Order.STOP):
            await asyncio.sleep(GLANCE)
        await asyncio.sleep(run.settings.timeouts.stop + TIME_TO_REPORT)
        # Work that its task still needs is waited for, as long as the supervisor goes on.
        while self._is_awaited(trip) and not run.gate.closed:
            await asyncio.sleep(GLANCE)

    def _told_to(self, *orders: Order) -> bool:
        return any(command.order in orders for command in self._commands)

    def _is_awaited(self, trip: Trip) -> bool:
        return self._post.record.awaited_for(trip.order.session) is not None

    def _call_off(self, trip: Trip) -> WorkReport:
        if trip.may_be_running and self._is_awaited(trip):
            message = "Its worker could not be reached. The next run with --temporal collects its work."
            trip.emit(events.Caution(task=trip.order.task, worker=trip.worker, message=message))
            raise Stopped
        self._post.record.give_up(trip.sent)
        self._end_session(trip, Ending.INTERRUPTED)
        ending = Ending.INTERRUPTED if self._told_to(*_ENDS_A_SESSION) else Ending.RETURNED
        return WorkReport(trip.order.work, Outcome(ending))

    async def _conclude(self, trip: Trip, parcel: ReportParcel | None) -> WorkReport | None:
        """None if nothing was done."""
        report = parcel.report if parcel else None
        self._tell_of_worker(trip, reported=report is not None)
        if parcel is None and not trip.sent.began:
            return None
        work = trip.order.work
        if parcel:
            work = await mirror.take_in(self._run, self._workspace, trip.order, parcel)
        if report is None:
            self._end_session(trip, Ending.LOST)
            absence = trip.closing and trip.closing.absence
            return WorkReport(work, Outcome(Ending.LOST, absence.message if absence else SILENT))
        if report.outcome:
            self._end_session(trip, report.outcome.promise or report.outcome.ending)
        return replace(report, work=work)

    def _tell_of_worker(self, trip: Trip, *, reported: bool) -> None:
        closing, bus = trip.closing or Closing(), self._run.bus
        if closing.worker and (out := closing.absence):
            self._post.absent[closing.worker] = out
            bus.emit(out.event(closing.worker))
        elif trip.worker and not (closing.worker or reported):
            message = "The worker fell silent, so its work goes on elsewhere, from its last checkpoint."
            bus.emit(events.WorkerLost(task=trip.order.task or None, worker=trip.worker, message=message))
