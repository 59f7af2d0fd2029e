"""Keeping a FORGE progress file true when a task is ticked."""

import re

from forge_supervisor.plan import ids
from forge_supervisor.plan.markdown.plain import plain
from forge_supervisor.plan.model import Plan, Record
from forge_supervisor.plan.nodes import NOTE_LABELS, Node
from forge_supervisor.plan.source import Draft
from forge_supervisor.plan.syntax import amounts, sections
from forge_supervisor.plan.syntax.outline import ITEM, Heading, Outline
from forge_supervisor.plan.task import Task

_MAX_FILES_NOTED = 10
_SHELVES = {
    "completed": re.compile(r"(?:completed?|done|finished)(?: tasks?)?"),
    "current": re.compile(r"(?:current|in progress)(?: tasks?)?"),
    "remaining": re.compile(r"(?:remaining|upcoming|pending)(?: tasks?)?"),
}
_MONEY = re.compile(r"\d{1,3}(?:,\d{3})++(?:\.\d++)?|\d{1,12}(?:[.,]\d++)?")


def child_margin(outline: Outline, node: Node) -> str:
    """What goes before the marker of a list item directly under this box."""
    lines = outline.source.lines
    item = ITEM.match(lines[node.row])
    if node.kind != "box" or item is None:
        return ""
    for row in node.rows[1:]:
        detail = None if row in outline.hidden or row > node.last_indented else ITEM.match(lines[row])
        if detail:
            return detail[1]
    return item[1] + " " * min(item.end() - item.end(1), 4)


def find_notes(lines: list[str], rows: list[int]) -> range:
    """Our notes are always all four lines together, which tells them from a task's own `Files:` field."""
    for row in reversed(rows[len(NOTE_LABELS) :]):
        if "- Session: " in lines[row]:
            notes = range(row + 1 - len(NOTE_LABELS), row + 1)
            pairs = zip(notes, NOTE_LABELS, strict=True)
            if all(lines[at].lstrip(" \t>").startswith(f"- {label}: ") for at, label in pairs):
                return notes
    return range(0)


def _note(draft: Draft, outline: Outline, node: Node, record: Record) -> None:
    if not (record.files or record.tests or record.tokens or record.sessions):
        return
    files = ", ".join(record.files[:_MAX_FILES_NOTED])
    if len(record.files) > _MAX_FILES_NOTED:
        files += f" and {len(record.files) - _MAX_FILES_NOTED} more"
    values = (plain(files), plain(record.tests), f"{record.tokens:,}", ", ".join(map(str, record.sessions)))
    margin = child_margin(outline, node)
    notes = [
        f"{margin}- {label}: {value or 'none'}" for label, value in zip(NOTE_LABELS, values, strict=True)
    ]
    draft.remove(node.notes)
    if node.notes:
        draft.add_after(node.notes[-1], notes)
    else:
        draft.add_after(node.last_indented, notes if node.kind == "box" else ["", *notes])


def end_of(draft: Draft, outline: Outline, heading: Heading) -> int:
    """The row after which a section grows. A lone "None yet" gives way."""
    lines = outline.source.lines
    last = outline.last_filled(heading.body, heading.own_end)
    filled = [row for row in sections.visible(outline, heading.body, last + 1) if lines[row].strip()]
    if len(filled) == 1 and sections.PLACEHOLDER.fullmatch(lines[filled[0]]) and "[" not in lines[filled[0]]:
        draft.remove(filled)
    return last


def extent(node: Node) -> range:
    return range(node.row, max(each.rows[-1] for part in node.walk() for each in (part, *part.parts)) + 1)


def shelves_around(plan: Plan, node: Node) -> list[Heading | None]:
    """The headings Completed, Current and Remaining that stand beside a box's own."""
    home = node.heading
    shelves: dict[str, Heading] = {}
    for heading in plan.layout.outline.headings.values():
        if home and heading.parent is home.parent:
            for shelf, name in _SHELVES.items():
                if name.fullmatch(heading.name) and (shelf not in shelves or heading is home):
                    shelves[shelf] = heading
    return list(map(shelves.get, _SHELVES))


def is_movable(plan: Plan, node: Node) -> bool:
    # Twins are numbered in file order, so moving one could swap their ids.
    twins = {plan.layout.nodes[task.id] for task in plan.tasks if task.twins[1] > 1}
    at_the_margin = plan.layout.outline.source.lines[node.row][0] not in " \t>"
    return node.kind == "box" and at_the_margin and twins.isdisjoint(node.walk())


def _shelve(draft: Draft, plan: Plan, node: Node) -> None:
    """Move a finished top-level box to Completed, and the next one from Remaining to Current."""
    outline = plan.layout.outline
    completed, current, remaining = shelves_around(plan, node)
    if completed is None or node.heading not in (current, remaining) or not is_movable(plan, node):
        return
    draft.move_after(end_of(draft, outline, completed), extent(node))
    if current is None or remaining is None or current.row > remaining.row:
        return
    for leaf in plan.layout.nodes.values():
        root = [leaf, *leaf.ancestors()][-1]
        if leaf.state == "open" and root is not node and current.row < leaf.row:
            if root.heading is remaining and is_movable(plan, root):
                draft.move_after(end_of(draft, outline, current), extent(root))
            return


