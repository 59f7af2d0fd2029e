"""The part of memory that is in the ledger and not in commits."""

import time
from dataclasses import dataclass
from typing import Literal

from forge_supervisor.store.database import Database


@dataclass(frozen=True)
class Remark:
    """A decision or lesson, as it was noted when its task was done."""

    plan: str
    task: str
    kind: Literal["decision", "lesson"]
    text: str
    commit: str | None
    session: int | None
    """The task's last, which its commit's message names."""
    in_body: bool
    """The commit's message has it too, and so has the last word."""


@dataclass(frozen=True)
class Numbered:
    """A standing instruction, or a remark that has been listed. A number is never given out twice."""

    number: int
    is_instruction: bool
    text: str
    at: float
    forgotten: float | None


@dataclass(frozen=True)
class MemoryTables:
    db: Database

    def remarks(self) -> list[Remark]:
        """Oldest first."""
        query = "SELECT plan, task, kind, text, commit_id, session, in_body FROM remarks ORDER BY rowid"
        return [Remark(*row) for row in self.db.run(query)]

    def numbered(self) -> list[Numbered]:
        """Oldest first."""
        query = "SELECT number, is_instruction, text, at, forgotten FROM memory ORDER BY at, number"
        return [Numbered(*row) for row in self.db.run(query)]

    def instructions(self) -> list[Numbered]:
        """Those in force."""
        return [row for row in self.numbered() if row.is_instruction and not row.forgotten]

    def put(self, text: str, *, is_instruction: bool, number: int | None = None) -> Numbered:
        statement = "INSERT OR REPLACE INTO memory VALUES (?, ?, ?, ?, NULL)"
        now = time.time()
        self.db.run(statement, number, is_instruction, text, now)
        return Numbered(self.db.run("SELECT last_insert_rowid()")[0][0], is_instruction, text, now, None)

    def forget(self, number: int) -> None:
        self.db.run("UPDATE memory SET forgotten = ? WHERE number = ?", time.time(), number)
