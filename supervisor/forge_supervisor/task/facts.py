"""What can happen to a task. `table` says what follows from each."""

from dataclasses import dataclass, field
from typing import dataclass_transform

from forge_supervisor.context.handoff import Handoff
from forge_supervisor.plan import Check, Task
from forge_supervisor.snapshots import Work
from forge_supervisor.task.chain import CommitIntent, OldFailure, Place, Rules


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class Fact:
    """Each subclass is a frozen dataclass."""

    def __init_subclass__(cls) -> None:
        dataclass(cls, frozen=True)


# A session


class SessionBegun(Fact):
    session: int
    at: float
    sees_tools: bool = True


class SessionEnded(Fact):
    """What it left. A verdict follows: Promised, Unfinished, Interrupted, Failed or Stuck."""

    work: Work
    handoff: Handoff
    changes: str
    """A digest of the task's changes."""
    readings: frozenset[str] = frozenset()
    ran_commands: bool = False
    out_of_room: bool = False


class Promised(Fact):
    """The agent says that its task, or its step, is done."""

    summary: str = ""


class Unfinished(Fact):
    """It costs a session, but no attempt."""

    why: str


class Interrupted(Fact):
    """It costs nothing."""

    why: str


class Refused(Fact):
    """The provider failed in a way that we do not know. It costs nothing, but only a few times in a row."""

    why: str


class Lost(Fact):
    """Its worker died or broke. It costs nothing, but the session itself may be what does that."""

    why: str


class Failed(Fact):
    """It costs an attempt."""

    why: str
    old_failure: OldFailure | None = None


class Stuck(Fact):
    """Only a person can help."""

    why: str
    question: str = ""
    """All that the agent said, if it was the agent that gave up."""


class NoRoom(Fact):
    """The prompt alone would use up a session."""

    why: str
    rules: Rules


# Between sessions


class Split(Fact):
    steps: tuple[str, ...]


class Weighed(Fact):
    """It is time to see whether another session may follow."""

    rules: Rules


class Summarised(Fact):
    summary: str


class Settled(Fact):
    """A checkpoint holds all that has happened."""

    checkpoint: str | None


# Checks, review and commit


class ChecksBegun(Fact):
    at: float


class ChecksPassed(Fact):
    work: Work
    commands: tuple[str, ...] = ()
    left_failing: dict[str, tuple[str, ...]] = field(default_factory=dict)


class CheckFailed(Fact):
    work: Work
    command: str
    output: str


class ChangedByChecks(Fact):
    """The checks passed, but changed what would be committed."""


class Cleared(Fact):
    """The work that passed the checks shows no drift that fails it."""

    needs_review: bool


class Approved(Fact):
    pass


class CommitBegun(Fact):
    intent: CommitIntent
    at: float


class Committed(Fact):
    commit: str | None


class TakenBack(Fact):
    """Neither the tick nor the commit stands."""


# At any time


class FilesMoved(Fact):
    """By anything but the task's agent: a person, a new head, a hook, a reviewer, or shelving."""

    work: Work
    place: Place
    conflict: str = ""
    """What the next session must make again."""
    onto: tuple[str, ...] = ()
    """The subjects of the commits that are new beneath it."""
    by_hook: bool = False
    hooked_commit: str | None = None
    speculative: bool = False
    """Onto what the merge queue expects to land before it."""


class FilesWritten(Fact):
    """The pending writes are made."""


class Consulted(Fact):
    session: int
    at: float


class Noticed(Fact):
    drift: frozenset[str] = frozenset()
    edited_checks: dict[str, list[str]] = field(default_factory=dict)


class Told(Fact):
    """A person has said something to the task."""

    text: str


class Heard(Fact):
    """A session has had these words, or its brief will."""

    texts: tuple[str, ...]


class Reread(Fact):
    """The task as the plan now has it."""

    task: Task
    checks: tuple[Check, ...]


class Reopened(Fact):
    """A person has retried or rewritten it."""

    task: Task
    checks: tuple[Check, ...]


class CutOff(Fact):
    """By a stop, a fault or a crash."""
