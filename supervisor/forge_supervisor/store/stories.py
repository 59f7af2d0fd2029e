"""What a finished task left for its review, and whether a person has seen it."""

import json
import sqlite3
from dataclasses import dataclass
from typing import TYPE_CHECKING

from forge_supervisor.store.database import Database

if TYPE_CHECKING:
    from forge_supervisor.task import Chain


@dataclass(frozen=True)
class Kept:
    session: int
    summary: str
    decisions: list[str]
    lessons: list[str]
    left_failing: dict[str, list[str]]
    """Checks, each with the tests that were allowed to fail."""
    trees: tuple[str, str]
    """Before and after. Where nothing is committed, they are all that there is of its diff."""
    checked: bool


def _kept(row: sqlite3.Row) -> Kept:
    decisions, lessons, left_failing, trees = (
        json.loads(row[name]) for name in ("decisions", "lessons", "checks", "trees")
    )
    checked = bool(row["checked"] or left_failing)
    return Kept(row["session"], row["summary"], decisions, lessons, left_failing, tuple(trees), checked)


@dataclass(frozen=True)
class Stories:
    """Those of one plan."""

    db: Database
    plan: str

    def keep(self, chain: "Chain") -> None:
        handoff, work = chain.handoff, chain.work
        lists = (
            handoff.decisions,
            handoff.lessons,
            dict(chain.vetting.left_failing),
            (work.baseline.tree, work.tree),
        )
        self.db.run(
            "INSERT OR REPLACE INTO stories VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            *(self.plan, chain.task.id, chain.session or 0, chain.summary, *map(json.dumps, lists)),
        )

    def by_task(self, only: str | None = None) -> dict[str, Kept]:
        query = (
            "SELECT *, EXISTS (SELECT 1 FROM checks WHERE session = stories.session) AS checked"
            " FROM stories WHERE plan = ? AND task = coalesce(?, task)"
        )
        return {row["task"]: _kept(row) for row in self.db.run(query, self.plan, only)}

    def accept(self, task: str, session: int) -> None:
        """It is the work of `session` that was seen, so a task that is done again must be seen again."""
        self.db.run("INSERT OR REPLACE INTO accepted VALUES (?, ?, ?)", self.plan, task, session)

    def accepted(self) -> dict[str, int]:
        return dict(map(tuple, self.db.run("SELECT task, session FROM accepted WHERE plan = ?", self.plan)))
