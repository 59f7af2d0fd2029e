"""Lists that have icons in place of boxes: `- ✅ Login`, `- ⬜ Logout`. Or words: `- Login (done)`."""

import re
from dataclasses import replace

from forge_supervisor.plan import ids
from forge_supervisor.plan.markdown.marks import boxes, heading_marks, statuses
from forge_supervisor.plan.nodes import Mark, Node
from forge_supervisor.plan.syntax import fields
from forge_supervisor.plan.syntax.outline import ITEM, Heading, Outline

_LEADING = re.compile(rf"{statuses.HEADING_ICON} *+")
_STRUCK = re.compile(r"~~([^~]++)~~")
_STATUS_FIELD = re.compile(rf"(?i)[*_]{{0,2}}(?:{statuses.LABEL})[*_]{{0,2}}:")


def _mark(row: int, line: str, start: int) -> Mark:
    match = _LEADING.match(line, start)
    if match and (status := statuses.read(match[0].strip())):
        return Mark(
            row, start, match[0], "✅ ", "⬜ ", status.meaning == "done", status.meaning == "withheld"
        )
    mark = heading_marks.at_end(row, line, start)
    return replace(mark, unticked=" ⬜") if mark.text else Mark(row, start, "", "✅ ", "")


def _item(row: int, line: str, start: int, heading: Heading | None) -> Node:
    mark = _mark(row, line, start)
    text = boxes.without_comments(line[start : mark.start] + line[mark.end :])
    strikes = {}
    if struck := _STRUCK.fullmatch(text):
        text = struck[1]
        closing = Mark(row, line.rindex("~~"), "~~", "", "", says_done=True)
        strikes = {"strike": replace(closing, start=line.index("~~")), "strike's end": closing}
    node = Node("box", row, mark, text, *ids.split_box(text), heading, rows=[row], last_indented=row)
    node.statuses = strikes
    return node


def _status_lines(lines: list[str], items: list[Node]) -> dict[int, Mark]:
    """The row of each item that has a line such as `Status: Done` beneath it -> that mark."""
    found: dict[int, tuple[int, int, statuses.Status]] = {}
    for node in items:
        for row in node.rows[1:] if not node.mark.text else ():
            text = lines[row].lstrip()
            if text != lines[row] and (stated := heading_marks.stated_in(text)):
                found.setdefault(node.row, (row, len(lines[row]) - len(text) + stated[0], stated[1]))
    done_word = statuses.own_word(status for _, _, status in found.values())
    return {item: statuses.mark(*place, done_word) for item, place in found.items()}


def under(outline: Outline, heading: Heading) -> list[Node]:
    """The items of the heading's own text, marked or not, with no regard to nesting."""
    rows = (row for row in range(heading.body, heading.own_end) if row not in outline.hidden)
    items, caption = [], ""
    for row in rows:
        line = outline.source.lines[row]
        if item := ITEM.match(line):
            items.append(_item(row, line, item.end(), heading))
            items[-1].caption = caption
        elif line.strip():
            caption = line
    return items


def find(outline: Outline) -> list[Node]:
    """The items that have an icon, and their neighbours that have none yet."""
    stated: dict[int, Mark] = {}

    def read_item(row: int, line: str, start: int, heading: Heading | None) -> Node | None:
        if _STATUS_FIELD.match(line, start):
            return None
        node = _item(row, line, start, heading)
        node.mark = stated.get(row, node.mark)
        return node

    everything = boxes.find(outline, read_item)
    stated |= _status_lines(outline.source.lines, everything)
    for node in everything:
        node.mark = stated.get(node.row, node.mark)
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
    return boxes.find(outline, lambda row, *place: read_item(row, *place) if row in rows else None)
