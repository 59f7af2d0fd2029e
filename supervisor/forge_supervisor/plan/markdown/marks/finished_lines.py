"""Lines that name what is finished, as in `Completed: Task 1, Task 2` or `Done: tasks 1-3 and 5`."""

import re
from collections.abc import Iterator
from dataclasses import replace

from forge_supervisor.plan.markdown.marks import asides, ranges
from forge_supervisor.plan.markdown.marks.headings import Label
from forge_supervisor.plan.nodes import Mark, Node
from forge_supervisor.plan.syntax.outline import ITEM, Heading, Outline

_LABEL = re.compile(r"[^:]{4,40}:[*_]{0,2}")
_NAME = re.compile(
    rf"(?:[,;]? and|[,;])? ++(?P<name>{ranges.NAME})(?P<pending> \(pending\))?(?=[,;]| and |\.? *$)"
)
_ANYWHERE = re.compile(rf"(?<![\w.-]){ranges.NAME}(?!\w)")
_SAYS_DONE = re.compile(r"(?i)✅|\b(?:done|completed?|finished)\b")
_DOUBTS = re.compile(r"(?i)\b(?:not|once|when|after|before|until|if|must|should|will|to be)\b")


def mark(row: int, start: int, name: str) -> Mark:
    """The name is itself the mark. To open the task again, a status is put after it."""
    return Mark(row, start, name, "", f"{name} (pending)", says_done=True)


def _text(named: Label) -> str:
    return f"{named.word.title()} {named.number}".strip()


def _names_from(line: str, at: int) -> Iterator[re.Match[str]]:
    while named := _NAME.match(line, at):
        at = named.end()
        yield named


class FinishedLines:
    """Give it each heading that stands outside the work, then take `nodes`."""

    def __init__(self, outline: Outline, numbers: ranges.Numbers) -> None:
        self._outline = outline
        self._numbers = numbers
        self._named: list[Node] = []
        self._in_ranges: dict[str, Node] = {}
        self._pending: set[str] = set()
        self._about_finished: list[int] = []
        self._labelled: set[int] = set()
        self.rows: set[int] = set()
        """Those whose names were read."""

    def read(self, heading: Heading) -> None:
        caption = ""
        for row in range(heading.body, heading.own_end):
            line = self._outline.source.lines[row]
            if row in self._outline.hidden or not line.strip():
                continue
            item, label = ITEM.match(line), _LABEL.match(line)
            is_listed = bool(item) and asides.says_finished(heading, caption)
            is_labelled = bool(label and asides.says_finished(None, label[0]))
            if label and is_labelled:
                self._labelled.add(row)
                self._add(heading, row, list(_names_from(line, label.end())))
            elif item and is_listed:
                names = list(_names_from(line, item.end() - 1))
                # An item with one name is an ordinary line of a list.
                if len(names) > 1 or any(map(self._numbers.is_range, names)):
                    self._add(heading, row, names)
            if is_listed or is_labelled or (_SAYS_DONE.search(line) and not _DOUBTS.search(line)):
                self._about_finished.append(row)
            caption = caption if item else line

    def _add(self, heading: Heading, row: int, names: list[re.Match[str]]) -> None:
        word = ""
        for named in names:
            self.rows.add(row)
            word = ranges.word_of(named) or word
            whole, text = mark(row, named.start("name"), named["name"]), f"{word} {named['number']}".strip()
            if named["pending"]:
                self._pending.add(text.lower())
            elif not self._numbers.is_range(named):
                self._named.append(Node("box", row, whole, text, heading=heading))
            else:
                for text in map(_text, self._numbers.within(named, word)):
                    if text not in self._in_ranges:
                        # To open one task of a range again, it is named as an exception.
                        own = replace(whole, unticked=f"{whole.text}, {text} (pending)")
                        self._in_ranges[text] = Node("box", row, own, text, heading=heading)

    def nodes(self) -> list[Node]:
        """One for each task that is named, by itself or in a range."""
        in_ranges = (node for text, node in self._in_ranges.items() if text.lower() not in self._pending)
        return [*self._named, *in_ranges]

    def mentioned(self) -> dict[Label, int]:
        """What a line about finished work names, read or not -> that row. In prose, only ranges count."""
        found: dict[Label, int] = {}
        for row in self._about_finished:
            for named in _ANYWHERE.finditer(self._outline.source.lines[row]):
                if self._numbers.is_range(named):
                    found |= dict.fromkeys(self._numbers.within(named, ranges.word_of(named)), row)
                elif row in self._labelled and named["word"]:
                    found |= dict.fromkeys(self._numbers.called(named), row)
        return {named: row for named, row in found.items() if _text(named).lower() not in self._pending}
