"""Keeping a FORGE progress file true when a task is opened again. What was spent on it stays counted."""

from forge_supervisor.plan.markdown import progress
from forge_supervisor.plan.markdown.plain import plain
from forge_supervisor.plan.model import Plan, Record
from forge_supervisor.plan.nodes import Node
from forge_supervisor.plan.source import Draft
from forge_supervisor.plan.syntax import sections
from forge_supervisor.plan.syntax.outline import ITEM, Heading
from forge_supervisor.plan.task import Task


def update(plan: Plan, task: Task, lessons: tuple[str, ...]) -> Draft:
    """The task's marks have been cleared already."""
    draft, node = Draft(plan.layout.outline.source), plan.layout.nodes[task.id]
    draft.remove(node.notes)
    if node.notes and node.kind != "box" and not draft.source.lines[node.notes[0] - 1].strip():
        draft.remove([node.notes[0] - 1])
    _unshelve(draft, plan, [node, *node.ancestors()][-1])
    _remove_lessons(draft, plan, lessons)
    progress.update_budget(draft, plan, task.epic, tokens=0, finished=False)
    return draft


def point_at_next_task(plan: Plan) -> Draft:
    draft = Draft(plan.layout.outline.source)
    following = next((task for task in plan.tasks if task.state == "open"), None)
    progress.update_state(draft, plan, following, Record())
    return draft


def _unshelve(draft: Draft, plan: Plan, root: Node) -> None:
    """Move a top-level box from Completed to the head of the tasks that are left."""
    completed, current, remaining = progress.shelves_around(plan, root)
    shelf = current or remaining
    if shelf is None or root.heading is not completed or not progress.is_movable(plan, root):
        return
    _put_first(draft, plan, root, shelf)
    if current is None or remaining is None or current.row > remaining.row:
        return
    # The task that took its place goes back to wait. Several were put there by a person.
    displaced = [other for other in _standing_under(plan, current) if other.state == "open"]
    if len(displaced) == 1 and progress.is_movable(plan, displaced[0]):
        _put_first(draft, plan, displaced[0], remaining)


def _standing_under(plan: Plan, shelf: Heading) -> list[Node]:
    roots = dict.fromkeys([leaf, *leaf.ancestors()][-1] for leaf in plan.layout.nodes.values())
    return [root for root in roots if root.heading is shelf]


def _put_first(draft: Draft, plan: Plan, root: Node, shelf: Heading) -> None:
    there = _standing_under(plan, shelf)
    row = there[0].row - 1 if there else progress.end_of(draft, plan.layout.outline, shelf)
    draft.move_after(row, progress.extent(root))


def _remove_lessons(draft: Draft, plan: Plan, lessons: tuple[str, ...]) -> None:
    outline = plan.layout.outline
    gone = {progress.gist(draft.source.writable(plain(lesson))) for lesson in lessons}
    for heading in sections.named(outline, sections.PATTERNS):
        for row in sections.visible(outline, heading.body, heading.end):
            line = outline.source.lines[row]
            if (item := ITEM.match(line)) and progress.gist(line[item.end() :]) in gone:
                draft.remove([row])
