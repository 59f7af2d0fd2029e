"""The morning's questions, answered from the plan and the ledger."""

import statistics
from collections.abc import Mapping
from typing import Any

from forge_supervisor.plan import Plan
from forge_supervisor.store import Ledger
from forge_supervisor.store.standing import epic_used
from forge_supervisor.text import iso
from forge_supervisor.views.advice import ceiling_advice, thinking_advice
from forge_supervisor.views.rungs import rungs
from forge_supervisor.views.tasks import TaskEntry, task_list

_BY_TASK = (
    "SELECT task, epic, sum(kind = 'work') AS sessions, sum(tokens) AS tokens, total(cost) AS cost,"
    " sum(input_tokens + output_tokens) AS spend, max(cost_estimated) AS estimated, max(ended) AS ended,"
    " sum(thinking_tokens) AS thinking_tokens"
    " FROM sessions WHERE plan = ? GROUP BY task ORDER BY min(id)"
)
_GONE = {"title": "", "state": "gone", "commit_id": None}
_SAVINGS = (
    "SELECT stage, processor, sum(savings.tokens) AS tokens, count(*) AS times FROM savings"
    " JOIN sessions ON sessions.id = session WHERE plan = ? GROUP BY stage, processor ORDER BY 3 DESC"
)


def report(
    plan: Plan, ledger: Ledger, key: str, budgets: Mapping[str, int], *, table_is_kept: bool
) -> dict[str, Any]:
    listed = {task["id"]: task for task in task_list(plan, None, ledger, key)}
    rows = {
        row["id"]: dict(row)
        for row in ledger.db.run("SELECT id, title, state, commit_id FROM tasks WHERE plan = ?", key)
    }
    tasks: list[dict[str, Any]] = []
    for row in ledger.db.run(_BY_TASK, key):
        recorded = rows.get(row["task"], _GONE)
        known = listed.get(row["task"], recorded)
        in_plan = plan.get(row["task"])
        tasks.append(
            {
                "id": row["task"],
                "title": known["title"],
                "state": known["state"],
                "budget": in_plan and in_plan.budget,
                **{name: row[name] for name in ("epic", "sessions", "tokens", "spend", "thinking_tokens")},
                "cost": round(row["cost"], 4),
                "cost_estimated": bool(row["estimated"]),
                "ended": row["ended"] and iso(row["ended"]),
                "commit": recorded["commit_id"],
            }
        )
    epics = {
        epic.id: {
            "id": epic.id,
            "title": epic.title,
            "budget": budgets.get(epic.id, epic.budget),
            "used": epic_used(ledger, key, epic.id, epic.used, table_is_kept=table_is_kept),
            "done": 0,
            "tasks": 0,
            "cost": 0.0,
        }
        for epic in plan.epics.values()
    }
    _add_up(epics, list(listed.values()), tasks)
    done = [task for task in tasks if task["state"] == "done" and task["sessions"]]
    sessions_per_task = None
    if done:
        sessions_per_task = round(statistics.fmean(task["sessions"] for task in done), 2)
    return {
        "plan": key,
        "totals": {
            "done": len(done),
            "open": sum(task["state"] == "open" for task in listed.values()),
            "sessions": sum(task["sessions"] for task in tasks),
            "sessions_per_task": sessions_per_task,
            "spend": sum(task["spend"] for task in tasks),
            "thinking_tokens": sum(task["thinking_tokens"] for task in tasks),
            "cost": round(sum(task["cost"] for task in tasks), 4),
            "cost_estimated": any(task["cost_estimated"] for task in tasks),
        },
        "blocked": [task for task in listed.values() if task["state"] == "blocked"],
        "flagged": ledger.flagged(key),
        "epics": list(epics.values()),
        "tasks": tasks,
        "savings": list(map(dict, ledger.db.run(_SAVINGS, key))),
        "ceiling": ceiling_advice(ledger, key),
        "thinking": thinking_advice(ledger, key),
        "rungs": rungs(ledger, key, {task["id"] for task in done}),
    }


def _add_up(epics: dict[str, dict[str, Any]], listed: list[TaskEntry], worked: list[dict[str, Any]]) -> None:
    for task in listed:
        epic = epics.get(task["epic"] or "")
        if epic and task["state"] != "skipped":
            epic["tasks"] += 1
            epic["done"] += task["state"] == "done"
    for spent in worked:
        if epic := epics.get(spent["epic"]):
            epic["cost"] = round(epic["cost"] + spent["cost"], 4)
