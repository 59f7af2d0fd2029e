"""The answers of `show` and `report`, as the terminal, the pages and `--json` get them."""

from typing import Literal, NotRequired, TypedDict


class Flag(TypedDict):
    type: str
    evidence: str


class Risk(TypedDict):
    kind: Literal["flagged", "no_check", "failing_tests", "changed_tests", "decisions", "size"]
    text: str
    """A few words, such as "2 decisions"."""


class File(TypedDict):
    path: str
    added: int | None
    """None for a binary file, or where git no longer has the change."""
    removed: int | None


class FileDiff(File):
    patch: str
    """Its hunks, from the first `@@`."""
    notice: str | None
    """Why the patch is cut or empty."""


class CheckRun(TypedDict):
    command: str
    passed: bool
    status: str
    """Such as "passed", "exit 1" or "timed out"."""
    output: str
    """The end of a failure's."""


class Trim(TypedDict):
    processor: str
    tokens: int
    what: str
    call: int | None
    """How many calls the session had made by then. Older releases did not keep it."""


class Session(TypedDict):
    id: int
    kind: str
    agent: str
    worker: str | None
    """None on the supervisor's own machine, and until a worker takes it."""
    queued: bool
    started: str
    seconds: int | None
    outcome: str | None
    """None while it runs."""
    detail: str | None
    tokens: int
    """Its peak, which the ceiling limits."""
    spend: int
    """The tokens that were billed, over all its calls."""
    calls: int
    curve: list[int]
    warning: int
    critical: int
    ceiling: int
    halted_at: int | None
    cost: float
    cost_estimated: bool
    trims: list[Trim]
    handoff: str | None
    """Why it passed the task on."""


class Attempt(TypedDict):
    session: int | None
    at: str
    reason: str


class Turn(TypedDict):
    role: str
    """`prompt`, `say`, `think`, `tool`, or `told` for a person's words."""
    text: str
    tool: str | None
    target: str | None
    failed: bool
    trimmed: str | None
    """What the model was not shown of a tool's result."""
    note: str


class Conversation(TypedDict):
    session: int
    turns: list[Turn]
    notice: str | None
    """Why there are none."""


class Finished(TypedDict):
    """A line of the review."""

    id: str
    title: str
    commit: str | None
    summary: str
    decisions: list[str]
    flags: list[Flag]
    risks: list[Risk]
    seen: bool
    files: list[File]
    cost: float


class Shown(Finished):
    state: str
    """As `tasks` has it, or `running`, or `gone` from the plan."""
    plan: str
    epic: str | None
    notice: str | None
    """What is unusual: it was ticked by hand or undone, or its commit is not on this branch."""
    lessons: list[str]
    reason: str | None
    """Why it is blocked."""
    question: str | None
    command: str | None
    """What a person types next."""
    progress: list[str]
    """What its sessions said that they did, while it is unfinished."""
    attempts: list[Attempt]
    checks: list[CheckRun]
    sessions: list[Session]
    spend: int
    cost_estimated: bool
    diff: NotRequired[list[FileDiff]]
    transcript: NotRequired[list[Conversation]]


class Need(TypedDict):
    kind: Literal["question", "blocked", "step", "flag"]
    id: str
    """Empty for a flag that belongs to no task."""
    title: str
    text: str
    """The whole question, the reason, or the flags a line each."""
    command: str
