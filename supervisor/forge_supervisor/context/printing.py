"""Shell commands that read files: `cat`, `sed -n`, `head` and their like."""

import posixpath
import re
import shlex
from dataclasses import dataclass, replace

from forge_supervisor.context.transcript import Message

LONGEST_COMMAND = 2000
HEAD_LINES = 10
LOGS = (".log", ".out", ".err", ".jsonl", ".ndjson", ".csv", ".tsv", ".lock")
"""Endings of files that programs write, and that nobody reads line by line."""

_FILE = r"(?: (?P<file>[^-].*))?"
# Each matches a command's words, joined by spaces. With no file, the command reads its input.
_PRINTERS = (
    re.compile(r"(?:cat|nl)(?: -[a-zA-Z]+)*" + _FILE),
    re.compile(r"sed -n (?P<first>\d{1,9})(?:,(?P<end>\+?\d{1,9}|\$))?p" + _FILE),
    re.compile(r"head(?: -(?:n ?)?(?P<end>\d{1,9}))?" + _FILE),
    re.compile(r"tail -n ?\+(?P<first>\d{1,9})" + _FILE),
)
_SEPARATORS = re.compile(r"&&|;|\n")
_DIFF = re.compile(r"(?:^|[;&|]\s*)(?:git (?:--no-pager )?(?:diff|show)|diff)\b", re.M)


@dataclass(frozen=True)
class Printed:
    path: str
    first: int = 1
    whole: bool = True
    last: int | None = None
    """None for the end of the file."""


def is_log(path: str) -> bool:
    return path.endswith(LOGS)


def printed(command: str) -> list[Printed | None]:
    """What each step of a command prints from files. None stands for a step that does something else."""
    found: list[Printed | None] = []
    folder = ""
    for step in _SEPARATORS.split(command.strip()[:LONGEST_COMMAND]):
        try:
            stages = [shlex.split(stage) for stage in step.split("|")]
        except ValueError:
            return [None]
        match stages:
            case [["cd", path]]:
                folder = posixpath.join(folder, path)
            case [[]]:
                pass
            case _:
                found += _pipeline(stages, folder) or [None]
    return found


def only_printed(command: str) -> Printed | None:
    """The file, if all that a command does is to print one unbroken range of it."""
    steps = printed(command)
    return steps[0] if len(steps) == 1 else None


def shows_diff(command: str) -> bool:
    return bool(_DIFF.search(command[:LONGEST_COMMAND]))


def _pipeline(stages: list[list[str]], folder: str) -> list[Printed]:
    files: list[str] = []
    first, whole = 1, True
    ends: list[int] = []
    for place, words in enumerate(stages):
        line = " ".join(words)
        found = next(filter(None, (printer.fullmatch(line) for printer in _PRINTERS)), None)
        if found is None or bool(found["file"]) != (place == 0):
            return []
        if found["file"]:
            files = words[line.count(" ", 0, found.start("file")) :]
        if end := _end(found):
            ends.append(first + end - 1)
        first += max(1, int(found.groupdict().get("first") or 1)) - 1
        whole = whole and words[0] in ("cat", "nl")
    if any(">" in file or "<" in file for file in files):
        return []
    return [Printed(posixpath.join(folder, file), first, whole, min(ends, default=None)) for file in files]


def _end(printer: re.Match[str]) -> int | None:
    """The last line of its input that a printer lets through, if it stops early."""
    if "end" not in printer.groupdict() or printer["end"] == "$":
        return None
    start = printer.groupdict().get("first")
    end = printer["end"] or start or HEAD_LINES
    if start and str(end).startswith("+"):
        return int(start) + int(end)
    return int(end)


def located(result: Message, first: int, source: str) -> Message:
    """A command's output as lines of a file, if the file really has them from line `first` on."""
    lines = source.rstrip().split("\n")
    shown = result.text.removesuffix("\n").split("\n")
    true = lines[first - 1 :]
    # Some agents strip the blank lines that an output starts with.
    stripped = 0
    if shown[0].strip():
        stripped = next((at for at, line in enumerate(true) if line.strip()), 0)
    for blanks in (0, stripped):
        padded = [""] * blanks + shown
        pairs = list(zip(padded, true, strict=False))
        # A line may have been given a number.
        same = all(seen.rstrip().endswith(line.strip()) for seen, line in pairs)
        beyond = "".join(padded[len(true) :]).strip("0123456789 \t\r")
        if pairs and same and not beyond:
            text = "\n" * blanks + result.text
            return replace(result, text=text, first_line=first, line_count=len(pairs), total_lines=len(lines))
    return result
