"""A task, whatever format it was written in."""

from dataclasses import dataclass, field
from typing import Literal

State = Literal["open", "done", "skipped"]


@dataclass(frozen=True)
class Check:
    command: str
    script: bool = False
    """A shell block, which is to fail on its first failing line."""


@dataclass(frozen=True)
class Task:
    """One runnable unit. It holds only plain values, so it can be sent to another process."""

    id: str
    title: str
    epic: str | None = None
    state: State = "open"
    line: int = 0
    block: str = ""
    parents: tuple[str, ...] = ()
    section: str = ""
    checks: tuple[Check, ...] = ()
    targets: tuple[str, ...] = ()
    mentions: tuple[str, ...] = ()
    acceptance: tuple[str, ...] = ()
    depends: tuple[str, ...] | None = None
    parallel: bool = False
    for_person: bool = False
    """A step that only a person can do. It never goes to an agent."""
    heading_line: int = 0
    budget: int | None = None
    estimate: int | None = None
    minutes: int | None = None
    agent: str | None = None
    model: str | None = None
    fingerprint: str = ""
    runs_with: str | None = None
    """For a step that leaves a test failing: the later task whose sessions do it, and whose tick ticks it."""
    joined: tuple[str, ...] = ()
    """The steps that run with this one. Its text holds theirs."""
    joined_checks: tuple[Check, ...] = ()
    issues: tuple[int, ...] = ()
    """The issues that it works on, by an `Issue: #N` field of its own or of a parent."""
    closes: tuple[int, ...] = ()
    """Those that its commit closes. A parent's are closed by the task that finishes it."""
    key: str = field(default="", repr=False)
    """The id before any suffix. Tasks that share it are twins."""
    twins: tuple[int, int] = field(default=(0, 1), repr=False)
    """Its rank among its twins, and how many they are."""
    landmarks: tuple[str, ...] = field(default=(), repr=False, compare=False)
    """What it stands under, and the keys of the tasks before and after it: how twins are told apart."""
