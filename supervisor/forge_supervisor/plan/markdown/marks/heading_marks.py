"""The statuses of headings: in the heading itself, as in `Task 1: Login ✅`, or on a `Status:` line below."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from forge_supervisor.plan.markdown.marks import statuses
from forge_supervisor.plan.markdown.marks.statuses import HEADING_ICON, PLAIN_WORD, WORD, Meaning, Status
from forge_supervisor.plan.nodes import Mark
from forge_supervisor.plan.syntax.outline import Heading, Outline, looks_like_task

_NAMED = rf"(?i:{statuses.LABEL})[*_]{{0,2}}:[*_]{{0,2}} ?"
_TAG = rf"[\[(](?:{_NAMED})?(?:{HEADING_ICON}[\w ]{{0,20}}+|(?:100 ?% )?{PLAIN_WORD})(?:\)|\](?!\())"
_SHOUTED = rf"(?=[A-Z]{{3}}){PLAIN_WORD}"
_LEADING = re.compile(rf"(?:{HEADING_ICON}(?: ?{_SHOUTED}(?::| [—–-]))?|{_TAG}|{_SHOUTED}:) *+")
_AFTER_ID = re.compile(r"[^:]{0,30}\d[^:]{0,8}:[*_]{0,2} ++")
_ID = re.compile(r"[*_]{0,2}(?:[^\W\d_]{2,15}+ |[A-Z]{1,10}+-?)\d++(?:[.-]\d++)*+[a-z]?(?!\w)")
_BESIDE_ID = re.compile(rf" (?:{HEADING_ICON}|{_TAG})")
_BOLD = r"[*_`]{0,2}"
_DASH = r"(?:[—–|-]|--) "
_REMARKS = r"(?: *+(?:\([^()]*+\)|\[[ xX~-]\]|[*_~#]++|[—–-] .*+|(?:on )?\d[\d/.-]{5,10}))*+ *+$"
_TRAILING = re.compile(
    rf"(?: (?:{_DASH})?{HEADING_ICON}(?: ?{_BOLD}{WORD}| {_TAG})?"
    rf"|{HEADING_ICON}"
    rf"| (?:{_DASH})?{_BOLD}{_TAG}"
    rf"| \((?:{HEADING_ICON} ?)?(?i:done|completed?)(?:[ ,:]++(?:on |in )?\d| {_DASH})[^()]{{0,30}}\)"
    rf"| {HEADING_ICON} ?{_BOLD}{PLAIN_WORD} (?:in|on|via) \D{{0,30}}+\d.*+"
    rf"| {_DASH}{_BOLD}(?:{_NAMED})?{PLAIN_WORD}"
    # "Set the state to DONE" is a title.
    rf"|(?<!\bto)(?<!\bas)(?<!\bis)(?<!\bor)(?<!\band)(?<!state)(?<!status)(?<![A-Z]{{3}}) {_BOLD}(?:DONE|COMPLETED?)\b"
    rf")(?: ?{HEADING_ICON})?(?:(?<!\*)\*\*(?= |$))?(?={_REMARKS})"
)
_MAY_TRAIL = re.compile(r"[^ -~]|[\[(|_-]|DONE|COMPLETE")
"""Most headings have none of this, and are spared the slower search."""
_STRUCK = re.compile(r"~~(?=[^~]++~~)")
_FIRST_SIGN = re.compile(rf"(?:{_NAMED})?+({HEADING_ICON}|\w)")
_STATUS_LINE = re.compile(
    rf"(?i)(?:^(?:[-*+>|] ++)?|[|·•] ++)[*_]{{0,2}}(?:(?:task|phase|current) )?(?:{statuses.LABEL})"
    rf"[*_]{{0,2}}(?: ?[:：|]| [—–-] )[*_]{{0,2}} *+[*_`]{{0,2}}"
)
_MAY_STATE = re.compile(r"[:：|—–-]")
"""Most prose has none of these, and is spared the slower search."""
_FLAG_LINE = re.compile(
    r"(?i)(?:[-*+] ++)?[*_]{0,2}(?:passes|done|completed?)[*_]{0,2}:[*_]{0,2} *+`?"
    r"(?:(?P<done>true|yes|done)|(?P<open>false|no|pending))`? *+$"
)
_STATUS_HEADING = re.compile(statuses.LABEL)
_COMMIT = r"(?:commit|PR) `?#?[\da-f]{3}|(?:PR )?#\d|(?=[a-f]{0,6}\d)[\da-f]{7}"
_EVIDENCE = rf"(?:(?:on|in|via|by|see) )?`?(?:\d{{4}}-\d\d-|{_COMMIT})"
# "**Done:** the tests pass" is a criterion, and "Completed:" introduces a list.
_BARE_STATUS = re.compile(
    rf"(?:{HEADING_ICON} ?{_BOLD})?{PLAIN_WORD}"
    rf"(?:[*_`.!]*+ *+(?:$|\(|{HEADING_ICON})|{_BOLD}[.!]{_BOLD} |{_BOLD} {_DASH}|[*_`:,]*+ {_EVIDENCE})"
)
_LINE = "status line"


@dataclass(slots=True)
class Marked:
    text: str
    """The heading without its statuses."""
    marks: dict[str, Mark] = field(default_factory=dict)
    """By place. Where a status could stand and none does, the mark is empty."""


def _status_in(text: str) -> Status | None:
    sign = _FIRST_SIGN.search(text)
    return statuses.read(text[sign.start(1) :]) if sign else None


def _in_heading(row: int, start: int, text: str) -> Mark:
    if not text:
        return Mark(row, start, "", "", "")
    status = _status_in(text)
    meaning = status.meaning if status else "open"
    return Mark(row, start, text, "", "", meaning == "done", meaning == "withheld")


def _trailing(text: str, start: int) -> tuple[int, str]:
    match = _MAY_TRAIL.search(text, start) and _TRAILING.search(text, max(start, len(text) - 200))
    if match is None:
        return len(text), ""
    # Emphasis that was opened before the status is the title's to close.
    return match.start(), match[0].removesuffix("**") if match[0].count("**") % 2 else match[0]


def at_end(row: int, line: str, start: int) -> Mark:
    """The status that ends any line, as one may end a heading. The mark is empty if there is none."""
    mark = _in_heading(row, *_trailing(line, start))
    return replace(mark, ticked=_as_done(mark))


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
    if (named := _ID.match(text)) and (named.end() < spans["end"][0] or not spans["end"][1]):
        beside = _BESIDE_ID.match(text, named.end())
        spans["id"] = named.end(), beside[0] if beside else ""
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


def stated_in(text: str) -> tuple[int, Status] | None:
    """The column and the status of a line such as `Status: Done` or `Passes: true`."""
    if not _MAY_STATE.search(text):
        return None
    label = _STATUS_LINE.search(text, 0, 300)
    if label and (status := statuses.read(text[label.end() : label.end() + 60])):
        return label.end(), status
    if flag := _FLAG_LINE.match(text):
        meaning: Meaning = "done" if flag["done"] else "open"
        return flag.start(meaning), Status(flag[meaning], meaning)
    return None


def _alone_in(text: str, heading: Heading) -> tuple[int, Status] | None:
    start = len(text) - len(text.lstrip("-*+>_` "))
    if _STATUS_HEADING.fullmatch(heading.name) or _BARE_STATUS.match(text, start):
        status = statuses.read(text[start : start + 60])
        return (start, status) if status else None
    return None


def _status_line(outline: Outline, heading: Heading) -> tuple[int, int, Status] | None:
    """`Status: Done` anywhere in its own text, but not nested in a list. Or just `Done`, as the first line."""
    margin = None
    for row in range(heading.body, heading.own_end):
        line = outline.source.lines[row]
        text = line.lstrip()
        if not text or row in outline.hidden:
            continue
        indent = len(line) - len(text)
        is_first = margin is None
        margin = indent if margin is None else min(margin, indent)
        if indent > margin or looks_like_task(line):
            continue
        if found := stated_in(text) or (_alone_in(text, heading) if is_first else None):
            return row, indent + found[0], found[1]
    return None


def read(outline: Outline) -> dict[Heading, Marked]:
    lines = outline.source.lines
    found = {heading: _read_heading(heading, lines[heading.row]) for heading in outline.headings.values()}
    stated = {heading: line for heading in found if (line := _status_line(outline, heading))}
    for heading in list(stated):
        # A subheading named Status speaks of the heading above it.
        if heading.parent and heading.parent.parent and _STATUS_HEADING.fullmatch(heading.name):
            stated.setdefault(heading.parent, stated.pop(heading))
    done_word = statuses.own_word(status for _, _, status in stated.values())
    for heading, (row, start, status) in stated.items():
        found[heading].marks[_LINE] = statuses.mark(row, start, status, done_word)
    return found


def _as_done(mark: Mark) -> str:
    """` (in progress)` becomes ` (done)`, and `⬜ ` becomes `✅ `."""
    status = _status_in(mark.text)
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
