"""Tables that have a status column: each row may be a task."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from forge_supervisor.plan import ids
from forge_supervisor.plan.markdown.marks import boxes, statuses
from forge_supervisor.plan.markdown.marks.statuses import Status
from forge_supervisor.plan.nodes import Mark, Node
from forge_supervisor.plan.syntax import fields
from forge_supervisor.plan.syntax.outline import Heading, Outline, name_of
from forge_supervisor.plan.syntax.sections import Cell, cells

PLACE = "table"
_RULE = re.compile(r"[ \t>|:]*+-[ \t|:-]*+$")
_YES_OR_NO = re.compile(r"done|completed?|implemented")
_STATUS_COLUMNS = (
    re.compile(rf"(?:task |story |current |implementation )?(?:{statuses.LABEL})"),
    _YES_OR_NO,
    re.compile("progress"),
)
_WORK = (
    r"(?:sub ?)?tasks?|stor(?:y|ies)|steps?|tickets?|to ?do|work(?: item)?|action(?: item)?"
    r"|tareas?|tâches?|aufgaben?|tarefas?|задача|任务|タスク|작업"
)
_TITLE_COLUMNS = (
    re.compile(rf"(?:{_WORK})(?: (?:name|title|description))?|title|name"),
    re.compile(r"description|summary|what|item|feature|deliverable|goal|scope"),
)
_ID_COLUMN = re.compile(r"(?:\w+ )?(?:id|no|nr|number|key|ref)|")
_ID = re.compile(
    r"(?i)[*_`\[~]*+(?:(?:task|step|story) )?#?([a-z]{0,10}[\w.-]{0,20}?\d[\w.-]{0,20}?)\.?[*_`~]*+(?:\]\(.*\))?"
)
_LINK = re.compile(r"\[([^\[\]]++)\]\([^()]*+\)")
_NOT_TITLE = re.compile(r"priority|owner|assignee|date|effort|size|type|phase|epic|milestone|sprint")


@dataclass(eq=False)
class Table:
    heading: Heading | None
    lists_tasks: bool
    """Its header says that the rows are work, and not, say, risks or requirements."""
    nodes: list[Node] = field(default_factory=list)
    unknown: set[Node] = field(default_factory=set)
    """The rows whose status means nothing to us."""


def _column(names: list[str], patterns: tuple[re.Pattern[str], ...], among: list[int]) -> int | None:
    return next((at for pattern in patterns for at in among if pattern.fullmatch(names[at])), None)


def _status(cell: Cell, *, yes_or_no: bool) -> tuple[int, Status | None]:
    bare = cell.text.lstrip("*_`")
    start, word = cell.start + len(cell.text) - len(bare), bare.rstrip("*_`")
    if word in ("", "-", "–", "—") or (yes_or_no and word.lower() in ("no", "n", "false")):
        return start, Status(word, "open")
    if word.lower() == "x" or (yes_or_no and word.lower() in ("yes", "y", "true")):
        return start, Status(word, "done")
    return start, statuses.read(bare[:60])


def _node(row: int, header: list[str], texts: list[str], id_at: int | None, title_at: int) -> Node:
    text = boxes.without_comments(_LINK.sub(r"\1", texts[title_at])).replace("~~", "")
    if title_at == id_at and text[:1].isdigit() and re.fullmatch(_WORK, name_of(header[title_at])):
        # So a bare 2 in the column Step finds the heading "Step 2".
        text = f"{name_of(header[title_at]).title()} {text}"
    task_id, title = ids.split_box(text)
    if id_at is not None and (match := _ID.fullmatch(texts[id_at])):
        task_id, title = match[1], ids.tidy(text)
    node = Node("row", row, Mark(row, 0, "", ""), text, task_id, title, rows=[row], last_indented=row)
    node.optional = boxes.is_optional(title)
    for at, (name, value) in enumerate(zip(header, texts, strict=True)):
        if at != title_at and any(map(str.isalnum, value)):
            fields.take_column(node.fields, name, value)
    return node


def _id_and_title(names: list[str], texts: list[list[str]], status_at: int) -> tuple[int | None, int | None]:
    """Their columns, by name and by what is in them: a column named Task may hold either."""
    others = [at for at in range(len(names)) if at != status_at]
    sample = texts[:50]
    numbered = [at for at in others if 2 * sum(bool(_ID.fullmatch(row[at])) for row in sample) > len(sample)]
    id_at = _column(names, (_ID_COLUMN, re.compile(_WORK)), numbered)
    worded = [at for at in others if at not in numbered and any(name_of(row[at]) for row in sample)]
    title_at = _column(names, _TITLE_COLUMNS, worded)
    if title_at is None:
        title_at = min(worded, key=lambda at: bool(_NOT_TITLE.fullmatch(names[at])), default=id_at)
    return id_at, title_at


def _table(outline: Outline, rows: range, heading: Heading | None) -> Table | None:
    lines = outline.source.lines
    header = [cell.text for cell in cells(lines[rows.start - 2])]
    names = ["done" if text in ("✅", "✓", "✔", "☑") else name_of(text) for text in header]
    status_at = _column(names, _STATUS_COLUMNS, list(range(len(names))))
    if status_at is None or ("epic" in names and any("budget" in name for name in names)):
        return None
    body = {row: found for row in rows if len(found := cells(lines[row])) > status_at}
    texts = {row: ([c.text for c in found] + [""] * len(names))[: len(names)] for row, found in body.items()}
    id_at, title_at = _id_and_title(names, list(texts.values()), status_at)
    if title_at is None:
        return None
    yes_or_no = bool(_YES_OR_NO.fullmatch(names[status_at]))
    read = {row: _status(found[status_at], yes_or_no=yes_or_no) for row, found in body.items()}
    known = [status for _, status in read.values() if status]
    names_work = any(re.fullmatch(rf"(?:{_WORK})(?: \w+)?", name) for name in names)
    lists_tasks = names_work or (id_at is not None and names[title_at] in ("title", "description"))
    if 2 * len(known) < len(read) and not names_work:
        return None
    table = Table(heading, lists_tasks)
    done_word = statuses.own_word(known)
    for row, (start, status) in read.items():
        node = _node(row, header, texts[row], id_at, title_at)
        is_caption = sum(map(bool, texts[row])) == 1 and (len(names) > 2 or node.text.startswith("**"))
        if not node.text or is_caption or node.title.lower() == "total":
            continue
        if status is None:
            table.unknown.add(node)
        said = status or Status(texts[row][status_at].strip("*_`"), "withheld")
        node.heading, node.header = heading, range(rows.start - 2, rows.start)
        node.statuses[PLACE] = statuses.mark(row, start, said, done_word)
        table.nodes.append(node)
    return table if table.nodes else None


def _body(outline: Outline, start: int) -> range:
    lines = outline.source.lines
    for row in range(start, len(lines)):
        if "|" not in lines[row] or row in outline.headings or _RULE.match(lines[row]):
            return range(start, row)
    return range(start, len(lines))


def find(outline: Outline) -> Iterator[Table]:
    lines = outline.source.lines
    heading = None
    for row, line in enumerate(lines):
        heading = outline.headings.get(row, heading)
        under_header = "|" in line and row and "|" in lines[row - 1] and row not in outline.hidden
        if (
            under_header
            and _RULE.match(line)
            and (table := _table(outline, _body(outline, row + 1), heading))
        ):
            yield table
