"""The code that a task's last sessions had in front of them, fresh from disk, for the next one."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from forge_supervisor.context.coverage import Shown, merge_spans
from forge_supervisor.context.handoff import Handoff, fenced
from forge_supervisor.context.handoff.readings import Reading
from forge_supervisor.context.outline import LONGEST_FILE, outline, symbols
from forge_supervisor.context.tokens import Counter
from forge_supervisor.project import git_word, not_ignored

OUTLINE_SHARE = 0.2
"""Of the budget, unless the ranges leave more."""
LEAST_OUTLINE = 60
MOST_RANGES = 4
"""Older ones are seldom wanted again, and would take the session's room to work."""
LEAST_RANGE, LEAST_RANGE_SHARE = 300, 1 / 3
"""Older ranges are dropped before a newer one is cut below these, since a scrap of each is of no use."""
MOST_OUTLINES = 12
SHORT_FILE = 80
"""Lines. A changed file of this size is shown whole if the ranges leave room, though it was never read."""
FRAME_TOKENS = 16
"""For a range's fence and its title, less the path."""


@dataclass(frozen=True)
class WorkingSet:
    text: str = ""
    shown: tuple[Shown, ...] = ()


@dataclass(frozen=True)
class _Range:
    path: str
    costs: dict[int, int]
    """The tokens of each line by its number, in the order in which the lines are wanted."""
    frame: int

    @property
    def tokens(self) -> int:
        return self.frame + sum(self.costs.values())


@dataclass
class _Files:
    """The project's text files that git does not ignore, by their path from its folder."""

    changed: list[str] = field(default_factory=list)
    readings: list[tuple[str, Reading]] = field(default_factory=list)
    lines: dict[str, list[str]] = field(default_factory=dict)


def working_set(handoff: Handoff, cwd: Path, budget: int, count: Counter) -> WorkingSet:
    """Outlines of the files changed so far and the ranges read most recently, within `budget` of our tokens."""
    if budget < LEAST_OUTLINE or not (handoff.changed or handoff.recent):
        return WorkingSet()
    files = _load(handoff, cwd.resolve())
    room = budget
    while room >= LEAST_OUTLINE:
        packed = _pack(files, room, count)
        # Lines are counted one by one, and may come to a little more together.
        excess = count(packed.text) - budget
        if excess <= 0:
            return packed
        room -= excess + FRAME_TOKENS
    return WorkingSet()


def _pack(files: _Files, budget: int, count: Counter) -> WorkingSet:
    reserved = count(_outlines(files.changed, files, int(budget * OUTLINE_SHARE), count))
    shown = _ranges(files, budget - reserved, count)
    blocks = [_block(part, files.lines[part.path]) for part in shown]
    whole = {part.path for part in shown if part.whole}
    left = budget - sum(count(block) + 1 for block in blocks)
    outlines = _outlines([path for path in files.changed if path not in whole], files, left, count)
    return WorkingSet("\n\n".join(filter(None, [outlines, *blocks])), shown)


def _block(part: Shown, lines: Sequence[str]) -> str:
    extent = "whole" if part.whole else f"lines {part.first}-{part.last} of {len(lines)}"
    code = "\n".join(lines[part.first - 1 : part.last])
    return f"`{part.path}`, {extent}:\n{fenced(code)}"


