"""The ranges that a task's sessions have read, and where those lines are after later edits."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from forge_supervisor.context.compaction import file_read
from forge_supervisor.context.handoff.commands import files_printed
from forge_supervisor.context.transcript import Message

MOST_READINGS = 24
LANDMARK_LINES = 5
LANDMARK_CHARACTERS = 80
_NUMBERING = re.compile(r"^ *\d+\t")


@dataclass(frozen=True)
class Reading:
    """A range is found again by its text, since any program may have moved it."""

    path: str
    first: int
    last: int | None
    """None for the end of the file."""
    head: list[str] = field(default_factory=list)
    tail: list[str] = field(default_factory=list)
    """Its first and its last few lines, where the result showed them."""
    edit: list[str] = field(default_factory=list)
    """The first few lines of the latest edit to its file."""

    def span_in(self, lines: Sequence[str]) -> range:
        """Its line numbers in the file as it is now."""
        marks = _landmarks(lines)
        first = _find(self.head, marks, self.first) or self.first
        if self.last is None:
            return range(max(1, first), len(lines) + 1)
        last = self.last + first - self.first
        tail = _find(self.tail, marks, last - len(self.tail) + 1)
        if tail is not None and tail >= first:
            last = tail + len(self.tail) - 1
        return range(max(1, first), min(last, len(lines)) + 1)

    def edited_line(self, lines: Sequence[str]) -> int | None:
        return _find(self.edit, _landmarks(lines), self.first)


def readings_in(message: Message) -> list[Reading]:
    if message.failed or not message.text:
        return []
    lines = message.text.split("\n")
    path = file_read(message)
    if path and message.first_line is not None:
        lines = lines[: message.line_count]
        last = message.first_line + message.line_count - 1
        head, tail = _landmarks(lines[:LANDMARK_LINES]), _landmarks(lines[-LANDMARK_LINES:])
        if message.lines_cut:
            # The next session has room for what this one asked for and could not be given.
            last, tail = last + message.lines_cut, []
        return [Reading(posixpath.normpath(path), message.first_line, last, head, tail)] if lines else []
    if call := message.did("read"):
        return [Reading(call.target, 1, None)]
    call = message.did("shell")
    parts = files_printed(call.target) if call else []
    found = [Reading(posixpath.normpath(part.path), part.first, part.last) for part in parts]
    if found:
        lines = message.text.removesuffix("\n").split("\n")
        found[0] = replace(found[0], head=_landmarks(lines[:LANDMARK_LINES]))
        found[-1] = replace(found[-1], tail=_landmarks(lines[-LANDMARK_LINES:]))
    return found


def latest(earlier: Sequence[Reading], messages: Iterable[Message]) -> list[Reading]:
    """Oldest first. An edit counts as a use of its file's last range, which may have come from the prompt."""
    recent = list(earlier)
    for message in messages:
        if message.discarded:
            continue
        for reading in readings_in(message):
            if message.repeat:
                # A pointer stands for lines that the model already had.
                reading = next((old for old in reversed(recent) if _holds(old, reading)), reading)
            recent = [old for old in recent if _place(old) != _place(reading)] + [reading]
        call = message.did("edit")
        if call and not message.failed:
            edit = _landmarks(call.after.split("\n")[:LANDMARK_LINES])
            for old in [old for old in recent if old.path == call.target][-1:]:
                recent.remove(old)
                recent.append(replace(old, edit=edit))
    return recent[-MOST_READINGS:]


def _place(reading: Reading) -> tuple[str, int, int | None]:
    return reading.path, reading.first, reading.last


def _holds(outer: Reading, inner: Reading) -> bool:
    reaches = outer.last is None or inner.first <= outer.last
    return outer.path == inner.path and outer.first <= inner.first and reaches


def _landmarks(lines: Iterable[str]) -> list[str]:
    return [_NUMBERING.sub("", line).strip()[:LANDMARK_CHARACTERS] for line in lines]


def _find(wanted: list[str], lines: list[str], expected: int) -> int | None:
    """The line on which `wanted` starts: the best match, and of equals the nearest to where it was."""
    votes: dict[int, int] = {}
    for offset, mark in enumerate(wanted):
        for number, line in enumerate(lines, 1):
            if line == mark:
                votes[number - offset] = votes.get(number - offset, 0) + len(mark)
    # A blank line or a lone brace could be anywhere, so matches are weighed by their length.
    likely = [start for start, weight in votes.items() if weight * 3 > sum(map(len, wanted))]
    return max(likely, key=lambda start: (votes[start], -abs(start - expected)), default=None)
