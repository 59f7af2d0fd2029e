"""The plan's runnable units, with what the ledger adds."""

from typing import NotRequired, TypedDict

from forge_supervisor.plan import Plan
from forge_supervisor.store import Ledger
from forge_supervisor.store.standing import standing
from forge_supervisor.text import one_line


class TaskEntry(TypedDict):
    id: str
    title: str
    epic: str | None
    state: str
    line: int
    flags: NotRequired[list[dict[str, str]]]
    reason: NotRequired[str]


def task_list(plan: Plan, epic: str | None, ledger: Ledger, key: str) -> list[TaskEntry]:
    rows = {row.id: row for row in ledger.unfinished(key)}
    flags, listed = ledger.flags(key), []
    # A step that runs with a later one is shown as part of it.
    for task in (task for task in plan.select(epic) if not task.runs_with):
        state = standing(task.state, task.title, task.fingerprint, rows.get(task.id))
        entry: TaskEntry = {
            "id": task.id,
            "title": task.title,
            "epic": task.epic,
            "state": state,
            "line": task.line,
        }
        if steps := [f"{step.id}: {step.title}" for step in map(plan.get, task.joined) if step]:
            entry["title"] += f" (with {'; '.join(steps)})"
        if task.id in flags:
            entry["flags"] = flags[task.id]
        if state == "blocked":
            entry["reason"] = rows[task.id].reason
        listed.append(entry)
    return listed


def as_text(tasks: list[TaskEntry]) -> str:
    width = max((len(task["id"]) for task in tasks), default=0)
    lines = []
    for task in tasks:
        lines.append(f"{task['state']:8} {task['id']:{width}}  {one_line(task['title'], 110)}")
        if "reason" in task:
            lines.append(f"{'':8} {task['reason']}")
        lines += [f"{'':8} flagged, {flag['type']}: {flag['evidence']}" for flag in task.get("flags", ())]
    return "\n".join(lines)
