"""The plan's runnable units, with what the ledger adds."""

from pathlib import Path
from typing import Any

from forge_supervisor.errors import PlanError
from forge_supervisor.plan import Plan, locate
from forge_supervisor.project import Project
from forge_supervisor.store import Ledger
from forge_supervisor.store.standing import standing
from forge_supervisor.text import one_line


def task_list(plan: Plan, epic: str | None, ledger: Ledger, key: str) -> list[dict[str, Any]]:
    rows = {row.id: row for row in ledger.unfinished(key)}
    flags, listed = ledger.flags(key), []
    for task in plan.select(epic):
        state = standing(task.state, task.title, task.fingerprint, rows.get(task.id))
        entry: dict[str, Any] = {
            "id": task.id,
            "title": task.title,
            "epic": task.epic,
            "state": state,
            "line": task.line,
        }
        entry |= {"flags": flags[task.id]} if task.id in flags else {}
        listed.append(entry | ({"reason": rows[task.id].reason} if state == "blocked" else {}))
    return listed


def as_text(tasks: list[dict[str, Any]]) -> str:
    width = max((len(task["id"]) for task in tasks), default=0)
    lines = []
    for task in tasks:
        lines.append(f"{task['state']:8} {task['id']:{width}}  {one_line(task['title'], 110)}")
        if "reason" in task:
            lines.append(f"{'':8} {task['reason']}")
        lines += [f"{'':8} flagged, {flag['type']}: {flag['evidence']}" for flag in task.get("flags", ())]
    return "\n".join(lines)


def current_plan(project: Project, named: str | None, ledger: Ledger, *, prefer_last: bool) -> Path:
    """The plan that was named, else the usual one or the one that last ran."""
    last = None if named else ledger.fact("plan")
    if last and prefer_last and project.plan_path(last).exists():
        return project.plan_path(last)
    try:
        return locate(project.root, Path(named).expanduser() if named else None)
    except PlanError:
        if not last:
            raise
        return project.plan_path(last)
