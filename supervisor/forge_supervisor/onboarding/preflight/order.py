"""The night's order: the real queue is asked again and again, as if each task it gives were then done."""

import itertools
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from forge_supervisor.config import Settings
from forge_supervisor.loop.queue import Queue, line_up
from forge_supervisor.plan import Plan, Task
from forge_supervisor.store import TaskRow
from forge_supervisor.store.standing import standing
from forge_supervisor.task import OldFailure

EFFORT = 300_000
"""Each round reads the whole plan, so in a long plan only this many rounds times tasks are looked at."""
FEWEST_ROUNDS = 60

End = Literal["done", "max_tasks", "blocked", "waiting", "too_far"]


@dataclass(frozen=True)
class Entry:
    key: str
    """Its plan's, in the ledger."""
    task: Task
    reason: str = ""


@dataclass
class Order:
    will_run: list[Entry] = field(default_factory=list)
    rounds: int = 0
    """How many tasks long the night is, counting as one those that run side by side."""
    for_person: list[Entry] = field(default_factory=list)
    blocked: list[Entry] = field(default_factory=list)
    stops_at: list[Entry] = field(default_factory=list)
    """Those of both whose turn comes."""
    not_reached: list[Entry] = field(default_factory=list)
    end: End = "done"


def order_of(
    plans: Mapping[str, Plan], epic: str | None, rows: Sequence[TaskRow], settings: Settings
) -> Order:
    order = Order()
    for key, plan in plans.items():
        own = {row.id: row for row in rows if row.plan == key and not _is_excused(row, settings)}
        stopped = order.end in ("max_tasks", "too_far") or (order.end != "done" and not settings.keep_going)
        queue = line_up(plan, epic, list(own.values()), keep_going=settings.keep_going)
        if not stopped:
            queue = _work_through(order, key, plan, epic, own, settings)
        left = {task.id for task in (*queue.ready, *queue.waiting)}
        reasons = {row.id: row.reason for row in queue.blocked}
        for task in plan.select(epic):
            if not stopped and (task.id in reasons or task in queue.for_person):
                order.stops_at.append(Entry(key, task))
            if task.for_person and standing(task, own.get(task.id)) == "blocked":
                order.for_person.append(Entry(key, task))
            elif task.id in reasons:
                order.blocked.append(Entry(key, task, reasons[task.id]))
            elif task.id in left:
                order.not_reached.append(Entry(key, task))
    return order


def _is_excused(row: TaskRow, settings: Settings) -> bool:
    """The run would open it again, since the tests that blocked it may now fail."""
    old_tests = row.chain is not None and row.chain.effort.old_failure is OldFailure.TESTS
    return row.state == "blocked" and old_tests and settings.allow_failing


def _work_through(
    order: Order, key: str, plan: Plan, epic: str | None, rows: dict[str, TaskRow], settings: Settings
) -> Queue:
    """Adds to `order`, and returns the queue as the night leaves it."""
    rounds_left = max(FEWEST_ROUNDS, EFFORT // max(1, len(plan.tasks)))
    while True:
        queue = line_up(plan, epic, list(rows.values()), keep_going=settings.keep_going)
        places = (settings.max_tasks or sys.maxsize) - len(order.will_run)
        if not (queue.ready and places and rounds_left):
            break
        if plan.states_order:
            starting = queue.ready[: min(places, settings.jobs)]
            order.rounds += 1
        else:
            starting = _up_to_a_block(plan, queue, rows)[:places]
            order.rounds += len(starting)
        for task in starting:
            order.will_run.append(Entry(key, task))
            # To the queue a skipped task is as good as done, and this needs no new reading of the plan.
            rows[task.id] = TaskRow(key, task.id, "skipped", task.title, task.epic, task.fingerprint)
        rounds_left -= 1
    if queue.ready:
        order.end = "too_far" if places else "max_tasks"
    elif queue.blocked or queue.for_person:
        order.end = "blocked"
    elif queue.waiting:
        order.end = "waiting"
    return queue


def _up_to_a_block(plan: Plan, queue: Queue, rows: Mapping[str, TaskRow]) -> list[Task]:
    """In plain file order each task follows the last, so the queue need not be asked in between."""
    first, waiting = queue.ready[0], {task.id for task in queue.waiting}
    later = plan.tasks[plan.tasks.index(first) + 1 :]
    clear = itertools.takewhile(lambda task: standing(task, rows.get(task.id)) != "blocked", later)
    return [first, *(task for task in clear if task.id in waiting)]
