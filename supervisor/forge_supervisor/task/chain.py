"""The chain: all that is known of a task that has been started and is not done."""

import hashlib
from dataclasses import dataclass, field
from enum import StrEnum

from forge_supervisor.context.handoff import Handoff
from forge_supervisor.plan import Check, Task
from forge_supervisor.snapshots import Baseline, Change, Entry, Work
from forge_supervisor.text import plural


def digest(thing: object) -> str:
    return hashlib.sha256(ascii(thing).encode()).hexdigest()[:12]


class Stage(StrEnum):
    OPEN = "open"
    """Waiting for a session."""
    WORKING = "working"
    """An agent may be changing files, the plan among them."""
    HANDING_OFF = "handing off"
    CHECKING = "checking"
    REVIEWING = "reviewing"
    LANDING = "landing"
    COMMITTING = "committing"
    """The plan may hold a tick whose commit does not exist yet."""
    BLOCKED = "blocked"
    DONE = "done"


class OldFailure(StrEnum):
    """How a check of the project's fails just as it did before the run."""

    TESTS = "tests"
    WHOLE_CHECK = "whole check"
    """Its output does not tell tests apart."""


@dataclass(frozen=True)
class Rules:
    """How much a task may try."""

    attempts: int
    sessions: int
    rungs: int = 0


@dataclass(frozen=True)
class Step:
    text: str
    depth: int


@dataclass(frozen=True)
class Effort:
    """What the task has used up. A person's retry starts it afresh."""

    attempts: int = 0
    sessions: int = 0
    """Those that count towards `max_sessions`."""
    stalls: int = 0
    """Sessions in a row that ran out of room and changed nothing."""
    rung: int = 0
    steps: tuple[Step, ...] = ()
    """What is left, if the task was split. Each gets a session."""
    depth: int = 0
    edited_checks: dict[str, list[str]] = field(default_factory=dict)
    """The checks that the agent edited in the plan, as they were."""
    old_failure: OldFailure | None = None
    """Set if that is why the last session's work failed."""
    refusals: int = 0
    """Since the last session that counted."""
    losses: int = 0
    """Sessions that were lost with their worker since then."""

    @property
    def step(self) -> Step:
        """What the next session is to do. Its text is empty for the whole task."""
        return self.steps[0] if self.steps else Step("", self.depth)


@dataclass(frozen=True)
class History:
    """What its sessions did. It only grows."""

    sessions: tuple[int, ...] = ()
    asides: tuple[int, ...] = ()
    """Its summary, split and review sessions."""
    sees_tools: bool = True
    """Whether the last session's transcript holds its tool calls."""
    ran_commands: bool = False
    seen: frozenset[str] = frozenset()
    """Digests of the changes that it has left, of what it has read, and of the drift that was reported."""
    trees: tuple[str, ...] = ()
    """A digest of the task's changes after each session."""
    failures: tuple[list[str], ...] = ()
    """The failing tests, each time that the checks failed."""


@dataclass(frozen=True)
class Vetting:
    """How far the work has come since the agent promised completion."""

    passed: str | None = None
    """The tree that the checks passed."""
    approved: bool = False
    rechecks: int = 0
    overtaken_by: tuple[str, ...] = ()
    """The subjects of the commits that it has been moved onto."""
    hooked_commit: str | None = None
    """A commit whose files the user's hooks changed and then accepted. They need not see those again."""
    left_failing: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """Checks, each with the tests that failed on that tree and were allowed to."""


@dataclass(frozen=True)
class Place:
    """Where the task's files are on this machine."""

    checkout: str = ""
    """Which of the user's work trees it belongs to, since they all share one ledger."""
    worktree: str | None = None
    shelved: bool = False
    """Its changes are under a ref or in a worktree, and not in the user's work tree."""
    pending: tuple[Change, ...] = ()
    """What must be written to the user's work tree before anything else is done."""


@dataclass(frozen=True)
class CheckedTree:
    """Proof that the checks passed on this very work. Only `Chain.checked_tree` makes one."""

    work: Work


@dataclass(frozen=True)
class CommitIntent:
    """A tick and a commit that are about to be made."""

    checked: CheckedTree
    files: tuple[str, ...]
    commits: bool
    parent: str | None
    entries: dict[str, Entry] | None
    """What the commit lays over its parent. None where a record of format 1 does not say."""
    onto: Baseline
    """The user's work tree as it was."""
    writes: tuple[Change, ...] = ()
    """What brings a worktree's work into the user's files."""


@dataclass(frozen=True)
class Chain:
    task: Task
    checks: tuple[Check, ...]
    """The plan's checks for it, as they were before any session could have changed them."""
    work: Work
    place: Place = field(default_factory=Place)
    stage: Stage = Stage.OPEN
    busy_since: float | None = None
    """When its last session, check or commit began. None once a checkpoint holds all that came of it."""
    effort: Effort = field(default_factory=Effort)
    history: History = field(default_factory=History)
    vetting: Vetting = field(default_factory=Vetting)
    intent: CommitIntent | None = None
    handoff: Handoff = field(default_factory=Handoff)
    checkpoint: str | None = None
    reason: str = ""
    """Why it is blocked."""
    commit: str | None = None
    question: str = ""
    """If the agent said that it is blocked, all of its last message. `reason` has only the end."""
    summary: str = ""
    """What the agent said as it last promised completion. Of a task that was split, what it said of each step."""
    unheard: tuple[str, ...] = ()
    """What a person has said to the task that no session has had yet."""
    before_guess: Work | None = None
    """Set while `work` lies on a guess of the merge queue's."""

    @property
    def real_work(self) -> Work:
        """What to save, and to move from. A change that a task ahead has made too is no change on a guess."""
        return self.before_guess or self.work

    @property
    def session(self) -> int | None:
        return max(self.history.sessions, default=None)

    @property
    def checks_with_joined(self) -> tuple[Check, ...]:
        return (*self.checks, *self.task.joined_checks)

    @property
    def all_sessions(self) -> list[int]:
        return [*self.history.sessions, *self.history.asides]

    @property
    def unsettled(self) -> bool:
        """If no job has it, something was cut off."""
        return self.busy_since is not None or bool(self.place.pending)

    @property
    def made_changes(self) -> bool:
        return self.history.trees[-1:] not in ((), (digest([]),))

    def checked_tree(self) -> CheckedTree | None:
        return CheckedTree(self.work) if self.vetting.passed == self.work.tree else None

    def exhaustion(self, rules: Rules) -> str | None:
        """Why no other session may follow on this rung."""
        if self.effort.attempts >= rules.attempts:
            return f"Out of attempts after {self.effort.attempts}. {self.handoff.why}"
        if self.effort.sessions >= rules.sessions:
            return f"Not done after {plural(self.effort.sessions, 'session')} (max_sessions)."
        return None
