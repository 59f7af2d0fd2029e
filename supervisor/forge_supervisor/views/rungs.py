"""What each rung of the `escalate` ladder finished and cost."""

from collections import Counter
from typing import Any

from forge_supervisor.store import Ledger

_SPENT = (
    "SELECT count(DISTINCT task) AS tasks, total(kind = 'work') AS sessions, total(tokens) AS tokens,"
    " total(cost) AS cost FROM sessions WHERE plan = ? AND rung = ?"
)
_BOTTOM = (
    "SELECT rung, agent, NULL AS model, ceiling FROM sessions WHERE plan = ? AND kind = 'work' AND rung = 0"
    " ORDER BY id DESC LIMIT 1"
)


def rungs(ledger: Ledger, key: str, done: set[str]) -> list[dict[str, Any]]:
    """Empty if no task has climbed. A rung is described as it was when it was last used."""
    climbs = ledger.db.run("SELECT * FROM climbs WHERE plan = ? ORDER BY rowid", key)
    if not climbs:
        return []
    described = {row["rung"]: row for row in (*ledger.db.run(_BOTTOM, key), *climbs)}
    # A task that was done before rungs were recorded was done at the bottom.
    finished_on = dict.fromkeys(done - {row["task"] for row in climbs}, 0)
    for task, rung in ledger.db.run("SELECT task, rung FROM finishes WHERE plan = ?", key):
        if task in done:
            finished_on[task] = rung
    finished = Counter(finished_on.values())
    found = []
    for rung, row in sorted(described.items()):
        (spent,) = ledger.db.run(_SPENT, key, rung)
        found.append(
            {"rung": rung}
            | {name: row[name] for name in ("agent", "model", "ceiling")}
            | {name: int(spent[name]) for name in ("tasks", "sessions", "tokens")}
            | {"done": finished[rung], "cost": round(spent["cost"], 4)}
        )
    return found
