"""The statuses of headings: in the heading itself, as in `Task 1: Login ✅`, or on a `Status:` line below."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from forge_supervisor.plan.markdown import statuses
from forge_supervisor.plan.markdown.statuses import HEADING_ICON, PLAIN_WORD, WORD, Status
from forge_supervisor.plan.nodes import Mark
from forge_supervisor.plan.syntax.outline import Heading, Outline, looks_like_task

_TAG = rf"[\[(](?:{HEADING_ICON}[\w ]{{0,20}}+|{PLAIN_WORD})(?:\)|\](?!\())"
_SHOUTED = rf"(?=[A-Z]{{3}}){PLAIN_WORD}"
_LEADING = re.compile(rf"(?:{HEADING_ICON}(?: ?{_SHOUTED}(?::| [—–-]))?|{_TAG}|{_SHOUTED}:) *+")
_AFTER_ID = re.compile(r"[^:]{0,30}\d[^:]{0,8}:[*_]{0,2} ++")
_BOLD = r"[*_`]{0,2}"
_DASH = r"(?:[—–|-]|--) "
_REMARKS = r"(?: *+(?:\([^()]*+\)|\[[ xX~-]\]|[*_~#]++|[—–-] .*+|(?:on )?\d[\d/.-]{5,10}))*+ *+$"
_TRAILING = re.compile(
    rf"(?: (?:{_DASH})?{HEADING_ICON}(?: ?{_BOLD}{WORD}| {_TAG})?"
    rf"|{HEADING_ICON}"
    rf"| (?:{_DASH})?{_BOLD}{_TAG}"
    rf"| \((?:{HEADING_ICON} ?)?(?i:done|completed?)[ ,:]++(?:on |in )?\d[^()]{{0,30}}\)"
    rf"| {_DASH}{_BOLD}{PLAIN_WORD}"
    # "Set the state to DONE" is a title.
    rf"|(?<!\bto)(?<!\bas)(?<!\bis)(?<!\bor)(?<!\band)(?<!state)(?<!status)(?<![A-Z]{{3}}) {_BOLD}(?:DONE|COMPLETED?)\b"
    rf")(?: ?{HEADING_ICON})?(?:(?<!\*)\*\*(?= |$))?(?={_REMARKS})"
)
_MAY_TRAIL = re.compile(r"[^ -~]|[\[(|_-]|DONE|COMPLETE")
"""Most headings have none of this, and are spared the slower search."""
_STRUCK = re.compile(r"~~(?=[^~]++~~)")
_FIRST_SIGN = re.compile(rf"{HEADING_ICON}|\w")
_STATUS_LINE = re.compile(
    rf"(?i)(?:^(?:[-*+>|] ++)?|[|·•] ++)[*_]{{0,2}}(?:(?:task|phase|current) )?(?:{statuses.LABEL})"
    rf"[*_]{{0,2}} ?[:：|][*_]{{0,2}} *+[*_`]{{0,2}}"
)
_LINE = "status line"


@dataclass(slots=True)
class Marked:
    text: str
    """The heading without its statuses."""
    marks: dict[str, Mark] = field(default_factory=dict)
    """By place. Where a status could stand and none does, the mark is empty."""


def _in_heading(row: int, start: int, text: str) -> Mark:
    if not text:
        return Mark(row, start, "", "", "")
    sign = _FIRST_SIGN.search(text)
    status = statuses.read(text[sign.start() :]) if sign else None
    meaning = status.meaning if status else "open"
    return Mark(row, start, text, "", "", meaning == "done", meaning == "withheld")


def _trailing(text: str, start: int) -> tuple[int, str]:
    match = _MAY_TRAIL.search(text, start) and _TRAILING.search(text, max(start, len(text) - 200))
    if match is None:
        return len(text), ""
    # Emphasis that was opened before the status is the title's to close.
    return match.start(), match[0].removesuffix("**") if match[0].count("**") % 2 else match[0]


def _read_heading(heading: Heading, line: str) -> Marked:
    text = heading.text
    spans: dict[str, tuple[int, str]] = {}
    at = len(text) - len(text.lstrip("*_"))
    lead = _LEADING.match(text, at)
    spans["before"] = at, lead[0] if lead else ""
    at = lead.end() if lead else at
    if named := _AFTER_ID.match(text, at):
        lead = _LEADING.match(text, named.end())
        spans["after id"] = named.end(), lead[0] if lead else ""
        at = lead.end() if lead else at
    spans["end"] = _trailing(text, at)
    offset = line.find(text)
    marks = {place: _in_heading(heading.row, offset + start, said) for place, (start, said) in spans.items()}
    if (struck := _STRUCK.search(text)) and (
        struck.start() <= at or struck.start() == spans.get("after id", (0,))[0]
    ):
        for place, start in (("strike", struck.start()), ("strike's end", text.index("~~", struck.end()))):
            marks[place] = Mark(heading.row, offset + start, "~~", "", "", says_done=True)
    for mark in sorted((mark for mark in marks.values() if mark.text), key=lambda mark: -mark.start):
        text = text[: mark.start - offset] + text[mark.end - offset :]
    return Marked(text.strip(), marks)


def _status_line(outline: Outline, heading: Heading) -> tuple[int, int, Status] | None:
    for row in range(heading.body, heading.own_end):
        line = outline.source.lines[row]
        if not line or line[0].isspace() or row in outline.hidden or looks_like_task(line):
            continue
        label = _STATUS_LINE.search(line, 0, 300)
        if label and (status := statuses.read(line[label.end() : label.end() + 60])):
            return row, label.end(), status
    return None


def read(outline: Outline) -> dict[Heading, Marked]:
    lines = outline.source.lines
    found = {heading: _read_heading(heading, lines[heading.row]) for heading in outline.headings.values()}
    stated = {heading: line for heading in found if (line := _status_line(outline, heading))}
    done_word = statuses.own_word(status for _, _, status in stated.values())
    for heading, (row, start, status) in stated.items():
        found[heading].marks[_LINE] = statuses.mark(row, start, status, done_word)
    return found


def _as_done(mark: Mark) -> str:
    """` (in progress)` becomes ` (done)`, and `⬜ ` becomes `✅ `."""
    sign = _FIRST_SIGN.search(mark.text)
    status = statuses.read(mark.text[sign.start() :]) if sign else None
    return mark.text.replace(status.text, statuses.in_style_of(status.text), 1) if status else ""


def follow_habit(group: Iterable[dict[str, Mark]]) -> None:
    """Have a tick write in each of these headings what the finished ones among them have."""
    group = list(group)
    finished = [(place, mark.text) for marks in group for place, mark in marks.items() if mark.done]
    # A date belongs to the task that has it.
    finished = [(place, text) for place, text in finished if not re.search(r"\d|~", text) and place != _LINE]
    usual = statuses.commonest(place for place, _ in finished)
    words = {name: statuses.commonest(t for place, t in finished if place == name) for name in dict(finished)}
    for marks in group:
        unmarked = not any(mark.text for place, mark in marks.items() if place != _LINE)
        for place, mark in marks.items():
            if place != _LINE and not mark.done and (mark.text or (unmarked and place == usual)):
                marks[place] = replace(mark, ticked=words.get(place) or _as_done(mark))
