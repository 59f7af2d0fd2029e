"""One order on its way, as its news shows it."""

import time
from dataclasses import dataclass, field, replace

from forge_supervisor import events
from forge_supervisor.cluster.messages import Closing, News, decoded
from forge_supervisor.store.ledger import Spend
from forge_supervisor.work import WorkOrder
from forge_supervisor.work.sent import Sent, SentOrders

SILENT = "Its worker fell silent, as when a machine runs out of memory."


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
    closing: Closing | None = None
    calls: int = 0
    _news: int = 0
    _ended: bool = False
    _checks: set[str] = field(default_factory=set)

    @property
    def may_be_running(self) -> bool:
        return self.sent.began or self.rejoined

    @property
    def mishap(self) -> str | None:
        """Why it came to nothing, if that may be the order's own fault."""
        closing = self.closing or Closing()
        if closing.declined:
            return f"On {closing.worker}: {closing.declined}"
        return SILENT if self.worker and not closing.worker else None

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
                self.sent = replace(self.sent, began=True)
            case events.SessionEnded():
                self._ended = True
            case events.Usage():
                self.calls += 1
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

    def end_session(self, outcome: str, spend: Spend) -> None:
        """In its worker's place, if that never said so."""
        if self._ended:
            return
        self.emit(
            events.SessionEnded(
                task=self.order.task,
                session=self.order.session,
                worker=self.worker,
                outcome=outcome,
                tokens=spend.tokens,
                calls=self.calls,
                cost=spend.cost,
                cost_estimated=True,
                detail=None,
            )
        )
