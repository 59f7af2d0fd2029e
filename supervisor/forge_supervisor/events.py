"""The one stream of typed events. Logs, the ledger, metrics, alerts and views all derive from it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, dataclass_transform


@dataclass_transform(kw_only_default=True, field_specifiers=(field,))
@dataclass(kw_only=True)
class Event:
    """A subclass is a dataclass, and is logged under its own name in snake case."""

    name: ClassVar[str]
    level: ClassVar[str] = "info"
    logged: ClassVar[bool] = True
    """False for what only the live view needs."""

    task: str | None = None
    session: int | None = None
    worker: str | None = None
    """The name of the worker that it happened on. None for the supervisor's own machine."""

    def __init_subclass__(cls, level: str = "info", logged: bool = True) -> None:
        cls.name = re.sub(r"(?<!^)(?=[A-Z])", "_", cls.__name__).lower()
        cls.level = level
        cls.logged = logged
        dataclass(cls, kw_only=True, repr=False, eq=False)

    def fields(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value is not None}


SIGNS = (
    "constraint_amnesia",
    "contradiction",
    "invented_context",
    "confidently_wrong",
    "recursive_errors",
    "plausible_but_wrong",
)
"""The types of `drift_signal`."""

Emit = Callable[[Event], None]


class Bus:
    def __init__(self) -> None:
        self._listeners: list[Emit] = []
        self._said: set[str] = set()

    def listen(self, listener: Emit) -> None:
        self._listeners.append(listener)

    def emit(self, event: Event) -> None:
        for listener in self._listeners:
            listener(event)

    def emit_once(self, subject: str, event: Event) -> None:
        if subject not in self._said:
            self._said.add(subject)
            self.emit(event)

    def caution(self, message: str, task: str | None = None) -> None:
        """Warn, but not twice in the same words."""
        self.emit_once(message, Caution(task=task, message=message))


class RunStarted(Event):
    plan: str
    epic: str | None
    agent: str
    ceiling: int
    enforcement: str
    counting: str


class RunEnded(Event, level="debug"):
    exit_code: int
    message: str


class Notice(Event):
    message: str


class Caution(Event, level="warning"):
    message: str


class Billing(Event):
    account: str
    notional: bool
    agent: str | None = None


class ExtraUsage(Event, level="warning"):
    """A subscription's limit is spent, and its provider now charges for each call."""

    message: str
    account: str
    allowed: bool


class TaskStarted(Event):
    title: str
    epic: str | None


class SessionStarted(Event):
    kind: str
    agent: str
    prompt_tokens: int
    warning: int
    critical: int
    ceiling: int
    rung: int = 0
    estimated: bool = False
    """The lines rest on the overhead that is expected. `lines_measured` follows with the true ones."""


class LinesMeasured(Event, level="debug"):
    """A session's true lines, now that its first figure has shown the overhead."""

    overhead: int
    warning: int
    critical: int
    ceiling: int


class Usage(Event, level="debug"):
    """One model call. `tokens` is what the ceiling counts; `input_tokens` and `output_tokens` are spend."""

    tokens: int
    context: int
    overhead: int
    input_tokens: int
    output_tokens: int
    cost: float
    estimated: bool


class Activity(Event, level="debug"):
    doing: str


class AgentSaid(Event, level="debug", logged=False):
    text: str
    """One short line, redacted. The transcript has the whole."""


class ToolsEnded(Event, level="debug"):
    """All of a reply's tool calls have ended."""


class ZoneChanged(Event):
    zone: str
    tokens: int


class ResultTrimmed(Event):
    processor: str
    saved: int
    what: str
    output: str | None
    """The id by which the whole result can be restored."""


class TrimChecked(Event, level="debug"):
    """What the provider's next figure, or the agent's own record of a result, showed of a large trim."""

    took: bool
    kept: int
    arrived: int


class TranscriptPruned(Event, level="debug"):
    processor: str
    saved: int
    what: str


class Outlook(Event, level="debug"):
    """Where a session stands before its next call, and the pivot that the matrix gives for that."""

    tokens: int
    share: float
    signs: list[str]
    strategy: str


class PivotBegun(Event, level="debug"):
    strategy: str
    reason: str
    tokens: int
    share: float


class Pivot(Event):
    action: str
    reason: str
    tokens_before: int
    share: float
    result: str
    checkpoint: str | None


