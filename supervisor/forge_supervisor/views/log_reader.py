"""Reading the JSON log, and following it across rotation."""

import contextlib
import json
import os
import time
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

Level = Literal["debug", "info", "warning", "error"]
LEVELS = get_args(Level)
POLL = 0.1


@dataclass(frozen=True)
class Filter:
    level: str = "debug"
    task: str | None = None
    events: tuple[str, ...] = ()

    def apply(self, lines: Iterable[bytes]) -> Iterator[dict[str, Any]]:
        for line in lines:
            # A crash or a full disk can leave part of a line.
            with contextlib.suppress(ValueError, KeyError, TypeError):
                entry = json.loads(line)
                loud = LEVELS.index(entry["level"]) >= LEVELS.index(self.level)
                named = not self.events or entry["event"] in self.events
                if loud and named and self.task in (None, entry.get("task")):
                    yield entry


def _rotated(path: Path) -> list[Path]:
    """Oldest first."""
    old = [file for file in path.parent.glob(f"{path.name}.*") if file.suffix[1:].isdecimal()]
    return sorted(old, key=lambda file: -int(file.suffix[1:]))


class _Reader:
    """Holds one file open, under whatever name rotation gives it, and yields only whole lines."""

    def __init__(self, path: Path) -> None:
        self.file = path.open("rb")
        self.inode = os.fstat(self.file.fileno()).st_ino
        self._partial = b""

    def lines(self) -> Iterator[bytes]:
        for line in self.file:
            self._partial += line
            if line.endswith(b"\n"):
                whole, self._partial = self._partial, b""
                yield whole


def _after(reader: _Reader | None, path: Path) -> _Reader | None:
    """The next newer file, if there is one."""
    with contextlib.suppress(FileNotFoundError):
        files = [*_rotated(path), path]
        inodes = [file.stat().st_ino for file in files]
        if reader and reader.inode in inodes:
            files = files[inodes.index(reader.inode) + 1 :]
        if files:
            return _Reader(files[0])
    return None


def _lines(path: Path) -> Iterator[bytes | None]:
    """Every line there is or will be. None marks having caught up."""
    reader: _Reader | None = None
    try:
        while True:
            following = _after(reader, path)
            if reader:
                yield from reader.lines()
            if following is None:
                yield None
                continue
            if reader:
                reader.file.close()
            reader = following
    finally:
        if reader:
            reader.file.close()


def read_log(path: Path, wanted: Filter, last: int | None, *, follow: bool) -> Iterator[dict[str, Any]]:
    lines = _lines(path)

    def so_far() -> Iterator[bytes]:
        while (line := next(lines)) is not None:
            yield line

    if last is None:
        yield from wanted.apply(so_far())
    else:
        yield from deque(wanted.apply(so_far()), last)
    while follow:
        time.sleep(POLL)
        yield from wanted.apply(so_far())
