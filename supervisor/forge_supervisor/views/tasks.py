"""The plan's runnable units, with what the ledger adds."""

from typing import NotRequired, TypedDict

from forge_supervisor.plan import Plans
from forge_supervisor.store import Ledger
from forge_supervisor.store.standing import FOR_A_PERSON, question_of, standing
from forge_supervisor.text import one_line


class TaskEntry(TypedDict):
    id: str
    title: str
    epic: str | None
    state: str
    line: int
    plan: NotRequired[str]
    """Its file, where there are several."""
    flags: NotRequired[list[dict[str, str]]]
    reason: NotRequired[str]
    question: NotRequired[str]
    """The whole of it, if the agent asked one."""


def task_list(plans: Plans, epic: str | None, ledger: Ledger) -> list[TaskEntry]:
    return [entry for key in plans.with_epic(epic) for entry in tasks_of(plans, key, epic, ledger)]


def tasks_of(plans: Plans, key: str, epic: str | None, ledger: Ledger) -> list[TaskEntry]:
    plan = plans.by_key[key]
    rows = {row.id: row for row in ledger.unfinished(key)}
    flags, listed = ledger.flags(key), []
    # A step that runs with a later one is shown as part of it.
    for task in (task for task in plan.select(epic) if not task.runs_with):
        state = standing(task, rows.get(task.id))
        entry: TaskEntry = {
            "id": plans.name(key, task.id),
            "title": task.title,
            "epic": task.epic,
            "state": state,
            "line": task.line,
        }
        if steps := [f"{step.id}: {step.title}" for step in map(plan.get, task.joined) if step]:
            entry["title"] += f" (with {'; '.join(steps)})"
        if plans.several:
            entry["plan"] = plans.file(key)
        if task.id in flags:
            entry["flags"] = flags[task.id]
        if state == "blocked":
            entry["reason"] = FOR_A_PERSON if task.for_person else rows[task.id].reason
            if not task.for_person and (question := question_of(rows[task.id])):
                entry["question"] = question
        listed.append(entry)
    return listed


def as_text(tasks: list[TaskEntry]) -> str:
    width = max((len(task["id"]) for task in tasks), default=0)
    lines, plan = [], None
    for task in tasks:
        if task.get("plan") != plan:
            plan = task["plan"]
            lines.append(f"{plan}:")
        lines.append(f"{task['state']:8} {task['id']:{width}}  {one_line(task['title'], 110)}")
        if "reason" in task:
            lines.append(f"{'':8} {task['reason']}")
        lines += [f"{'':8} flagged, {flag['type']}: {flag['evidence']}" for flag in task.get("flags", ())]
    return "\n".join(lines)
