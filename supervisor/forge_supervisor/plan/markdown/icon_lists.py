"""Lists that have icons in place of boxes: `- ✅ Login`, `- ⬜ Logout`."""

import re

from forge_supervisor.plan import ids
from forge_supervisor.plan.markdown import boxes, statuses
from forge_supervisor.plan.nodes import Mark, Node
from forge_supervisor.plan.syntax import fields
from forge_supervisor.plan.syntax.outline import Heading, Outline

_LEADING = re.compile(rf"{statuses.HEADING_ICON} *+")
_TRAILING = re.compile(rf" {statuses.HEADING_ICON}(?: ?{statuses.WORD})?(?= *+$)")


def _mark(row: int, line: str, start: int) -> Mark:
    match = _LEADING.match(line, start) or _TRAILING.search(line, start)
    status = statuses.read(match[0].strip()) if match else None
    if match is None or status is None:
        return Mark(row, start, "", "✅ ", "")
    ticked, unticked = (f"{icon} " if match.start() == start else f" {icon}" for icon in "✅⬜")
    done, withheld = status.meaning == "done", status.meaning == "withheld"
    return Mark(row, match.start(), match[0], ticked, unticked, done, withheld)


def _item(row: int, line: str, start: int, heading: Heading | None) -> Node:
    mark = _mark(row, line, start)
    text = boxes.without_comments(line[start : mark.start] + line[mark.end :])
    return Node("box", row, mark, text, *ids.split_box(text), heading, rows=[row], last_indented=row)


def find(outline: Outline) -> list[Node]:
    """The items that have an icon, and their neighbours that have none yet."""
    everything = boxes.find(outline, _item)
    lists = {(node.heading, node.caption) for node in everything if node.mark.text and node.parent is None}
    marked = {each.row for node in everything if node.mark.text for each in (node, *node.ancestors())}
    neighbours = (
        node for node in everything if node.parent is None and (node.heading, node.caption) in lists
    )
    rows = marked | {node.row for node in neighbours if not fields.is_field(node.text)}
    # Many a document has a few ticks among its other lists.
    outermost = [node.row for node in everything if node.parent is None]
    if len(rows) < 2 or 2 * len(rows.intersection(outermost)) <= len(outermost):
        return []
    return boxes.find(outline, lambda row, *place: _item(row, *place) if row in rows else None)
