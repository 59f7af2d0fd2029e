"""`memory`. It is all in git and the ledger, which each brief reads afresh, so no supervisor needs to be told."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypedDict

from forge_supervisor.agents.ladder import Choice, limits_of
from forge_supervisor.brief.remembered import brief_budget, with_room
from forge_supervisor.config import Settings
from forge_supervisor.context.tokens import Counter
from forge_supervisor.errors import ForgeError, PlanError
from forge_supervisor.loop.branches.view import viewing
from forge_supervisor.loop.memory import entries, instructions
from forge_supervisor.loop.memory.model import Entry, Kind, texts
from forge_supervisor.loop.opening import secrets_of
from forge_supervisor.loop.request import Request, read_plans
from forge_supervisor.plan import Plan
from forge_supervisor.project import own_environment
from forge_supervisor.store import Ledger
from forge_supervisor.store.memory import MemoryTables
from forge_supervisor.text import Redactor


class MemoryEntry(TypedDict):
    number: int
    kind: Kind
    text: str
    source: str
    task: str | None
    commit: str | None
    in_briefs: bool


def listing(request: Request) -> list[MemoryEntry]:
    settings = _settings(request)
    with Ledger(request.state) as ledger, viewing(request.project, settings, ledger) as there:
        found = entries.current_blocking(
            ledger, there, _plans(replace(request, project=there), settings, ledger)
        )
    if any(entry.number is None for entry in found):
        found = _numbered(request, found)
    budget = brief_budget(settings, limits_of(settings, Choice()))
    count = Counter.best(own_environment())
    fitting = with_room(texts(found, "decision"), texts(found, "lesson"), budget, budget, count)
    carried = {*texts(found, "instruction"), *fitting["decisions"], *fitting["patterns"]}
    return [_shown(entry, in_briefs=entry.text in carried) for entry in found]


def remember(request: Request, text: str) -> MemoryEntry:
    settings = _settings(request)
    count, redact = Counter.best(own_environment()), Redactor(*secrets_of(settings))
    with Ledger(request.state, create=True) as ledger:
        return _shown(instructions.add(ledger, settings, count, redact, text), in_briefs=True)


def forget(request: Request, number: int) -> MemoryEntry:
    entry = next((entry for entry in listing(request) if entry["number"] == number), None)
    if entry is None:
        raise ForgeError(
            f"Memory has no entry {number}.", "`forge-supervisor memory list` shows the numbers."
        )
    with Ledger(request.state) as ledger:
        MemoryTables(ledger.db).forget(number)
    entry["in_briefs"] = False
    return entry


def _settings(request: Request) -> Settings:
    with Ledger(request.state) as ledger:
        return request.in_force(request.load().settings, ledger)


def _plans(request: Request, settings: Settings, ledger: Ledger) -> Mapping[str, Plan]:
    """Commits and instructions are there even while no plan can be read."""
    try:
        return read_plans(request.project, settings, ledger).by_key
    except PlanError:
        if request.named_plans:
            raise
        return {}


def _numbered(request: Request, found: list[Entry]) -> list[Entry]:
    with Ledger(request.state, create=True) as ledger, ledger.db.transaction():
        tables = MemoryTables(ledger.db)
        # Another listing may have got here first.
        numbers = {row.text: row.number for row in tables.numbered() if not row.is_instruction}
        for entry in found:
            if entry.number is None and entry.text not in numbers:
                numbers[entry.text] = tables.put(entry.text, is_instruction=False).number
    return [replace(entry, number=entry.number or numbers[entry.text]) for entry in found]


def _shown(entry: Entry, *, in_briefs: bool) -> MemoryEntry:
    assert entry.number is not None
    return {
        "number": entry.number,
        "kind": entry.kind,
        "text": entry.text,
        "source": entry.source,
        "task": entry.task,
        "commit": entry.commit,
        "in_briefs": in_briefs,
    }
