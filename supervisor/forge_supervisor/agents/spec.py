"""What a session is given and what it gives back. All of it is plain data."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Literal

from forge_supervisor.agents.faults import Fault
from forge_supervisor.config import AgentSettings, Settings
from forge_supervisor.context.coverage import Shown
from forge_supervisor.context.markers import Promise
from forge_supervisor.context.transcript import Message
from forge_supervisor.events import PivotBegun
from forge_supervisor.guard import Limits


@dataclass(frozen=True)
class Profile:
    """An agent as the settings and the registry describe it."""

    name: str
    adapter: str
    settings: AgentSettings
    window: int
    safe_limit: int
    output_reserve: int
    ceiling: int | str | None = None
    """Stands in for `session.ceiling`, on a rung of the ladder."""
    overhead: int | None = None
    """What is expected, until the first call shows it."""
    trims_take: bool = True


@dataclass(frozen=True)
class SessionSpec:
    session: int
    task: str
    kind: str
    prompt: str
    wrap_up: str
    cwd: Path
    folder: Path
    """For the transcript, saved outputs and whatever the adapter needs to write."""
    agent: Profile
    limits: Limits
    settings: Settings
    access: Literal["write", "read", "none"] = "write"
    task_kind: str = "simple"
    targets: tuple[str, ...] = ()
    may_chunk: bool = False
    shown: tuple[Shown, ...] = ()
    wrap_up_unedited: str = ""
    """Stands in for `wrap_up` while nothing has been edited."""
    rung: int = 0
    """How far up the `escalate` ladder its task is."""


class Ending(StrEnum):
    FINISHED = "finished"
    """The agent ended its turn by itself."""
    HALTED = "halted"
    FAILED = "failed"
    TIMED_OUT = "timed_out"
    PROVIDER = "provider_fault"
    RETURNED = "returned"
    """Its worker had to go out, or none had begun it. It can be sent again."""
    LOST = "worker_lost"
    INTERRUPTED = "interrupted"
    NO_ROOM = "no_room"


@dataclass(frozen=True)
class Denial:
    tool: str
    target: str
    is_path: bool
    writes: bool = False


@dataclass(frozen=True)
class Outcome:
    ending: Ending
    detail: str = ""
    promise: Promise | None = None
    last_message: str = ""
    fault: Fault | None = None
    denials: tuple[Denial, ...] = ()
    messages: list[Message] = field(default_factory=list)
    tokens: int = 0
    window: int | None = None
    """The context window, if the agent reported it."""
    pivots: tuple[PivotBegun, ...] = ()
    heard: tuple[str, ...] = ()
    """What it was told while it ran, and a model call carried."""
