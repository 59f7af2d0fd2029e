"""Standing instructions: what a person wants of every task from now on."""

from forge_supervisor.agents.ladder import Choice, limits_of
from forge_supervisor.config import Settings
from forge_supervisor.context.tokens import Counter
from forge_supervisor.errors import ForgeError
from forge_supervisor.loop.memory.model import Entry, instruction
from forge_supervisor.loop.memory.wording import gist
from forge_supervisor.store import Ledger
from forge_supervisor.store.memory import MemoryTables
from forge_supervisor.text import Redactor, printable

INSTRUCTIONS_SHARE = 0.1
"""Of the ceiling: the most that they may take together, since no brief ever leaves one out."""


def add(ledger: Ledger, settings: Settings, count: Counter, redact: Redactor, text: str) -> Entry:
    """One that is said again keeps its number, and takes the new wording."""
    text = redact(printable(text)).strip()
    if not text:
        raise ForgeError("The instruction is empty.", "Give its text, in quotes.")
    most = int(limits_of(settings, Choice()).ceiling * INSTRUCTIONS_SHARE)
    _require_room([text], most, count)
    tables = MemoryTables(ledger.db)
    with ledger.db.transaction():
        standing = tables.instructions()
        same = next((row for row in standing if gist(row.text) == gist(text)), None)
        _require_room([*(row.text for row in standing if row is not same), text], most, count)
        return instruction(tables.put(text, is_instruction=True, number=same.number if same else None))


def _require_room(texts: list[str], most: int, count: Counter) -> None:
    if count.up_to("\n\n> ".join(texts), most) > most:
        raise ForgeError(
            f"The standing instructions would pass {most:,} tokens, a tenth of a session.",
            "Shorten this one, or make room with `forge-supervisor memory list` and `memory forget N`.",
        )
