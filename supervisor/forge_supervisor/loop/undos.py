"""What undos and the scheduler share. The undos themselves are in `undoing`."""

from asyncio import Future, Lock
from dataclasses import dataclass, field

from forge_supervisor.workspace import PlanFile


@dataclass(frozen=True)
class Wish:
    """What a person asked for."""

    plan: str
    task: str
    note: str = ""
    with_dependants: bool = False


@dataclass(frozen=True)
class Outcome:
    message: str
    commit: str | None = None
    undone: tuple[str, ...] = ()
    dependants: tuple[dict[str, str], ...] = ()
    waiting: bool = False


@dataclass
class Undos:
    turn: Lock = field(default_factory=Lock)
    """Held during an undo, when the plan and the head are not to be believed."""
    checkout: Lock = field(default_factory=Lock)
    """Held by whoever works in the user's own files: a task, the first checks, or an undo."""
    reopened: set[PlanFile] = field(default_factory=set)
    """The plans that a run must come back to."""
    listeners: dict[Wish, Future[Outcome]] = field(default_factory=dict)
    """The commands that still hope to hear how an undo that had to wait came out."""
