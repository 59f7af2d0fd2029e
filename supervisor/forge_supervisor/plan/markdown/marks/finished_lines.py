"""Lines that name what is finished, as in `Completed: Task 1, Task 2` or `Done: tasks 1 and 2`."""

import re
from collections.abc import Iterator

from forge_supervisor.plan.markdown.marks import asides
from forge_supervisor.plan.nodes import Mark, Node
from forge_supervisor.plan.syntax.outline import Heading, Outline

_LABEL = re.compile(r"[^:]{4,40}:[*_]{0,2}")
_NAME = re.compile(
    r"(?:[,;]? and|[,;])? ++(?P<name>(?:(?P<word>[^\W\d_]+?)s? )?(?P<number>[A-Z-]*+\d++(?:\.\d++)*+[a-z]?))"
    r"(?P<pending> \(pending\))?(?=[,;]| and |\.? *$)"
)


def mark(row: int, start: int, name: str) -> Mark:
    """The name is itself the mark. To open the task again, a status is put after it."""
    return Mark(row, start, name, "", f"{name} (pending)", says_done=True)


def under(outline: Outline, heading: Heading) -> Iterator[Node]:
    """A node for each name in the heading's own text."""
    for row in range(heading.body, heading.own_end):
        line = outline.source.lines[row]
        label = _LABEL.match(line)
        if label is None or row in outline.hidden or not asides.says_finished(None, label[0]):
            continue
        at, word = label.end(), ""
        while named := _NAME.match(line, at):
            at, word = named.end(), named["word"] or word
            if not named["pending"]:
                text = f"{word} {named['number']}".strip()
                yield Node("box", row, mark(row, named.start("name"), named["name"]), text, heading=heading)
