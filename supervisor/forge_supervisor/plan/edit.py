"""The edits that we make to a plan. Each returns the new bytes and writes nothing."""

import itertools
import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from forge_supervisor.errors import PlanError
from forge_supervisor.plan import disk
from forge_supervisor.plan.folders.layout import FolderLayout
from forge_supervisor.plan.markdown import progress
from forge_supervisor.plan.markdown.plain import plain
from forge_supervisor.plan.model import Plan, Record
from forge_supervisor.plan.nodes import Mark, Node
from forge_supervisor.plan.source import Draft, Source
from forge_supervisor.plan.task import Task

_NO_RECORD = Record()
_BY_LEAF = "Set `unit: leaf` to give each part a session of its own."


def _current(plan: Plan, task: Task) -> Task:
    found = plan.find(task)
    if found is None:
        raise PlanError(
            f"Task {task.id} ({task.title}) is no longer in {plan.path}.",
            "Put it back, or run the plan as it is.",
        )
    return found


def _unfinished(node: Node) -> bool:
    """A box with an odd mark counts: ticking its parent would close it."""
    if node.state != "open":
        return False
    return node.mark.odd or not node.children or any(map(_unfinished, node.children))


def _ticks(node: Node) -> list[Mark]:
    """The marks that a tick rewrites. A heading gets an `[x]` only where nothing else can show it."""
    marks = [mark for mark in node.statuses.values() if mark.ticked]
    if not node.mark.odd and (node.mark.text or node.kind == "record" or not (marks or node.steps)):
        marks.append(node.mark)
    return [mark for mark in marks if mark.ticked and not mark.done]


def _rewritten(plan: Plan, changes: Mapping[Mark, str]) -> Draft:
    draft = Draft(plan.layout.outline.source)
    for mark in sorted(changes, key=lambda mark: (-mark.start, -mark.end)):
        if changes[mark] != mark.text:
            draft.splice(mark.row, mark.start, mark.end, changes[mark])
    return draft


def tick(plan: Plan, task: Task, record: Record = _NO_RECORD) -> bytes:
    """Mark the task done. Ticking a task that is done changes nothing, so nothing is counted twice."""
    task = _current(plan, task)
    if task.state == "done":
        return plan.raw
    if task.joined:
        data = tick(plan, next(filter(None, map(plan.get, task.joined))))
        after = disk.parse(data, plan.path, plan.root, plan.choices)
        return tick(replace(after, tracks_state=plan.tracks_state), task, record)
    if isinstance(plan.layout, FolderLayout):
        return plan.layout.tick([task])
    node = outermost = plan.layout.nodes[task.id]
    marks = [mark for step in node.steps if step.state == "open" for mark in _ticks(step)]
    marks += _ticks(node)
    for parent in node.ancestors():
        if parent.state == "done" or parent.mark.odd:
            break
        if parent.state != task.state or any(c is not outermost and _unfinished(c) for c in parent.children):
            break
        if parent.optional and any(c is not outermost and c.state != "done" for c in parent.children):
            break
        marks += _ticks(parent)
        outermost = parent
    draft = _rewritten(plan, {mark: mark.ticked for mark in marks})
    if plan.tracks_state:
        progress.update(draft, plan, task, record, outermost)
    return draft.render()


def _annotated(plan: Plan, before: Plan, old: Task) -> Task | None:
    """Agents tick a box and add a remark to its line, which costs an id-less task its identity. Reopening
    a box is the safe mistake, so here a title that grew is taken for the same task."""
    title = before.layout.nodes[old.id].title
    grown = (t for t in plan.tasks if t.state == "done" and title in t.title and before.find(t) is None)
    return next(grown, None)


def _earlier_marks(node: Node, old: Node) -> Iterator[tuple[Mark, str]]:
    """Each of the node's marks, with what stood in its place."""
    if node.kind == "record" and not node.mark.text:
        # A record's status may be absent, and then its key has to be written too.
        yield node.mark, node.mark.ticked if old.mark.done else ""
    elif node.kind == "record" and not old.mark.text:
        yield node.mark, node.mark.unticked
    else:
        yield node.mark, old.mark.text
    for place, mark in node.statuses.items():
        if place in old.statuses:
            # A name in a list of finished tasks may be a range, which others share.
            if not (mark.done and old.statuses[place].done and not mark.ticked):
                yield mark, old.statuses[place].text
        elif mark.done or mark.withholds:
            yield mark, mark.unticked


def _as_before(now: Sequence[Node], then: Sequence[Node]) -> Iterator[tuple[Mark, str]]:
    """Pair boxes by text, or else by position. A ticked box that is new is opened."""
    earlier: defaultdict[str, deque[Node]] = defaultdict(deque)
    for node in then:
        earlier[node.text].append(node)
    for index, node in enumerate(now):
        if earlier[node.text]:
            yield from _earlier_marks(node, earlier[node.text].popleft())
        elif len(now) == len(then) and then[index].kind == node.kind:
            yield from _earlier_marks(node, then[index])
        else:
            yield from ((mark, mark.unticked) for mark in node.marks if mark.done)


