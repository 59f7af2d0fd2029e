"""Every command, with its answer. On the socket a request is its fields, and its name under `command`."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, ClassVar, Generic, Literal, TypedDict, TypeVar

from forge_supervisor.happening import RunningCheck, Talk

Answer = TypeVar("Answer")
StrategyName = Literal["compress", "export", "spawn", "chunk"]
IssueChange = Literal["added", "passed over", "withdrawn", "restored", "asked", "answered"]


class Needs(Enum):
    """What a command cannot do without, when no supervisor is at work on its plan."""

    PLAN = auto()
    RECOVERY = auto()
    """What a crash left is settled first, by us or by the supervisor of another plan."""
    LOCK = auto()
    """As RECOVERY, and no supervisor may run meanwhile."""
    SUPERVISOR = auto()


class Message(TypedDict):
    message: str


class Steps(TypedDict):
    steps: list[str]


class Saved(TypedDict):
    id: str


class Undone(TypedDict):
    message: str
    commit: str | None
    undone: list[str]
    dependants: list[dict[str, str]]
    waiting: bool


class IssueNews(TypedDict):
    number: int
    change: IssueChange
    task: str | None
    detail: str


class Synced(TypedDict):
    plan: str
    label: str
    issues: list[IssueNews]


class Stopping(TypedDict):
    pid: int
    seconds: float


class Outlooks(TypedDict):
    sessions: list[dict[str, Any]]
    made: StrategyName | None


class Activity(TypedDict):
    waiting: dict[str, Any] | None
    doing: dict[str, str]
    talk: dict[str, Talk]
    checks: list[RunningCheck]
    in_hand: list[dict[str, str]]
    caps: dict[str, float | None]
    epic: str | None
    has_workers: bool


@dataclass(frozen=True)
class Command(Generic[Answer]):
    name: ClassVar[str]
    needs: ClassVar[Needs] = Needs.PLAN
    patience: ClassVar[float] = 60
    """How many seconds a supervisor has to answer."""


@dataclass(frozen=True)
class TaskCommand(Command[Answer]):
    task: str


class Pause(Command[Message]):
    name = "pause"


class Resume(Command[Message]):
    name = "resume"


class Reload(Command[Message]):
    name = "reload"
    needs = Needs.SUPERVISOR


class Stop(Command[Stopping]):
    name = "stop"
    needs = Needs.SUPERVISOR


class Status(Command[Activity]):
    """The part of `status` that the ledger does not hold."""

    name = "status"
    needs = Needs.SUPERVISOR
    patience = 2


class Retry(TaskCommand[Message]):
    name = "retry"


class Skip(TaskCommand[Message]):
    name = "skip"


class Done(TaskCommand[Message]):
    name = "done"
    needs = Needs.RECOVERY


@dataclass(frozen=True)
class AnswerTask(TaskCommand[Message]):
    name = "answer"
    text: str
    question: int | None = None


@dataclass(frozen=True)
class Undo(TaskCommand[Undone]):
    name = "undo"
    needs = Needs.LOCK
    patience = 3600
    note: str = ""
    with_dependants: bool = False


@dataclass(frozen=True)
class TellTask(TaskCommand[Message]):
    name = "tell"
    text: str


@dataclass(frozen=True)
class TellAll(Command[Message]):
    name = "tell_all"
    text: str


@dataclass(frozen=True)
class Sync(Command[Synced]):
    name = "sync"
    patience = 3600
    label: str
    plan: str | None = None
    """The key of the plan that takes the new tasks, if one was named."""


class Split(TaskCommand[Steps]):
    name = "split"
    needs = Needs.LOCK
    patience = 3600


@dataclass(frozen=True)
class CreateCheckpoint(Command[Saved]):
    name = "checkpoint"
    note: str


@dataclass(frozen=True)
class Pivot(Command[Outlooks]):
    name = "pivot"
    needs = Needs.SUPERVISOR
    strategy: StrategyName | None
    task: str | None
