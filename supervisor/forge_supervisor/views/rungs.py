"""What each rung of the `escalate` ladder finished and cost."""

import json
from collections import Counter
from typing import Any

from forge_supervisor.store import Ledger
from forge_supervisor.store.standing import IN_PLANS

_SPENT = (
    "SELECT count(DISTINCT json_array(plan, task)) AS tasks, total(kind = 'work') AS sessions, total(tokens) AS tokens,"
    f" total(cost) AS cost FROM sessions WHERE {IN_PLANS} AND rung = ?"
)
_BOTTOM = (
    f"SELECT rung, agent, NULL AS model, ceiling FROM sessions WHERE {IN_PLANS} AND kind = 'work' AND rung = 0"
    " ORDER BY id DESC LIMIT 1"
)


def rungs(ledger: Ledger, keys: list[str], done: set[tuple[str, str]]) -> list[dict[str, Any]]:
    """Empty if no task has climbed. A rung is described as it was when it was last used.

    `done` holds pairs of a plan's key and an id.
    """
    plans = json.dumps(keys)
    climbs = ledger.db.run(f"SELECT * FROM climbs WHERE {IN_PLANS} ORDER BY rowid", plans)
    if not climbs:
        return []
    described = {row["rung"]: row for row in (*ledger.db.run(_BOTTOM, plans), *climbs)}
    # A task that was done before rungs were recorded was done at the bottom.
    finished_on = dict.fromkeys(done - {(row["plan"], row["task"]) for row in climbs}, 0)
    for plan, task, rung in ledger.db.run(f"SELECT plan, task, rung FROM finishes WHERE {IN_PLANS}", plans):
        if (plan, task) in done:
            finished_on[plan, task] = rung
    finished = Counter(finished_on.values())
    found = []
    for rung, row in sorted(described.items()):
        (spent,) = ledger.db.run(_SPENT, plans, rung)
        found.append(
            {"rung": rung}
            | {name: row[name] for name in ("agent", "model", "ceiling")}
            | {name: int(spent[name]) for name in ("tasks", "sessions", "tokens")}
            | {"done": finished[rung], "cost": round(spent["cost"], 4)}
        )
    return found
