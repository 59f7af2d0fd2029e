"""Where a project stands, from its plan and its ledger, whether or not a supervisor is running."""

import contextlib
import shlex
import time
from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import Any

from forge_supervisor import plan as plans
from forge_supervisor.errors import ForgeError, PlanError
from forge_supervisor.ipc import CONTROL_SOCKET, ask
from forge_supervisor.project import Project
from forge_supervisor.store import Ledger, StateFolder
from forge_supervisor.text import iso, one_line
from forge_supervisor.views.tasks import task_list

STATES = ("done", "open", "blocked", "skipped")


def status(project: Project, ledger: Ledger, plan_path: Path) -> dict[str, Any]:
    key, pid = project.plan_key(plan_path), StateFolder(project.state).holder()
    tasks, problem = [], None
    try:
        tasks = task_list(plans.load(plan_path, project.root), None, ledger, key)
    except PlanError as error:
        if not StateFolder(project.state).ledger.exists():
            raise
        problem = str(error)
    spend = ledger.plan_spend(key)
    live = ledger.db.run("SELECT * FROM sessions WHERE ended IS NULL") if pid is not None else []
    columns = ("task", "kind", "agent", "tokens", "warning", "critical", "ceiling", "calls")
    waits = [
        {"reason": row["reason"], "detail": row["detail"], "until": iso(row["until"])}
        for row in ledger.waits()
    ]
    told: dict[str, Any] = {}
    if pid is not None:
        # The ledger answers for a supervisor that is too busy to.
        with contextlib.suppress(ForgeError):
            told = ask(project.state / CONTROL_SOCKET, {"command": "status"}, timeout=2) or {}
    doing, titles = told.get("doing", {}), {task["id"]: task["title"] for task in tasks}
    epic = told.get("epic") or next(
        (task["epic"] for task in tasks if task["state"] in ("open", "blocked")), None
    )
    return {
        "paused": bool(ledger.fact("paused")),
        "running": pid is not None,
        "pid": pid,
        "plan": project.show(plan_path),
        "plan_problem": problem,
        "tasks": _counts(tasks),
        "epic": epic and {"id": epic, "tasks": _counts([task for task in tasks if task["epic"] == epic])},
        "next": next((task for task in tasks if task["state"] == "open"), None),
        "blocked": [task for task in tasks if task["state"] == "blocked"],
        "flagged": ledger.flagged(key),
        "sessions": [
            {
                "session": row["id"],
                "title": titles.get(row["task"], ""),
                "doing": doing.get(str(row["id"]), ""),
            }
            | {name: row[name] for name in columns}
            for row in live
        ],
        "waiting": told.get("waiting") or (waits[-1] if waits else None),
        "spend": {
            "tokens": spend.tokens,
            "cost": round(spend.cost, 4),
            "cost_today": round(ledger.cost_today(), 4),
        },
    }


def _counts(tasks: list[dict[str, Any]]) -> dict[str, int]:
    counts = Counter(task["state"] for task in tasks)
    return {state: counts[state] for state in STATES}


def span(seconds: float) -> str:
    minutes, rest = divmod(max(0, round(seconds)), 60)
    return f"{minutes // 60}h {minutes % 60:02}m" if minutes >= 60 else f"{minutes}m {rest:02}s"


def wait_text(wait: dict[str, Any]) -> str:
    text = f"Waiting ({wait['reason'].replace('_', ' ')})"
    if wait["until"]:
        until = datetime.fromisoformat(wait["until"]).astimezone()
        text += f" for {span(until.timestamp() - time.time())}, until {until:%a %H:%M %Z}"
    return f"{text}. {wait['detail']}"


def needs_a_person(now: dict[str, Any]) -> list[str]:
    """What is blocked or flagged, each with the command to type."""
    lines = []
    for task in now["blocked"]:
        lines.append(f"Task {task['id']} is blocked: {task['reason']}")
        lines.append(f"  Then: forge-supervisor retry {shlex.quote(task['id'])}")
    for task in now["flagged"]:
        lines.append(f"{task['id']} is flagged for review:")
        lines += [f"  {flag['type'].replace('_', ' ')}: {flag['evidence']}" for flag in task["flags"]]
        lines.append(f"  Then: forge-supervisor clear {shlex.quote(task['id'])}")
    return lines


def as_text(now: dict[str, Any]) -> str:
    counts = ", ".join(f"{number} {state}" for state, number in now["tasks"].items() if number)
    lines = [
        f"Running as process {now['pid']}." if now["running"] else "Not running.",
        now["plan_problem"] or f"{now['plan']}: {counts}.",
    ]
    lines += [
        f"Session {s['session']} ({s['agent']}) is on task {s['task']}: {s['tokens']:,} of {s['ceiling']:,} tokens."
        for s in now["sessions"]
    ]
    if now["next"] and not now["sessions"]:
        lines.append(f"Next: {now['next']['id']}  {one_line(now['next']['title'], 100)}")
    if now["paused"]:
        lines.append("Paused. `forge-supervisor resume` carries on.")
    if now["waiting"] and now["waiting"]["reason"] not in ("paused", "blocked"):
        lines.append(wait_text(now["waiting"]))
    lines += needs_a_person(now)
    if (spend := now["spend"])["tokens"]:
        lines.append(
            f"Spent {spend['tokens']:,} tokens and ${spend['cost']:.2f} (${spend['cost_today']:.2f} today)."
        )
    return "\n".join(lines)
