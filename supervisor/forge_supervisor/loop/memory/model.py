"""One thing that briefs carry, and where it comes from."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from forge_supervisor.store.memory import Numbered
from forge_supervisor.text import iso

Kind = Literal["instruction", "decision", "lesson"]


@dataclass(frozen=True)
class Entry:
    kind: Kind
    text: str
    source: str
    """In words, for a person."""
    task: str | None = None
    commit: str | None = None
    number: int | None = None
    """A remark gets one when it is first listed."""


def instruction(row: Numbered) -> Entry:
    return Entry("instruction", row.text, f"you, {iso(row.at)[:10]}", number=row.number)


def taught(kind: Kind, text: str, task: str, commit: str | None) -> Entry:
    where = f"commit {commit[:7]}" if commit else "not committed"
    return Entry(kind, text, f"task {task}, {where}", task, commit)


def texts(entries: Iterable[Entry], kind: Kind) -> list[str]:
    return [entry.text for entry in entries if entry.kind == kind]