def _outlines(paths: Sequence[str], files: _Files, budget: int, count: Counter) -> str:
    found = {path: symbols(path, "\n".join(files.lines[path])) for path in paths}
    outlined = [path for path in paths if found[path]][: budget // LEAST_OUTLINE]
    blocks: list[str] = []
    # The shortest go first, so that what they leave of their share goes to the others.
    for at, path in enumerate(sorted(outlined, key=lambda path: len(found[path]))):
        title = f"`{path}`, outline:\n"
        text = outline(found[path], budget // (len(outlined) - at) - count(title) - 5, count)
        if text:
            blocks.append(title + fenced(text))
            budget -= count(blocks[-1]) + 1
    return "\n\n".join(blocks)


def _ranges(files: _Files, budget: int, count: Counter) -> tuple[Shown, ...]:
    """The newest ranges share the room equally, and what a short one leaves goes to the others."""
    chosen = _newest(files, budget, count)
    kept: dict[str, list[int]] = {part.path: [] for part in chosen}
    for at, part in enumerate(sorted(chosen, key=lambda part: part.tokens)):
        share, spent = budget // (len(chosen) - at), part.frame
        for number, cost in part.costs.items():
            if spent + cost > share:
                break
            spent += cost
            kept[part.path].append(number)
        budget -= spent
    return tuple(
        Shown(path, first, last, whole=(first, last) == (1, len(files.lines[path])))
        for path, numbers in kept.items()
        for first, last in merge_spans((number, number) for number in numbers)
    )


def _newest(files: _Files, budget: int, count: Counter) -> list[_Range]:
    chosen: list[_Range] = []
    least = min(budget, max(LEAST_RANGE, int(budget * LEAST_RANGE_SHARE)))
    needed = 0
    for path, reading in reversed(files.readings):
        lines = files.lines[path]
        span = reading.span_in(lines)
        # Of a range that does not fit, the part around the last edit is the likeliest to be wanted.
        edited = reading.edited_line(lines)
        centre = edited if edited in span else span.start
        taken = {number for part in chosen if part.path == path for number in part.costs}
        costs: dict[int, int] = {}
        spent = 0
        for _, number in sorted((abs(number - (centre or 0)), number) for number in span):
            if number not in taken and spent < budget:
                costs[number] = count.up_to(lines[number - 1] + "\n", budget)
                spent += costs[number]
        if not costs:
            continue
        part = _Range(path, costs, FRAME_TOKENS + count(path))
        needed += min(part.tokens, least)
        if needed > budget or len(chosen) == MOST_RANGES:
            break
        chosen.append(part)
    return chosen


def _load(handoff: Handoff, folder: Path) -> _Files:
    top = folder / (git_word(folder, "rev-parse", "--show-cdup") or "")
    readings = [
        (path, reading) for reading in handoff.recent if (path := _inside(folder, folder / reading.path))
    ]
    changed = [path for name in handoff.changed if (path := _inside(folder, top / name))]
    recency = {path: at for at, (path, _) in enumerate(readings)}
    changed = sorted(changed, key=lambda path: -recency.get(path, len(readings)))[:MOST_OUTLINES]
    files = _Files()
    for path in _not_ignored(folder, {*changed, *recency}):
        if lines := _text_lines(folder / path):
            files.lines[path] = lines
    files.changed = [path for path in changed if path in files.lines]
    short = [path for path in reversed(files.changed) if len(files.lines[path]) <= SHORT_FILE]
    files.readings = [(path, Reading(path, 1, None)) for path in short]
    files.readings += [(path, reading) for path, reading in readings if path in files.lines]
    return files


def _inside(folder: Path, path: Path) -> str | None:
    """A file's real path from the project's folder. A link may lead out of it, or to an ignored file."""
    try:
        real = Path(os.path.realpath(path))
        return str(real.relative_to(folder)) if real.is_file() else None
    except (OSError, ValueError):
        return None


def _not_ignored(folder: Path, paths: Collection[str]) -> set[str]:
    """Empty if git fails: then nothing is known to be safe to show, and the session reads for itself."""
    if not paths:
        return set()
    return set(not_ignored(folder, *(f":(literal){path}" for path in paths))).intersection(paths)


def _text_lines(path: Path) -> list[str]:
    """Empty for a file that is binary, generated or gone."""
    try:
        if path.stat().st_size > LONGEST_FILE:
            return []
        text = path.read_bytes().decode("utf-8-sig")
    except (OSError, UnicodeDecodeError):
        return []
    if not text or "\0" in text:
        return []
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n")
