"""A three-way merge for task files.

To git, a tick on one line and a new task on the next are a conflict. Here only two changes to one line are.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from difflib import SequenceMatcher

ALIKE = 0.6
LOOK_AHEAD = 30
_BOX = re.compile(rb"\[[ xX]\]")
_ITEM = re.compile(rb"\s*(#|\{|\||([-*+]|\d+[.)]) +(\[|(id|name|title):))")
"""The first line of a task or a section, in any format."""


def _gist(line: bytes) -> bytes:
    return _BOX.sub(b"[ ]", line.rstrip())


@dataclass
class _Side:
    """What one side has made of the base, by the base's line numbers."""

    kept: dict[int, bytes] = field(default_factory=dict)
    added_before: defaultdict[int, list[bytes]] = field(default_factory=lambda: defaultdict(list))


def _compare(base: list[bytes], lines: list[bytes]) -> _Side:
    side = _Side()
    matcher = SequenceMatcher(None, list(map(_gist, base)), list(map(_gist, lines)))
    for kind, start, end, first, last in matcher.get_opcodes():
        if kind == "equal":
            side.kept.update(zip(range(start, end), lines[first:last], strict=True))
            continue
        for line in lines[first:last]:
            ahead = range(start, min(end, start + LOOK_AHEAD))
            was = next((at for at in ahead if _is_edit_of(line, base[at])), None)
            if was is None:
                side.added_before[start].append(line)
            else:
                side.kept[was], start = line, was + 1
    return side


def _is_edit_of(line: bytes, old: bytes) -> bool:
    words, old_words = (re.findall(rb"[\w\x80-\xff]+|[{}:]", _gist(each))[:60] for each in (line, old))
    grown = bool(old_words) and words[: len(old_words)] == old_words
    return grown or SequenceMatcher(None, words, old_words).ratio() > ALIKE


def _new_items(added: list[bytes], known: set[bytes]) -> list[bytes]:
    """`added`, less the items that the other side has added too. An item is known by its first line with a word."""
    items: list[list[bytes]] = [[]]
    for line in added:
        if _ITEM.match(line):
            items.append([])
        items[-1].append(line)
    lines = []
    for item in filter(None, items):
        if _gist(next((line for line in item if re.search(rb"[\w\x80-\xff]", line)), b"\0")) not in known:
            lines += item
    return lines if any(map(bytes.strip, lines)) or not known else []


def _follow_moves(base: list[bytes], mine: _Side, other: _Side) -> None:
    """A line that they moved goes as we have it, so that a task takes its tick along."""
    gone = {_gist(base[at]): at for at in mine.kept if at not in other.kept and _ITEM.match(base[at])}
    for lines in other.added_before.values():
        for place, line in enumerate(lines):
            if (at := gone.pop(_gist(line), None)) is not None:
                lines[place] = mine.kept.pop(at)


def merge(base: bytes, ours: bytes, theirs: bytes, *, removals: str = "unchanged") -> tuple[bytes, list[str]]:
    """The merged text, and their lines that gave way to ours.

    `removals` is which of the lines that they removed go: `unchanged` ones, `all`, or `none`.
    """
    old = base.splitlines(keepends=True)
    mine, other = (_compare(old, text.splitlines(keepends=True)) for text in (ours, theirs))
    merged, lost = [], []
    known = {_gist(line) for lines in mine.added_before.values() for line in lines}
    _follow_moves(old, mine, other)
    for at in range(len(old) + 1):
        merged += mine.added_before[at] + _new_items(other.added_before[at], known)
        if at not in mine.kept:
            continue
        was, our_line, their_line = old[at].rstrip(), mine.kept[at], other.kept.get(at)
        untouched = our_line.rstrip() == was
        if their_line is None:
            if removals == "none" or (removals == "unchanged" and not untouched):
                merged.append(our_line)
            continue
        merged.append(their_line if untouched and their_line.rstrip() != was else our_line)
        if not untouched and _gist(their_line) not in (_gist(was), _gist(our_line)):
            lost.append(their_line.decode(errors="replace").strip())
    ending = b"\r\n" if b"\r\n" in ours else b"\n"
    whole = [line if line.endswith((b"\n", b"\r")) else line + ending for line in merged[:-1]]
    return b"".join(whole + merged[-1:]), lost
