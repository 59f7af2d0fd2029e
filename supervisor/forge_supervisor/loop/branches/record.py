"""What the ledger knows of a branch."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from forge_supervisor.errors import StorageError
from forge_supervisor.store import Ledger

VERSION = 1


@dataclass(frozen=True)
class BranchRecord:
    base: str | None = None
    """The user's branch when it was made."""
    seen: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each branch of the user's, their plan's files as they were last picked up."""
    seen_on: str | None = None
    """Their branch at that time."""
    to_push: str | None = None
    pushed: str | None = None
    version: int = VERSION


def read(ledger: Ledger, branch: str) -> BranchRecord:
    stored = ledger.fact(f"branch:{branch}", {})
    if stored.get("version", VERSION) > VERSION:
        raise StorageError(f"A newer forge-supervisor has worked on {branch}.", "Upgrade forge-supervisor.")
    return BranchRecord(**stored)


def update(ledger: Ledger, branch: str, **changes: Any) -> None:
    ledger.set_fact(f"branch:{branch}", asdict(replace(read(ledger, branch), **changes)))


def branches(ledger: Ledger) -> list[str]:
    rows = ledger.db.run("SELECT key FROM facts WHERE key LIKE 'branch:%' ORDER BY key")
    return [row[0].removeprefix("branch:") for row in rows]


def base_of(ledger: Ledger, branch: str) -> str | None:
    return read(ledger, branch).base
