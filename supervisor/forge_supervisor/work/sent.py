"""The orders that were sent to other machines. Each is on record first, and until its ref is cleaned up."""

import json
from dataclasses import asdict, dataclass, replace
from functools import cache

from pydantic import TypeAdapter

from forge_supervisor.errors import StorageError
from forge_supervisor.files import write_atomic
from forge_supervisor.store import Ledger, StateFolder, storing
from forge_supervisor.task import Stage
from forge_supervisor.version import __version__
from forge_supervisor.work.orders import WorkOrder

VERSION = 1
_FACT = "order:"
_FILE = "order.json"


@dataclass(frozen=True)
class Sent:
    id: str
    session: int | None = None
    """Set for a session of work, which a restarted supervisor joins again. Other orders are made anew."""
    heard: int = 0
    """How much of its news is in the ledger."""
    began: bool = False
    """Its agent was started."""
    release: str = __version__
    version: int = VERSION


@cache
def _codec() -> TypeAdapter[WorkOrder]:
    return TypeAdapter(WorkOrder)


@dataclass(frozen=True)
class SentOrders:
    ledger: Ledger

    def all(self) -> list[Sent]:
        rows = self.ledger.db.run("SELECT value FROM facts WHERE key GLOB ?", f"{_FACT}*")
        records = [json.loads(row[0]) for row in rows]
        if any(record["version"] > VERSION for record in records):
            raise StorageError("The record of an order is from a newer release.", "Upgrade forge-supervisor.")
        return [Sent(**record) for record in records]

    def put(self, sent: Sent) -> None:
        self.ledger.set_fact(_FACT + sent.id, asdict(sent))

    def give_up(self, sent: Sent) -> None:
        self.put(replace(sent, session=None))

    def forget(self, sent: Sent) -> None:
        self.ledger.db.run("DELETE FROM facts WHERE key = ?", _FACT + sent.id)

    def awaited(self) -> dict[int, Sent]:
        """By session, those whose task has not taken in what came of them."""
        return self._awaited_among(self.all())

    def awaited_for(self, session: int | None) -> Sent | None:
        """It is asked for every new session, so it loads no chain unless this one was sent out."""
        own = [sent for sent in self.all() if sent.session == session]
        return self._awaited_among(own).get(session or 0)

    def _awaited_among(self, records: list[Sent]) -> dict[int, Sent]:
        sessions = {sent.session: sent for sent in records if sent.session and sent.release == __version__}
        rows = self.ledger.unfinished() if sessions else []
        chains = [row.chain for row in rows if row.chain and row.state != "skipped"]
        working = {chain.session for chain in chains if chain.stage is Stage.WORKING}
        return {session: sent for session, sent in sessions.items() if session in working}


def keep_order(state: StateFolder, order: WorkOrder) -> None:
    """Only the release that wrote it reads it."""
    text = json.dumps({"version": VERSION, "order": _codec().dump_python(order)})
    with storing("an order", folder := state.session(order.session)):
        write_atomic(folder / _FILE, text.encode())


def kept_order(state: StateFolder, session: int) -> WorkOrder:
    return _codec().validate_python(json.loads((state.session(session) / _FILE).read_bytes())["order"])
