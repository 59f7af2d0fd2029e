"""The morning's questions, answered from the plan and the ledger."""

import json
import sqlite3
import statistics
from collections.abc import Mapping
from typing import Any

from forge_supervisor.plan import Plans
from forge_supervisor.store import Ledger
from forge_supervisor.store.standing import IN_PLANS, epic_used, flagged, sessions_of
from forge_supervisor.text import iso
from forge_supervisor.views.advice import ceiling_advice, thinking_advice
from forge_supervisor.views.needs import needs
from forge_supervisor.views.rungs import rungs
from forge_supervisor.views.tasks import TaskEntry, tasks_of

_BY_TASK = (
    "SELECT task, epic, sum(kind = 'work') AS sessions, sum(tokens) AS tokens, total(cost) AS cost,"
    " sum(input_tokens + output_tokens) AS spend, max(cost_estimated) AS estimated, max(ended) AS ended,"
    " sum(thinking_tokens) AS thinking_tokens"
    " FROM sessions WHERE plan = ? AND kind NOT IN ('plan', 'preflight') GROUP BY task ORDER BY min(id)"
)
_GONE = {"title": "", "state": "gone", "commit_id": None}
_SAVINGS = (
    "SELECT stage, processor, sum(savings.tokens) AS tokens, count(*) AS times FROM savings"
    f" JOIN sessions ON sessions.id = session WHERE {IN_PLANS} GROUP BY stage, processor ORDER BY 3 DESC"
)


def report(plans: Plans, ledger: Ledger, budgets: Mapping[str, int], *, bookkeeping: bool) -> dict[str, Any]:
    keys = list(plans.by_key)
    listed: list[TaskEntry] = []
    tasks: dict[tuple[str, str], dict[str, Any]] = {}
    epics: list[dict[str, Any]] = []
    for key in keys:
        own_listed = tasks_of(plans, key, None, ledger)
        own_tasks = _worked_on(plans, key, ledger, own_listed)
        own_epics = _epics(plans, key, ledger, budgets, bookkeeping=bookkeeping)
        _add_up(own_epics, own_listed, list(own_tasks.values()))
        listed += own_listed
        tasks |= {(key, name): task for name, task in own_tasks.items()}
        epics += own_epics.values()
    done = {place: task for place, task in tasks.items() if task["state"] == "done" and task["sessions"]}
    sessions = sessions_of(ledger, keys)
    flags = flagged(ledger, plans, keys)
    return {
        "plan": plans.title if plans.several else keys[0],
        "totals": _totals(sessions, list(done.values()), listed),
        "blocked": [task for task in listed if task["state"] == "blocked"],
        "flagged": flags,
        "needs_you": needs(listed, flags),
        "epics": epics,
        "tasks": list(tasks.values()),
        "savings": list(map(dict, ledger.db.run(_SAVINGS, json.dumps(keys)))),
        "ceiling": ceiling_advice(sessions),
        "thinking": thinking_advice(sessions),
        "rungs": rungs(ledger, keys, set(done)),
    }


def _worked_on(plans: Plans, key: str, ledger: Ledger, listed: list[TaskEntry]) -> dict[str, dict[str, Any]]:
    """The tasks of one plan that have had a session, by id."""
    by_name = {task["id"]: task for task in listed}
    rows = {
        row["id"]: dict(row)
        for row in ledger.db.run("SELECT id, title, state, commit_id FROM tasks WHERE plan = ?", key)
    }
    tasks = {}
    for row in ledger.db.run(_BY_TASK, key):
        name, recorded = plans.name(key, row["task"]), rows.get(row["task"], _GONE)
        known = by_name.get(name, recorded)
        in_plan = plans.by_key[key].get(row["task"])
        tasks[row["task"]] = {
            "id": name,
            "title": known["title"],
            "state": known["state"],
            "budget": in_plan and in_plan.budget,
            **{each: row[each] for each in ("epic", "sessions", "tokens", "spend", "thinking_tokens")},
            "cost": round(row["cost"], 4),
            "cost_estimated": bool(row["estimated"]),
            "ended": row["ended"] and iso(row["ended"]),
            "commit": recorded["commit_id"],
        }
    return tasks


def _epics(
    plans: Plans, key: str, ledger: Ledger, budgets: Mapping[str, int], *, bookkeeping: bool
) -> dict[str, dict[str, Any]]:
    plan = plans.by_key[key]
    return {
        epic.id: {
            "id": plans.epic_name(key, epic.id),
            "title": epic.title,
            "budget": budgets.get(epic.id, epic.budget),
            "used": epic_used(
                ledger, key, epic.id, epic.used, table_is_kept=plan.tracks_state and bookkeeping
            ),
            "done": 0,
            "tasks": 0,
            "cost": 0.0,
        }
        for epic in plan.epics.values()
    }


def _totals(
    sessions: list[sqlite3.Row], done: list[dict[str, Any]], listed: list[TaskEntry]
) -> dict[str, Any]:
    sessions_per_task = None
    if done:
        sessions_per_task = round(statistics.fmean(task["sessions"] for task in done), 2)
    return {
        "done": len(done),
        "open": sum(task["state"] == "open" for task in listed),
        "sessions": sum(row["kind"] == "work" for row in sessions),
        "sessions_per_task": sessions_per_task,
        "spend": sum(row["input_tokens"] + row["output_tokens"] for row in sessions),
        "thinking_tokens": sum(row["thinking_tokens"] for row in sessions),
        "cost": round(sum(row["cost"] for row in sessions), 4),
        "cost_estimated": any(row["cost_estimated"] for row in sessions),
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
