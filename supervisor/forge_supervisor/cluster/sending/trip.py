"""One order on its way, as its news shows it."""

import time
from dataclasses import dataclass, field, replace

from forge_supervisor import events
from forge_supervisor.cluster.messages import Closing, News, decoded
from forge_supervisor.work import WorkOrder
from forge_supervisor.work.sent import Sent, SentOrders


@dataclass(eq=False)
class Trip:
    sent: Sent
    order: WorkOrder
    plan: str
    emit: events.Emit
    rejoined: bool = False
    """An earlier supervisor sent it."""
    since: float = field(default_factory=time.monotonic)
    worker: str | None = None
    began: bool = False
    """Its agent was started."""
    closing: Closing | None = None
    _news: int = 0
    _ended: bool = False
    calls: list[events.Usage] = field(default_factory=list)
    _checks: set[str] = field(default_factory=set)

    def hear(self, news: News, record: SentOrders) -> None:
        if news.number <= self._news:
            return
        self._news, self.worker = news.number, news.worker
        heard = [decoded(event, news.worker) for event in news.events]
        for event in heard:
            self._follow(event)
        if news.number <= self.sent.heard:
            return
        self.sent = replace(self.sent, heard=news.number)
        # Spend is counted once, wherever a crash falls.
        with record.ledger.db.transaction():
            record.put(self.sent)
            for event in heard:
                self.emit(event)

    def _follow(self, event: events.Event) -> None:
        match event:
            case events.SessionStarted():
                self.began = True
            case events.SessionEnded():
                self._ended = True
            case events.Usage():
                self.calls.append(event)
            case events.CheckStarted():
                self._checks.add(event.check)
            case events.CheckEnded():
                self._checks.discard(event.check)
            case events.Flagged():
                # A worker knows nothing of plans.
                event.plan = self.plan

    def end_checks(self) -> None:
        while self._checks:
            self.emit(events.CheckEnded(task=self.order.task, worker=self.worker, check=self._checks.pop()))

    def end_session(self, outcome: str) -> None:
        """In its worker's place, if that never said so."""
        if self._ended:
            return
        self.emit(
            events.SessionEnded(
                task=self.order.task,
                session=self.order.session,
                worker=self.worker,
                outcome=outcome,
                tokens=max((call.tokens for call in self.calls), default=0),
                calls=len(self.calls),
                cost=sum(call.cost for call in self.calls),
                cost_estimated=True,
                detail=None,
            )
        )
