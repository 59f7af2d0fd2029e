"""What each finished task has cost, and how long it took."""

import itertools
import sqlite3
from dataclasses import dataclass

from forge_supervisor.store.database import Database

LATEST_SESSIONS = 2000
PREFLIGHT = "preflight"
"""The kind of a session that only looks for questions. It is no part of doing a task."""


@dataclass(frozen=True)
class Sample:
    agent: str
    """That of its first session."""
    seconds: float
    cost: float
    cost_estimated: bool


def samples(db: Database, longest_gap: float) -> list[Sample]:
    """Of every plan, oldest first. A gap after a session is checks and a commit, or if longer, a stop."""
    query = (
        "SELECT * FROM sessions WHERE task_finished >= coalesce((SELECT task_finished FROM sessions"
        " WHERE task_finished NOT NULL ORDER BY id DESC LIMIT 1 OFFSET ?), 0)"
        " AND kind != ? AND ended NOT NULL ORDER BY task_finished, plan, task, id"
    )
    rows = db.run(query, LATEST_SESSIONS, PREFLIGHT)
    tasks = itertools.groupby(rows, lambda row: (row["task_finished"], row["plan"], row["task"]))
    return [_sample(list(sessions), longest_gap) for _, sessions in tasks]


def _sample(sessions: list[sqlite3.Row], longest_gap: float) -> Sample:
    nexts = [*(row["started"] for row in sessions[1:]), sessions[-1]["task_finished"]]
    gaps = [following - row["ended"] for row, following in zip(sessions, nexts, strict=True)]
    seconds = sum(row["ended"] - row["started"] for row in sessions)
    seconds += sum(gap for gap in gaps if 0 < gap <= longest_gap)
    return Sample(
        agent=sessions[0]["agent"],
        seconds=seconds,
        cost=sum(row["cost"] for row in sessions),
        cost_estimated=any(row["cost_estimated"] and row["cost"] for row in sessions),
    )
