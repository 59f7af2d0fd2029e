"""Bold lines that stand in for headings, as in `**Task 1: Login** ✅`."""

import re

from forge_supervisor.plan.markdown.marks import heading_marks
from forge_supervisor.plan.markdown.marks.headings import label
from forge_supervisor.plan.markdown.marks.statuses import HEADING_ICON
from forge_supervisor.plan.source import Source
from forge_supervisor.plan.syntax.outline import Outline, scan

_BOLD = re.compile(rf"(?:{HEADING_ICON} ?)?(?:~~)?(\*\*|__)(?P<title>.+?)\1")


def _is_heading(line: str) -> bool:
    """It is numbered, has a status, or is all bold. A field such as `**Status:** Done` is no heading."""
    bold = _BOLD.match(line)
    if bold is None or heading_marks.stated_in(line):
        return False
    if label(bold["title"]).number:
        return True
    is_field = ":" in line[bold.end("title") - 1 : bold.end() + 1]
    has_status = bold.start(1) > 0 or bool(heading_marks.at_end(0, line, 0).text)
    return not is_field and (has_status or bold.end() == len(line.rstrip()))


def as_headings(outline: Outline) -> Outline | None:
    """The outline that the file would have if they were headings. None if it has no such line."""
    source = outline.source
    lines = [
        f"###### {line}" if row not in outline.hidden and _is_heading(line) else line
        for row, line in enumerate(source.lines)
    ]
    if lines == source.lines:
        return None
    promoted = scan(Source("\n".join(lines).encode(errors="replace"), source.path))
    promoted.source = source
    return promoted
