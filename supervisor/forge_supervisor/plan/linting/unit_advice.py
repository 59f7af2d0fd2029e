"""Whether a plan's leaves are so small that `unit: auto` would serve it better."""

from dataclasses import replace

from forge_supervisor.plan import disk
from forge_supervisor.plan.model import Plan

MIN_SESSIONS_SAVED = 3


def _sessions(plan: Plan) -> int:
    return sum(task.state == "open" and not task.runs_with for task in plan.tasks)


def gain_from_auto(plan: Plan) -> tuple[int, int] | None:
    """The open tasks now and with `unit: auto`, if that is a third fewer or better."""
    if plan.choices.unit != "leaf" or not any(task.parents for task in plan.tasks):
        return None
    now = _sessions(plan)
    then = _sessions(disk.parse(plan.raw, plan.path, plan.root, replace(plan.choices, unit="auto")))
    return (now, then) if now - then >= max(MIN_SESSIONS_SAVED, now / 3) else None
