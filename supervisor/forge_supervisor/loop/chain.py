"""The record of a task that has been started and is not done. It is written before each step that it names."""

import hashlib
import time
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from forge_supervisor.context.handoff import Handoff
from forge_supervisor.git import Baseline, Change, Entry
from forge_supervisor.plan import Check, Task

VERSION = 1


def digest(thing: object) -> str:
    return hashlib.sha256(ascii(thing).encode()).hexdigest()[:12]


class Phase(StrEnum):
    """What a crash would have interrupted."""

    IDLE = "idle"
    WORKING = "working"
    """An agent may be changing files, the plan among them."""
    CHECKING = "checking"
    LANDING = "landing"
    """The plan may hold a tick whose commit does not exist yet."""


@dataclass(frozen=True)
class Step:
    text: str
    depth: int


@dataclass
class Chain:
    task: Task
    checks: list[Check]
    """The plan's checks for it, as they were before any session could have changed them."""
    baseline: Baseline
    tree: str
    """The work tree when it was last looked at."""
    version: int = VERSION
    phase: Phase = Phase.IDLE
    since: float = 0.0
    sessions: list[int] = field(default_factory=list)
    asides: list[int] = field(default_factory=list)
    """Its summary, split and review sessions."""
    counted: int = 0
    """The sessions that count towards `max_sessions`."""
    attempts: int = 0
    stalls: int = 0
    """Sessions in a row that ran out of room and changed nothing."""
    steps: list[Step] = field(default_factory=list)
    """What is left, if the task was split. Each gets a session."""
    depth: int = 0
    promised: bool = False
    """The agent said that it is done, and the checks have yet to answer."""
    ran_commands: bool = False
    seen: list[str] = field(default_factory=list)
    """Digests of the trees that the chain has left and of what it has read."""
    sees_tools: bool = True
    """Whether the last session's transcript holds its tool calls."""
    trees: list[str] = field(default_factory=list)
    """A digest of the task's changes after each session."""
    failures: list[list[str]] = field(default_factory=list)
    """The failing tests, each time that the checks failed."""
    bent: dict[str, list[str]] = field(default_factory=dict)
    """The checks that the agent edited in the plan, as they were."""
    incidental: dict[str, Entry] = field(default_factory=dict)
    """What the checks changed, which is no evidence of work."""
    handoff: Handoff = field(default_factory=Handoff)
    checkpoint: str | None = None
    shelved: bool = False
    """The task's changes are under a ref or in a worktree, and not in the user's work tree."""
    checkout: str = ""
    """Which of the user's work trees it belongs to, since they all share one ledger."""
    stranded: str = ""
    """Why the last session's work cannot land."""
    worktree: str | None = None
    """Where it is being worked on, if not in the user's work tree."""
    pending: list[Change] = field(default_factory=list)
    """What must be written to the user's work tree before anything else is done."""
    onto: Baseline | None = None
    """While landing from a worktree, the user's work tree as it was."""
    parent: str | None = None
    """While landing, the commit that ours goes on top of."""
    commits: bool = True
    rung: int = 0

    @property
    def session(self) -> int | None:
        return self.sessions[-1] if self.sessions else None

    def may_chunk(self, deepest: int) -> bool:
        return (self.steps[0].depth if self.steps else self.depth) < deepest

    def finish_step(self) -> None:
        progress = [*self.handoff.progress, f"Done: {self.steps.pop(0).text}"]
        self.handoff = replace(self.handoff, progress=progress, next_steps=[])

    def enter(self, phase: Phase) -> None:
        self.phase, self.since = phase, time.time()

    def first_sight(self, *things: object) -> bool:
        """Remember these, and say whether any is new."""
        digests = set(map(digest, things)) - set(self.seen)
        self.seen += sorted(digests)
        return bool(digests)

    def dump(self) -> dict[str, Any]:
        return dict(_codec().dump_python(self))

    @staticmethod
    def load(data: dict[str, Any]) -> "Chain":
        return _codec().validate_python(data)


@cache
def _codec() -> TypeAdapter[Chain]:
    return TypeAdapter(Chain)
