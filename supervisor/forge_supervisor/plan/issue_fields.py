"""Taking back an `Issue:` field that an agent wrote, which would close an issue of its choice."""

import re
from collections.abc import Iterable

from forge_supervisor.plan.folders.layout import FolderLayout
from forge_supervisor.plan.model import Plan
from forge_supervisor.plan.source import Draft
from forge_supervisor.plan.task import Task


def gained(before: Plan, after: Plan) -> list[tuple[Task, int]]:
    """The tasks of `after` that name an issue which they did not. One that was reworded or split keeps its own."""
    inherited = {number for task in before.tasks if not after.find(task) for number in task.issues}
    found = []
    for task in filter(lambda task: task.issues, after.tasks):
        old = before.find(task)
        had = old.issues if old else inherited
        found += [(task, number) for number in task.issues if number not in had]
    return found


def disarm(plan: Plan, before: Plan, fields: Iterable[tuple[Task, int]]) -> bytes:
    """In those tasks, write each `#12` as `no. 12`, which is only text."""
    if isinstance(plan.layout, FolderLayout):
        # Their readers take no such field.
        return plan.raw
    source, earlier = plan.layout.outline.source, set(before.layout.outline.source.lines)
    spans: set[tuple[int, int]] = set()
    for task, number in fields:
        if (now := plan.find(task)) is None:
            continue
        leaf = plan.layout.nodes[now.id]
        nodes = [
            each for node in (leaf, *leaf.parts, *leaf.ancestors()) for each in (node, node.detail) if each
        ]
        rows: Iterable[int] = [row for node in nodes for row in (node.row, *node.rows)]
        if leaf.kind == "record":
            # A record does not know its rows.
            rows = [row for row, line in enumerate(source.lines) if line not in earlier]
        for row in rows:
            spans |= {(row, match.start()) for match in re.finditer(rf"#{number}(?!\d)", source.lines[row])}
    draft = Draft(source)
    for row, start in sorted(spans, reverse=True):
        draft.splice(row, start, start + 1, "no. ")
    return draft.render()
