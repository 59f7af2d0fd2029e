"""What one session gets: parents that are taken whole, and steps that are taken out for a person."""

from dataclasses import replace

from forge_supervisor.plan import manual, sizing
from forge_supervisor.plan.choices import Unit
from forge_supervisor.plan.markdown.selection import states
from forge_supervisor.plan.nodes import Mark, Node


def without_steps_for_person(task: Node, *, optional: bool) -> list[Node]:
    """The heading as tasks: itself, and each step that is for a person, which its tick must not close."""
    if not any(map(manual.is_marked, task.steps)) or manual.is_marked(task):
        return [task]
    theirs = [s for s in task.steps if not s.mark.odd and any(map(manual.is_marked, (s, *s.ancestors())))]
    taken = set(theirs)
    rows = {row for step in theirs for row in step.rows}
    # The heading's own marks move to a parent, so that they are ticked with the last of these tasks.
    over = replace(task, kind="section", rows=[], steps=[], children=[], labels=())
    if not task.mark.text:
        over.mark = replace(task.mark, ticked="")
    if task.parent is not None:
        task.parent.children[task.parent.children.index(task)] = over
    task.parent, task.mark, task.statuses = over, Mark(task.row, 0, "", ""), {}
    task.steps = [step for step in task.steps if step not in taken]
    task.rows = [row for row in task.rows if row not in rows]
    for step in task.steps:
        step.children = [child for child in step.children if child not in taken]
    for step in theirs:
        if step.parent not in taken:
            step.parent, step.labels = over, (task.text, *step.labels)
            over.children.append(step)
        step.state = "open"
    over.children += [task] if task.steps else []
    over.state = task.state = "open"
    states.settle([*theirs, task], optional=optional)
    leaves = [step for step in theirs if not step.children]
    if not task.steps:
        return leaves
    first = [leaf for leaf in leaves if leaf.row < task.steps[0].row]
    return [*first, task, *leaves[len(first) :]]


def _words(node: Node, lines: list[str]) -> str:
    """Our notes under a ticked box are left out, or ticks would change a parent's size."""
    return " ".join([node.title, *(lines[row] for row in node.rows[1:] if row not in node.notes)])


def _can_be_whole(parent: Node, leaves: set[Node], unit: Unit, lines: list[str]) -> bool:
    parts = list(parent.walk())[1:]
    if parent.kind == "section" or any(part.mark.odd or manual.is_marked(part) for part in parts):
        return False
    return sizing.takes_whole(unit, [_words(part, lines) for part in parts if part in leaves])


def _swallow(parent: Node) -> None:
    beneath = list(parent.walk())[1:]
    parent.parts = [part for part in beneath if part.state != "skipped" or parent.state == "skipped"]
    parent.steps = [each for part in parent.parts for each in (part, *part.steps)]
    parent.aliases += tuple(filter(None, (name for part in beneath for name in (part.id, *part.aliases))))
    ends = [part.state for part in parent.parts if not part.children]
    if parent.state != "skipped":
        parent.state = "open" if "open" in ends else "done"
    parent.children = []


def gather(leaves: list[Node], unit: Unit, lines: list[str]) -> list[Node]:
    """The tasks, with the outermost parent that may be taken whole in place of its leaves."""
    if unit == "leaf":
        return leaves
    known = set(leaves)
    whole: dict[Node, bool] = {}
    tasks: dict[Node, None] = {}
    for leaf in leaves:
        task = leaf
        for parent in reversed(list(leaf.ancestors())):
            if parent not in whole:
                whole[parent] = _can_be_whole(parent, known, unit, lines)
            if whole[parent]:
                # A leaf that is not to run stays a task of its own, so that it is still listed.
                task = leaf if leaf.state == "skipped" != parent.state else parent
                break
        tasks[task] = None
    for task in tasks:
        if task not in known:
            _swallow(task)
    return list(tasks)
