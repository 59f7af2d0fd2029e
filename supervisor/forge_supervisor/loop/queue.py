"""Which tasks may start now. Pure decisions."""

import itertools
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import get_args

from forge_supervisor import plan as plans
from forge_supervisor.plan import Plan, Task
from forge_supervisor.store import TaskRow
from forge_supervisor.store.ledger import TaskState
from forge_supervisor.store.standing import standing


@dataclass
class Queue:
    ready: list[Task] = field(default_factory=list)
    """They may all start at once."""
    waiting: list[Task] = field(default_factory=list)
    blocked: list[TaskRow] = field(default_factory=list)
    for_person: list[Task] = field(default_factory=list)
    """The steps for a person whose turn has come."""
    counts: dict[str, int] = field(default_factory=lambda: dict.fromkeys(get_args(TaskState), 0))


def line_up(
    plan: Plan, epic: str | None, rows: Sequence[TaskRow], *, keep_going: bool, running: Collection[str] = ()
) -> Queue:
    by_id = {row.id: row for row in rows}
    states: dict[str, TaskState] = {task.id: task.state for task in plan.tasks}
    manual = {task.id for task in plan.tasks if task.for_person}
    for task in filter(None, map(plan.get, {*by_id, *running, *manual})):
        states[task.id] = "open" if task.id in running else standing(task, by_id.get(task.id))
    for step in plan.tasks:
        if step.runs_with:
            states[step.id] = "skipped" if states[step.runs_with] == "skipped" else "open"
    selected, queue = plan.select(epic), Queue()
    queue.counts |= Counter([states[task.id] for task in selected])
    left = {task.id: task for task in selected if states[task.id] in ("open", "blocked")}
    held = _held_back(plan, states) if keep_going and queue.counts["blocked"] else set()
    waits = _waits(plan, states, left.keys() - held)
    claimed = {path for name in left.keys() & running for path in _files(left[name])}
    stopped = False
    for name, task in left.items():
        if states[name] == "blocked" and task.for_person:
            # It leaves no work in the way of others, so only the order holds them up.
            queue.for_person += [] if name in waits else [task]
        elif states[name] == "blocked":
            queue.blocked.append(by_id[name])
            stopped = not keep_going
        elif name in running or task.runs_with:
            continue
        elif stopped or name in waits or name in held or not claimed.isdisjoint(_files(task)):
            queue.waiting.append(task)
        else:
            queue.ready.append(task)
            claimed |= _files(task)
    return queue


def _files(task: Task) -> set[str]:
    return {*task.targets, *task.mentions}


def _held_back(plan: Plan, states: Mapping[str, str]) -> set[str]:
    """The blocked tasks, and those that are stated to depend on one."""
    declared = plans.declared_prerequisites(plan)
    held, size = {name for name, state in states.items() if state == "blocked"}, 0
    while size != (size := len(held)):
        for name, state in states.items():
            if state == "open" and not held.isdisjoint(declared[name]):
                held.add(name)
    return held


def _waits(plan: Plan, states: Mapping[str, str], pending: set[str]) -> set[str]:
    """The tasks with a pending one before them, directly or through tasks that are not pending."""
    if not plan.states_order:
        # Plain file order, which needs no graph.
        pending = pending - {task.id for task in plan.tasks if task.runs_with}
        return set(itertools.islice(itertools.dropwhile(lambda name: name not in pending, states), 1, None))
    edges = plans.prerequisites(plan)
    waits: set[str] = set()
    for task in plan.tasks:
        before = edges[task.id]
        if not pending.isdisjoint(before):
            waits.add(task.id)
        elif task.depends is None:
            waits.update([task.id] if not waits.isdisjoint(before) else ())
        # A task's own `Depends:` holds even on a task outside the epic that was asked for.
        elif states[task.id] == "open" and any(_unfinished(plan, states, name, task) for name in before):
            waits.add(task.id)
    return waits


def _unfinished(plan: Plan, states: Mapping[str, str], name: str, task: Task) -> bool:
    other = plan.get(name)
    return other is not None and other.epic != task.epic and states[name] in ("open", "blocked")