def _with_joined_steps(plan: Plan, before: Plan, ids: Iterable[str]) -> list[str]:
    """A joined step's mark goes back with that of its unit, and stays where the unit's tick does."""
    tasks = list(filter(None, map(before.get, ids)))
    names = dict.fromkeys(name for task in tasks for name in (*task.joined, task.id))
    for task in tasks:
        unit = before.get(task.runs_with or "")
        now = unit and plan.find(unit)
        if now and now.state == "done" and task.runs_with not in names:
            names.pop(task.id, None)
    return list(names)


def restore_marks(plan: Plan, before: Plan, ids: Iterable[str]) -> bytes:
    """Put back the marks that `before` had for these tasks (ids as in `before`), keeping every other edit."""
    if isinstance(plan.layout, FolderLayout):
        return plan.layout.restore(before.layout, _with_joined_steps(plan, before, ids))
    changes: dict[Mark, str] = {}
    for task_id in _with_joined_steps(plan, before, ids):
        old = before.get(task_id)
        new = old and (plan.find(old) or _annotated(plan, before, old))
        if old is None or new is None:
            continue
        then, now = before.layout.nodes[old.id], plan.layout.nodes[new.id]
        changes.update(_as_before([now], [then]))
        changes.update(_as_before(now.steps, then.steps))
        parents = _as_before(list(now.ancestors()), list(then.ancestors()))
        changes.update(
            (mark, text) for mark, text in parents if mark.done or mark.withholds or old.state != "open"
        )
    return _rewritten(plan, changes).render()


def restore_odd_marks(raw: bytes, before: Plan, tasks: Iterable[Task]) -> tuple[bytes, list[Task]]:
    """Put back the marks of these tasks' boxes where they have become such as `[!]`, and say whose had.

    It goes by lines, since a box with such a mark is no task, and what is left may not read as a plan.
    """
    source, earlier = Source(raw, before.path), before.layout.outline.source.lines
    gone, new = Counter(earlier) - Counter(source.lines), Counter(source.lines) - Counter(earlier)
    rows = [row for row, line in enumerate(source.lines) if line in new]
    draft, restored = Draft(source), {}
    for task in tasks:
        node = before.layout.nodes[task.id]
        for box in (node, *node.steps, *node.ancestors()):
            line, mark = earlier[box.row], box.mark
            if box.kind != "box" or line not in gone:
                continue
            start, rest = re.escape(line[: mark.start]), re.escape(line[mark.end :].rstrip())
            remarked = re.compile(rf"{start}([^\]]*){rest}(?!\w)")
            for row in rows:
                if match := remarked.match(source.lines[row]):
                    rows.remove(row)
                    if replace(mark, text=match[1]).odd:
                        draft.splice(row, *match.span(1), mark.text)
                        restored[task.id] = task
                    break
    return draft.render(), list(restored.values())


def reopen(plan: Plan, tasks: Iterable[Task]) -> bytes:
    """Clear the marks that make these tasks done, where no earlier reading says what they were."""
    if isinstance(plan.layout, FolderLayout):
        return plan.layout.reopen(tasks)
    nodes = [plan.layout.nodes[task.id] for task in tasks]
    marks = [mark for node in nodes for each in (node, *node.steps, *node.ancestors()) for mark in each.marks]
    return _rewritten(plan, {mark: mark.unticked for mark in marks if mark.done}).render()


def add_subtasks(plan: Plan, task: Task, titles: Sequence[str]) -> bytes:
    """Write `titles` as the task's children, numbered after it. They become the runnable units."""
    task = _current(plan, task)
    node, outline = plan.layout.nodes[task.id], plan.layout.outline
    texts = list(filter(None, map(plain, titles)))
    by_hand = f"Replace it with smaller tasks in {plan.path} by hand."
    if not texts:
        raise PlanError(f"No smaller tasks were given for {task.id}.", by_hand)
    if task.state == "done":
        raise PlanError(f"Task {task.id} is done, so there is nothing to split.", "Name an open task.")
    if node.kind in ("row", "record"):
        raise PlanError(f"Task {task.id} cannot be split: a {node.kind} has no subtasks.", by_hand)
    if node.parts:
        raise PlanError(f"Task {task.id} is a parent that is taken whole.", _BY_LEAF)
    if node.steps:
        raise PlanError(
            f"Task {task.id} cannot be split: boxes under its heading are steps, not tasks.", by_hand
        )
    taken = plan.layout.nodes.keys() | plan.layout.families.keys()
    free = (name for number in itertools.count(1) if (name := f"{task.id}.{number}") not in taken)
    children = {next(free): text for text in texts}
    draft = Draft(outline.source)
    for name, text in children.items():
        if node.kind == "box":
            lines = [f"{progress.child_margin(outline, node)}- [ ] Task {name}: {text}"]
        else:
            lines = ["", f"{'#' * (outline.headings[node.row].level + 1)} Task {name}: {text}"]
        draft.add_after(node.last_indented, lines)
    data = draft.render()
    after = disk.parse(data, plan.path, plan.root, plan.choices)
    if any(whole.parts and whole.row == node.row for whole in after.layout.nodes.values()):
        raise PlanError(f"The parts of task {task.id} would be taken whole again.", _BY_LEAF)
    if len(after.tasks) != len(plan.tasks) + len(children) - 1 or not all(map(after.get, children)):
        raise PlanError(f"Task {task.id} cannot be split: markdown cannot nest anything under it.", by_hand)
    return data