class SessionEnded(Event):
    outcome: str
    tokens: int
    calls: int
    cost: float
    cost_estimated: bool
    detail: str | None
    thinking_tokens: int = 0
    halted_at: int | None = None
    """Where a halted session stood. `tokens` is the most that one of its calls carried, which can be far less."""
    advice: str | None = None
    """The setting that would help, if thinking took much of the room."""


class CheckpointSaved(Event):
    checkpoint: str
    reason: str


CheckKind = Literal["check", "setup", "commit", "handoff"]


class CheckStarted(Event, level="debug", logged=False):
    """A command of the user's is running: a check, a worktree's set-up, commit hooks or a handoff's command."""

    check: str
    """Tells it from others that run at the same time."""
    kind: CheckKind
    command: str


class CheckOutput(Event, level="debug", logged=False):
    check: str
    lines: list[str]
    """The last few, redacted. They replace those sent before."""


class CheckEnded(Event, level="debug", logged=False):
    check: str


class CheckPassed(Event):
    command: str


class CheckFailed(Event, level="warning"):
    command: str
    status: str
    output: str


class TickUndone(Event, level="warning"):
    ticked: str
    message: str


class AttemptFailed(Event, level="warning"):
    attempt: int
    reason: str


class Recovered(Event):
    action: str


class Waiting(Event, level="warning"):
    reason: str
    detail: str
    until: str | None
    seconds: float | None
    needs_person: bool


class PauseChanged(Event, level="debug"):
    paused: bool


class WaitEnded(Event):
    reason: str
    seconds: float


class TaskDone(Event):
    title: str
    epic: str | None
    kind: str
    commit: str | None
    tokens: int
    sessions: int
    note: str | None
    rung: int = 0


class TaskUndone(Event):
    title: str
    commit: str | None
    """The one that reverts it, if one was made."""


class Escalated(Event, level="warning"):
    """A task that would have been blocked has climbed one rung of the ladder."""

    rung: int
    agent: str
    model: str | None
    ceiling: int
    reason: str


class TaskBlocked(Event, level="error"):
    title: str
    reason: str


class EpicBudget(Event, level="debug"):
    epic: str
    remaining: int


class EpicDone(Event):
    epic: str
    handoff: str


class Spent(Event, level="debug", logged=False):
    """What the run's plans have spent in all, and their caps, by the names that `status` uses."""

    spend: dict[str, float]
    caps: dict[str, float | None]


class BudgetSpent(Event, level="warning"):
    message: str


class Alert(Event, level="warning"):
    alert: str
    severity: str
    message: str


class Progress(Event, level="debug"):
    """How many of the selected tasks are in each state."""

    tasks: dict[str, int]


class Idle(Event):
    message: str


class BreakerTripped(Event, level="error"):
    message: str


class ConfigReloaded(Event):
    pass


class ConfigRefused(Event, level="error"):
    message: str


class MetricsServed(Event):
    host: str
    port: int


class DriftSignal(Event, level="warning"):
    type: str
    action: str
    evidence: str


class Flagged(Event, level="warning"):
    """Something of the user's was put back or set aside, or something of a task's was left out of its commit."""

    plan: str
    type: str
    message: str


class Reviewed(Event):
    approved: bool
    objections: list[str]


class EpicChecklist(Event):
    epic: str
    judged: bool
    open_items: list[str]
    """For a person to look at."""


class Pushed(Event):
    branch: str
    commit: str


class PullRequest(Event):
    action: Literal["opened", "ready", "merged", "closed"]
    branch: str
    url: str


class FeedbackTaken(Event):
    """A failed status or a review comment has become a task."""

    title: str
    url: str


class FeedbackLeft(Event, level="warning"):
    """A pull request has feedback that no task will address."""

    message: str
    url: str


class HostFailed(Event, level="warning"):
    """A chore on the code host could not be done. It is tried again, and the work goes on."""

    message: str
    needs_person: bool


class WorkerReady(Event):
    """In a worker's own log: it is taking orders."""

    message: str


class WorkerOut(Event, level="warning"):
    """A worker takes no orders for a time, as at its usage limit. The run goes on without it."""

    reason: str
    message: str
    until: str
    needs_person: bool


class WorkerLost(Event, level="warning"):
    """A worker fell silent with an order in hand, which now goes to another."""

    message: str
