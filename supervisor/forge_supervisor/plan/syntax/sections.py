"""The sections of a plan that are not tasks: its introduction, checks, patterns and budget table."""

import re
from dataclasses import dataclass

from forge_supervisor.plan import ids
from forge_supervisor.plan.syntax import commands
from forge_supervisor.plan.syntax.outline import ITEM, Heading, Outline, looks_like_task
from forge_supervisor.plan.task import Check

STATE = re.compile(r"current state")
STATE_FIELD = re.compile(
    r"(?i)[\s|*+-]*+(?:current |active |next |total |estimated )*+(epic|task|session|tokens|cost)"
    r"(?:(?<=session)s)?(?: used| count| so far)?\**+ *+[:|](?:\*\*(?= ))? *+"
)
PATTERNS = re.compile(r"(?:patterns learned|learned patterns|codebase patterns)(?: carry forward)?")
PLACEHOLDER = re.compile(r"(?i)\W*+(?:none|nothing|empty|n/a|tbd|no (?:tasks|patterns))(?: yet| so far)?\W*+")
VALIDATION = re.compile(r"validation commands?")
_INTRO = re.compile(
    r"overview|introduction|context|summary|goals?|story|acceptance criteria|background|objectives?|purpose"
)
_BAR = re.compile(r"(?<!\\)\|")
_COLUMNS = ("epic", "name", "budget", "used", "remaining", "status")


def named(outline: Outline, name: re.Pattern[str]) -> list[Heading]:
    return [heading for heading in outline.headings.values() if name.fullmatch(heading.name)]


def state_heading(outline: Outline) -> Heading | None:
    """FORGE's Current State. Other plans use the name for prose about the code, which is not ours to edit."""
    for heading in named(outline, STATE):
        lines = [outline.source.lines[row] for row in visible(outline, heading.body, heading.own_end)]
        if any(STATE_FIELD.match(line) for line in lines) or not "".join(lines).strip():
            return heading
    return None


def visible(outline: Outline, start: int, end: int) -> list[int]:
    return [row for row in range(start, end) if row not in outline.hidden]


def lead(outline: Outline, start: int, end: int) -> range:
    """The rows of a range that come before its first task."""
    lines = outline.source.lines
    tasks = (row for row in range(start, end) if row not in outline.hidden and looks_like_task(lines[row]))
    return range(start, next(tasks, end))


def opening(outline: Outline) -> range:
    """The file's title and the text beneath it."""
    first = next(iter(outline.headings.values()), None)
    if first is None:
        return lead(outline, 0, len(outline.source.lines))
    return lead(outline, 0, first.own_end if first.level == 1 else first.row)


def intro(outline: Outline) -> str:
    parts = [opening(outline)]
    for heading in outline.headings.values():
        near_top = heading.parent is None or (heading.parent.level == 1 and heading.parent.row in parts[0])
        if near_top and heading.row not in parts[0] and _INTRO.fullmatch(heading.name):
            rows = lead(outline, heading.row, heading.own_end)
            parts += [rows] if outline.prose(heading.body, rows.stop) else []
    return "\n\n".join(filter(None, (outline.prose(rows.start, rows.stop) for rows in parts)))


def items(outline: Outline, start: int, end: int) -> list[str]:
    """The list items of a range, each with its wrapped lines."""
    found: list[list[str]] = []
    for row in visible(outline, start, end):
        line = outline.source.lines[row]
        if item := ITEM.match(line):
            found.append([line[item.end() :].strip()])
        elif found and line[:1] in (" ", "\t") and line.strip():
            found[-1].append(line.strip())
    return [" ".join(parts) for parts in found]


def patterns(outline: Outline) -> tuple[str, ...]:
    found = (text for h in named(outline, PATTERNS) for text in items(outline, h.body, h.end))
    return tuple(dict.fromkeys(text for text in found if text and not PLACEHOLDER.fullmatch(text)))


def validation_commands(outline: Outline) -> tuple[Check, ...]:
    checks: list[Check] = []
    for heading in named(outline, VALIDATION):
        ours = True
        for row in range(heading.body, heading.end):
            line = outline.source.lines[row]
            if row in outline.headings:
                # ralphex puts its `### Task` headings straight under this one.
                text = outline.headings[row].text
                ours = ours and not (
                    ids.split_heading(text) or PATTERNS.fullmatch(outline.headings[row].name)
                )
            elif ours and row in outline.fences:
                checks += commands.from_fence(outline.fences[row])
            elif ours and row not in outline.hidden and not looks_like_task(line):
                if item := ITEM.match(line):
                    checks += commands.from_line(line[item.end() :])
                elif line.startswith("`"):
                    checks += commands.from_line(line)
    return tuple(dict.fromkeys(checks))


@dataclass(frozen=True)
class Cell:
    start: int
    text: str


@dataclass(frozen=True)
class BudgetRow:
    row: int
    cells: dict[str, Cell]

    def text(self, column: str) -> str:
        return self.cells[column].text if column in self.cells else ""


def cells(line: str) -> list[Cell]:
    found, start = [], 0
    for part in _BAR.split(line):
        found.append(Cell(start + min(len(part) - len(part.lstrip()), max(len(part) - 1, 0)), part.strip()))
        start += len(part) + 1
    if line.rstrip().endswith("|") and not found[-1].text:
        found.pop()
    return found[1:] if line.lstrip(" \t>").startswith("|") else found


def budget_table(outline: Outline) -> dict[str, BudgetRow]:
    """Epic id (or "TOTAL") -> its row, in the first table that has Epic and Budget columns."""
    rows: dict[str, BudgetRow] = {}
    columns: dict[str, int] = {}
    for row, line in enumerate(outline.source.lines):
        if "|" not in line or row in outline.hidden:
            if columns:
                break
        elif columns:
            filled = cells(line)
            entry = BudgetRow(row, {name: filled[at] for name, at in columns.items() if at < len(filled)})
            if epic := re.match(r"(?i)\W*+(?:epic[\s-]*+)?(\w++(?:\.\w++)*+)", entry.text("epic")):
                rows.setdefault(ids.normalise_epic(epic[1]), entry)
        elif "budget" in line.lower() and not ITEM.match(line):
            words = [re.findall(r"[a-z]+", cell.text.lower()) for cell in cells(line)]
            found = {name: at for at, cell in enumerate(words) for name in _COLUMNS if name in cell[-2:]}
            if "epic" in found and "budget" in found and found["epic"] != found["budget"]:
                columns = found | {"epic": next(at for at, cell in enumerate(words) if "epic" in cell)}
    return rows