def _next_task(plan: Plan, done: Task) -> Task | None:
    left = [task for task in plan.tasks if task.state == "open" and task.id != done.id]
    return next((task for task in left if task.epic == done.epic), left[0] if left else None)


def _add_to_figure(value: str, label: str, record: Record) -> tuple[int, int, str] | None:
    """The span of `value` to replace, and with what."""
    amount = {"session": len(record.sessions), "tokens": record.tokens, "cost": record.cost}[label]
    if not amount:
        return None
    match = (_MONEY if label == "cost" else amounts.TOKENS).search(value)
    if match is None:
        return 0, len(value), f"${amount:.2f}" if label == "cost" else f"{amount:,}"
    if label != "cost":
        return *match.span(), amounts.write_tokens(amounts.token_value(match) + int(amount), like=match[0])
    comma = re.fullmatch(r"\d+,\d\d?", match[0]) is not None
    total = float(match[0].replace(",", "." if comma else "")) + amount
    # Fractions of a cent are kept, or a run of cheap tasks would never add up.
    text = re.sub(r"0{1,2}$", "", f"{total:.4f}")
    return *match.span(), text.replace(".", ",") if comma else text


def _in_cell(text: str) -> str:
    """A Current State value ends at a bar, since some plans keep these lines in a table."""
    return plain(text).replace("|", "/")


def update_state(draft: Draft, plan: Plan, following: Task | None, record: Record) -> None:
    outline = plan.layout.outline
    heading = sections.state_heading(outline)
    for row in sections.visible(outline, heading.body, heading.own_end) if heading else ():
        line = outline.source.lines[row]
        match = sections.STATE_FIELD.match(line)
        if match is None:
            continue
        label, value = match[1].lower(), line[match.end() :].partition("|")[0].rstrip()
        change: tuple[int, int, str] | None = None
        if label == "task":
            text = (
                f"{following.id} ({_in_cell(following.title)})" if following else "none (all tasks are done)"
            )
            change = 0, len(value), text
        elif label != "epic":
            change = _add_to_figure(value, label, record)
        elif following and following.epic and "next" not in match[0].lower():
            stated = ids.epic_of_heading("Epic " + re.sub(r"(?i)^epic\W*", "", value))
            if stated is None or stated[0] != following.epic:
                title = _in_cell(plan.epics[following.epic].title)
                change = 0, len(value), following.epic + (f" ({title})" if title else "")
        if change is not None:
            gap = " " if not value and not line.endswith(" ") else ""
            draft.splice(row, match.end() + change[0], match.end() + change[1], gap + change[2])


def update_budget(draft: Draft, plan: Plan, epic: str | None, *, tokens: int, finished: bool) -> None:
    table = sections.budget_table(plan.layout.outline)
    if epic is None or epic not in table:
        return
    for entry in filter(None, (table[epic], table.get("TOTAL"))):
        changes: dict[str, str] = {}
        if tokens and "used" in entry.cells:
            used = (amounts.tokens(entry.text("used")) or 0) + tokens
            like = entry.text("budget").strip("*")
            changes["used"] = amounts.write_tokens(used, like=like)
            if (budget := amounts.tokens(like)) is not None:
                changes["remaining"] = amounts.write_tokens(budget - used, like=like)
        icon, words = ("✅", "Complete") if finished else ("🔄", "In Progress")
        if entry is table[epic] and words.lower() not in entry.text("status").lower():
            has_icons = any(not each.text("status").isascii() for each in table.values())
            changes["status"] = (
                f"{icon} {words}" if has_icons and draft.source.writable(icon) == icon else words
            )
        for column in sorted(changes.keys() & entry.cells.keys(), key=lambda name: -entry.cells[name].start):
            cell = entry.cells[column]
            bold = "**" if cell.text.startswith("**") else ""
            draft.splice(entry.row, cell.start, cell.start + len(cell.text), bold + changes[column] + bold)


def gist(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def _add_lessons(draft: Draft, plan: Plan, lessons: tuple[str, ...]) -> None:
    outline = plan.layout.outline
    known = {"", *map(gist, plan.patterns)}
    new = []
    for text in (draft.source.writable(plain(lesson)) for lesson in lessons):
        if gist(text) not in known and not sections.PLACEHOLDER.fullmatch(text):
            known.add(gist(text))
            new.append(f"- {text}")
    if not new:
        return
    if headings := sections.named(outline, sections.PATTERNS):
        draft.append(end_of(draft, outline, headings[-1]), new)
    elif state := sections.state_heading(outline):
        last = outline.last_filled(0, len(outline.source.lines))
        level = min([state.level, *(h.level for h in outline.headings.values() if h.level > 1)])
        draft.append(last, ["", f"{'#' * level} Patterns Learned", *new])


def update(draft: Draft, plan: Plan, task: Task, record: Record, outermost: Node) -> None:
    """`outermost` is the highest node that this tick closes: the task, or a parent that ends with it."""
    _note(draft, plan.layout.outline, plan.layout.nodes[task.id], record)
    if outermost.parent is None:
        _shelve(draft, plan, outermost)
    update_state(draft, plan, _next_task(plan, task), record)
    finished = not any(t.state == "open" and t.epic == task.epic and t.id != task.id for t in plan.tasks)
    update_budget(draft, plan, task.epic, tokens=record.tokens, finished=finished)
    _add_lessons(draft, plan, record.lessons)
