"""How Backlog.md's tasks stand to each other: parents, dependencies and order."""

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from forge_supervisor.errors import PlanError
from forge_supervisor.plan.folders.backlog_file import Settings, TaskFile, numbers
from forge_supervisor.plan.folders.layout import record
from forge_supervisor.plan.nodes import Layout, Node
from forge_supervisor.plan.task import Task

MAX_DEPTH = 20
_PRIORITIES = {"high": 0, "medium": 1, "low": 2}


def _rank(file: TaskFile) -> tuple[float, int, tuple[int, ...]]:
    """Backlog.md's own order."""
    ordinal = file.matter.text("ordinal")
    place = float(ordinal) if re.fullmatch(r"-?\d+(?:\.\d+)?", ordinal) else math.inf
    return place, _PRIORITIES.get(file.matter.text("priority").lower(), 3), numbers(file.id)


def _key(name: str) -> tuple[int, ...] | str:
    return numbers(name) or name.lower()


class Tree:
    """The tasks, with their parents and what they wait for."""

    def __init__(self, files: Iterable[TaskFile], settings: Settings) -> None:
        self.files = {file.id: file for file in sorted(files, key=_rank)}
        self._ids = {_key(name): name for name in self.files}
        self.nodes: dict[str, Node] = {}
        self._settings = settings
        for name in self.files:
            self._node(name, 0)

    def find(self, name: str) -> str | None:
        return name if name in self.files else self._ids.get(_key(name))

    def _node(self, name: str, depth: int) -> Node:
        if name not in self.nodes:
            file = self.files[name]
            above = self.find(file.matter.text("parent_task_id"))
            parent = self._node(above, depth + 1) if above and depth <= MAX_DEPTH else None
            if depth > MAX_DEPTH or (parent and len(list(parent.ancestors())) >= MAX_DEPTH):
                raise PlanError(
                    f"{file.source.path}, line {file.matter.rows.get('parent_task_id', 0) + 1}: its parents "
                    f"go round in a circle, or over {MAX_DEPTH} deep.",
                    "Correct `parent_task_id`.",
                )
            title = file.matter.text("title") or name
            node = self.nodes[name] = record(file.matter.rows["id"], name, title, parent)
            node.state = self._settings.state(file.status)
        return self.nodes[name]

    def family(self, name: str) -> list[TaskFile]:
        """Outermost first, and itself last."""
        above = [self.files[node.id or ""] for node in self.nodes[name].ancestors()]
        return [*reversed(above), self.files[name]]

    def depends(self, name: str) -> list[str]:
        """A subtask waits for all that its parents do, but not for them."""
        family = self.family(name)
        own = {file.id for file in family}
        named = (
            (file, self.find(each) or each)
            for file in family
            for each in file.matter.values.get("dependencies", ())
        )
        kept = (each for file, each in named if each not in own and not self._is_under(each, file, name))
        return list(dict.fromkeys(kept))

    def _is_under(self, other: str, file: TaskFile, name: str) -> bool:
        """A parent that names its own subtasks says nothing of their order."""
        return (
            file.id != name and other in self.nodes and self.nodes[file.id] in self.nodes[other].ancestors()
        )


def in_running_order(tasks: list[Task], layout: Layout) -> list[Task]:
    """As given, but each open task after the open ones that it waits for. A cycle comes last."""
    is_open = {task.id for task in tasks if task.state == "open"}
    waits, followers = [], defaultdict(list)
    for index, task in enumerate(tasks):
        waits.append(_waits_for(task, layout) & is_open)
        for name in waits[-1]:
            followers[name].append(index)
    ready, order = [index for index, names in enumerate(waits) if not names], []
    while ready:
        order.append(task := tasks[heapq.heappop(ready)])
        for index in followers[task.id]:
            waits[index].remove(task.id)
            if not waits[index]:
                heapq.heappush(ready, index)
    return order + [task for task, names in zip(tasks, waits, strict=True) if names]


def held_back(tasks: list[Task], layout: Layout, put_off: Iterable[str]) -> list[Task]:
    """What depends on a task that is put off is skipped with it."""
    followers = defaultdict(list)
    for task in tasks:
        for name in _waits_for(task, layout):
            followers[name].append(task.id)
    queue = list(put_off)
    held = set(queue)
    for name in queue:
        queue += [each for each in followers[name] if each not in held]
        held.update(followers[name])
    return [replace(task, state="skipped") if task.id in held else task for task in tasks]


def _waits_for(task: Task, layout: Layout) -> set[str]:
    names = task.depends or () if task.state == "open" else ()
    return {each for name in names for each in layout.families.get(name, [name])}
