"""What was the user's before foreign code ran. It is on disk, so that it can be compared after a crash too."""

import json
import math
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from forge_supervisor import events
from forge_supervisor.errors import StorageError
from forge_supervisor.files import write_atomic
from forge_supervisor.snapshots import Baseline

VERSION = 1


@dataclass(frozen=True)
class Foreign:
    """The code that is about to run."""

    kind: Literal["agent", "check", "hook"]
    task: str
    session: int
    asked: str = ""
    """The task's text, which may ask for one of the user's files to be changed or deleted."""
    pulse: str | None = None
    """A file whose modification time is no earlier than the end of the last of its processes."""


@dataclass(frozen=True)
class GitSetup:
    settings: dict[str, list[str]] = field(default_factory=dict)
    """By `SCOPE KEY`."""
    hooks: dict[str, tuple[int, str]] = field(default_factory=dict)
    """Each one's mode, and its bytes in base64."""


@dataclass(frozen=True)
class Record:
    foreign: Foreign
    plan: str
    began: float
    worktree: str | None
    baseline: Baseline
    tree: str
    """The files just before."""
    setup: GitSetup
    branches: dict[str, str]
    stashes: list[tuple[str, str]]
    """Each one's commit and message, newest first."""
    nested: dict[str, str]
    """A digest of the state of each repository inside this one."""
    bulk: list[str]
    copies: list[str]
    """The files that no snapshot holds, of which there is a copy."""
    guarded: dict[str, str] | None = None
    """Under containment, the paths that are run outside with where each led. Nowhere, if it was missing."""
    version: int = VERSION


@dataclass(frozen=True)
class Finding:
    type: str
    message: str
    blocks: bool = False

    def event(self, plan: str, task: str, session: int | None) -> events.Flagged:
        return events.Flagged(task=task, session=session, plan=plan, type=self.type, message=self.message)


@dataclass(frozen=True)
class Aftermath:
    """A record, at the time when it is compared."""

    record: Record
    kept: Path
    """A folder for what is set aside. It is never pruned."""
    crashed: bool = False
    ended: float = math.inf
    """After a crash, what was written later than this is a person's doing."""

    @property
    def who(self) -> str:
        return {"agent": "The agent", "check": "A check", "hook": "A commit hook"}[self.record.foreign.kind]

    def is_later(self, path: Path) -> bool:
        return path.exists() and path.stat().st_mtime > self.ended


@cache
def _codec() -> TypeAdapter[Record]:
    return TypeAdapter(Record)


def save(record: Record, path: Path) -> None:
    write_atomic(path, json.dumps(_codec().dump_python(record)).encode(), durable=False)


def load(path: Path) -> Record | None:
    """None if a power cut left it unfinished."""
    try:
        data = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None
    if data["version"] > VERSION:
        raise StorageError(
            f"{path} has format {data['version']}, from a newer release.", "Upgrade forge-supervisor."
        )
    return _codec().validate_python(data)
