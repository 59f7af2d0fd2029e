"""Data that remembers where it was written, so that a tick can change one value and no other byte."""

import bisect
import itertools
import json
from abc import ABC, abstractmethod
from collections import defaultdict
from typing import Any

from forge_supervisor.errors import PlanError
from forge_supervisor.plan.source import Source
from forge_supervisor.plan.syntax.outline import MAX_DEPTH

Span = tuple[int, int]


class Entry(dict[str, Any]):
    """An object or mapping."""

    start = 0
    in_braces = True
    spans: dict[str, Span] | None = None
    """Where its values are. Ask `Document.spans`, which finds them when they are first needed."""


class Fraction(float):
    """A JSON number with its spelling, so that task 1.10 is not task 1.1."""

    def __init__(self, written: str) -> None:
        self.written = written


class Document(ABC):
    """Offsets count characters of `text`, whose lines all end in a bare newline."""

    value: Any

    def __init__(self, source: Source) -> None:
        self.source = source
        self.text = "\n".join(source.lines)
        self.shared: set[int] = set()
        """The offsets of values that an alias repeats elsewhere."""
        self.heirs: defaultdict[int, list[Entry]] = defaultdict(list)
        """The start of an entry -> those that merge it in, with YAML's `<<`."""
        self._starts = [0, *itertools.accumulate(len(line) + 1 for line in source.lines)]

    @abstractmethod
    def spans(self, entry: Entry) -> dict[str, Span]:
        """Where each value that is written in the entry itself stands."""

    @abstractmethod
    def addition(self, entry: Entry, key: str, value: str) -> tuple[int, str]:
        """Where to insert what, to give the entry one more key."""

    @abstractmethod
    def spell(self, word: str | int, like: str) -> str:
        """`word` as a value, in the manner of the value `like`."""

    def place(self, offset: int) -> tuple[int, int]:
        """The row and the column."""
        row = bisect.bisect(self._starts, offset) - 1
        return row, offset - self._starts[row]

    def line_end(self, offset: int) -> str:
        ends = self.source.ends
        return ends[self.place(offset)[0]] or ends[0] or "\n"

    def fault(self, offset: int, cause: str, fix: str) -> PlanError:
        return PlanError(f"{self.source.path}, line {self.place(offset)[0] + 1}: {cause}.", fix)

    def too_deep(self, offset: int) -> PlanError:
        return self.fault(offset, f"this is nested more than {MAX_DEPTH} deep", "Flatten it.")


def _text(value: object) -> str:
    if type(value) is int:
        return str(value)
    if isinstance(value, Fraction):
        return value.written
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value)
    # JSON can spell a lone surrogate or a NUL, which no prompt or commit message could hold.
    return value.encode("utf-8", "replace").decode().replace("\0", "") if value.strip() else ""


def strings(value: object) -> list[str]:
    """A value, or each value of a list, as text."""
    if isinstance(value, list):
        return [text for text in map(_text, value) if text]
    return [text] if (text := _text(value)) else []
