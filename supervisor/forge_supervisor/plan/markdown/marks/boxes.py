"""Finding the boxes of a file, how they nest, and which lines belong to each."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from forge_supervisor.plan import ids
from forge_supervisor.plan.nodes import Mark, Node
from forge_supervisor.plan.syntax import fields
from forge_supervisor.plan.syntax.outline import ITEM, MAX_DEPTH, RULE, Heading, Outline, too_deep

# Not a link, `[x](url)`, and not a citation, `[1]`.
_BOX = re.compile(
    r"\[([^\]\d]?| [ xX]|[xX] | [xX] |[^\w\s]\ufe0f)\](?![(\[:])(\\\*|\*(?=\s|$)|\*(?![^*]*+\*))?"
)
_OPTIONAL = re.compile(r"(?i)[*_]{0,2}optional[*_]{0,2} ?:")
_COMMENT = re.compile(r"<!--(?:(?!-->).)*+(?:-->)?")

ReadItem = Callable[[int, str, int, Heading | None], Node | None]
"""From a row, its line, the column after the list marker and the heading above: the item's box, if any."""


@dataclass(slots=True)
class _Item:
    indent: int
    node: Node | None
    """None for a list item with no box."""
    text: str


def _width(margin: str) -> int:
    if ">" in margin:
        margin = margin.rpartition(">")[2].removeprefix(" ")
    return len(margin.expandtabs(4))


def without_comments(text: str) -> str:
    return _COMMENT.sub("", text).strip() if "<!--" in text and "`" not in text else text.strip()


def is_optional(*texts: str) -> bool:
    return any(map(_OPTIONAL.match, texts))


def _is_caption(text: str) -> bool:
    return text.endswith(":") or (text.startswith("**") and text.endswith("**") and text.count("**") == 2)


def _box(row: int, line: str, start: int, heading: Heading | None) -> Node | None:
    match = _BOX.match(line, start)
    if match is None:
        return None
    text = without_comments(line[match.end() :])
    task_id, title = ids.split_box(text)
    node = Node("box", row, Mark(row, match.start(1), match[1]), text, task_id, title, heading)
    node.optional = match[2] is not None or is_optional(text, title)
    node.rows.append(row)
    node.last_indented = row
    return node


class _Walk:
    def __init__(self, outline: Outline, read_item: ReadItem) -> None:
        self.outline = outline
        self.read_item = read_item
        self.lines = outline.source.lines
        self.boxes: list[Node] = []
        self.heading: Heading | None = None
        self.stack: list[_Item] = []
        self.root: Node | None = None  # the box that unindented text would be the body of
        self.in_body = False
        self.caption = ""

    def run(self) -> list[Node]:
        row = 0
        while row < len(self.lines):
            line, end = self.lines[row], row + 1
            if row in self.outline.headings:
                self.heading = self.outline.headings[row]
                self._break()
                end = self.heading.body
            elif row in self.outline.fences:
                end = self.outline.fences[row].end
                self._text(row, end, wraps=False)
            elif row in self.outline.hidden:
                if line[:1] in (" ", "\t") and self.stack:
                    self._give(row, end)
            elif RULE.match(line):
                self._break()
            elif item := ITEM.match(line):
                self._item(row, item)
            elif text := line.strip(" \t>"):
                self._text(row, end, wraps=bool(self.lines[row - 1].strip()) and not fields.is_field(text))
            row = end
        return self.boxes

    def _break(self) -> None:
        self.stack.clear()
        self.root, self.in_body, self.caption = None, False, ""

    def _owner(self) -> Node | None:
        for item in reversed(self.stack):
            if item.node is not None:
                return item.node
        return None

    def _give(self, row: int, end: int) -> None:
        owner = self._owner()
        if owner is not None:
            owner.last_indented = end - 1
        elif self.in_body:
            owner = self.root
        if owner is not None:
            if not self.lines[row - 1].strip():
                owner.rows.append(row - 1)
            owner.rows.extend(range(row, end))

    def _item(self, row: int, item: re.Match[str]) -> None:
        indent = _width(item[1])
        while self.stack and indent < self.stack[-1].indent + 2:
            self.stack.pop()
        if len(self.stack) >= MAX_DEPTH:
            raise too_deep(self.outline.source, row)
        text = item.string[item.end() :].strip()
        node = self.read_item(row, item.string, item.end(), self.heading)
        if node is not None:
            self._place(node)
        elif not self.stack and not self.in_body:
            # A plain item beside a box is its neighbour, unless it is one of its fields.
            self.in_body = fields.is_field(text)
            self.root = self.root if self.in_body else None
        if node is None:
            self._give(row, row + 1)
        self.stack.append(_Item(indent, node, text))

    def _place(self, node: Node) -> None:
        node.caption = self.caption
        for item in reversed(self.stack):
            if item.node is not None:
                node.parent = item.node
                item.node.children.append(node)
                break
            node.labels = (item.text, *node.labels)
        else:
            self._disown_caption()
            self.root, self.in_body = node, False
        self.boxes.append(node)

    def _disown_caption(self) -> None:
        """A last line such as `**Backend**` or `Then:` introduces the next boxes; it does not end a body."""
        if self.root is None or self.root.rows[-1] <= self.root.last_indented:
            return
        rows = self.root.rows
        if _is_caption(self.lines[rows[-1]].strip()):
            rows.pop()
            if not self.lines[rows[-1]].strip():
                rows.pop()

    def _text(self, row: int, end: int, *, wraps: bool) -> None:
        line = self.lines[row]
        indent = _width(line[: len(line) - len(line.lstrip(" \t>"))])
        filler = not indent and end == row + 1 and (line[0] == "<" or not any(map(str.isalnum, line)))
        if filler and not self.in_body:
            self._break()
            return
        if not wraps or row - 1 in self.outline.hidden:
            while self.stack and indent <= self.stack[-1].indent:
                self.stack.pop()
        if not indent and (not self.stack or _is_caption(line.strip())):
            self.caption = line.strip() if _is_caption(line.strip()) else ""
        self.in_body = self.in_body or not self.stack
        self._give(row, end)


def find(outline: Outline, read_item: ReadItem = _box) -> list[Node]:
    """Every box outside code, comments and front matter, in file order."""
    return _Walk(outline, read_item).run()
