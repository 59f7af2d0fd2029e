"""Opening again a task that is done, however the plan has been edited since. It writes nothing."""

from collections.abc import Iterable
from dataclasses import dataclass

from forge_supervisor.plan import disk, edit
from forge_supervisor.plan.markdown import regress
from forge_supervisor.plan.model import Plan
from forge_supervisor.plan.task import Task


@dataclass(frozen=True)
class Untick:
    tasks: tuple[Task, ...]
    """A task, after the steps that its tick closed with it."""
    before: Plan | None = None
    """The plan before the tick, if that is known. It says how each mark was spelled."""
    lessons: tuple[str, ...] = ()


def untick(plan: Plan, unticks: Iterable[Untick], *, bookkeeping: bool) -> bytes:
    """What is open already stays as it is."""
    for each in unticks:
        if not _still_done(plan, each):
            continue
        if before := each.before:
            earlier = filter(None, map(before.find, each.tasks))
            plan = _reread(
                plan, edit.restore_marks(plan, before, [t.id for t in earlier if t.state == "open"])
            )
        if left := _still_done(plan, each):
            plan = _reread(plan, edit.reopen(plan, left))
        if plan.tracks_state and bookkeeping and (task := plan.find(each.tasks[-1])):
            plan = _reread(plan, regress.update(plan, task, each.lessons).render())
            plan = _reread(plan, regress.point_at_next_task(plan).render())
    return plan.raw


def _still_done(plan: Plan, each: Untick) -> list[Task]:
    return [task for task in map(plan.find, each.tasks) if task and task.state == "done"]


def _reread(plan: Plan, data: bytes) -> Plan:
    return plan if data == plan.raw else disk.parse(data, plan.path, plan.root, plan.choices)
