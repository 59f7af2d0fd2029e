"""What a worker is told and what it answers. Both are plain data, with no secret and no local path of ours.

A worker brings its own settings, login and environment. Files travel as git trees, and a transcript is kept
under its session's number.
"""

from dataclasses import dataclass, field
from typing import Literal, Protocol

from forge_supervisor import events
from forge_supervisor.agents.ladder import Choice
from forge_supervisor.agents.runner import Control
from forge_supervisor.agents.spec import Outcome
from forge_supervisor.checks import CheckResult
from forge_supervisor.context.coverage import Shown
from forge_supervisor.plan import Check
from forge_supervisor.snapshots import Work
from forge_supervisor.workspace import Workspace

SESSIONS = "\0"
"""Stands in a prompt for the folder of the worker's sessions. No prompt can hold it otherwise."""


@dataclass(frozen=True)
class SessionOrder:
    """The part of a SessionSpec that is the same on any machine."""

    kind: str
    agent: Choice
    prompt: str
    access: Literal["write", "read", "none"] = "none"
    wrap_up: str = ""
    wrap_up_unedited: str = ""
    shown: tuple[Shown, ...] = ()
    task_kind: str = "simple"
    targets: tuple[str, ...] = ()
    may_chunk: bool = False
    rung: int = 0


@dataclass(frozen=True)
class WorkOrder:
    """Either one session, or some checks."""

    task: str
    session: int
    work: Work | None = None
    """The files to start from. None if they are of no account, as for a question."""
    for_agent: SessionOrder | None = None
    checks: tuple[Check, ...] = ()
    asked: str = ""
    """The task's text."""
    may_fail: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """By check, the tests whose failure does not fail it."""
    on_baseline: bool = False
    """Run the checks on a copy of the files as they were before the work."""


@dataclass(frozen=True)
class WorkReport:
    work: Work | None
    outcome: Outcome | None = None
    """Without its messages, which are in the transcript."""
    checks: tuple[CheckResult, ...] = ()
    """Up to the first that failed on more than it may."""
    obstacle: str = ""
    """Why the work cannot land."""
    left_failing: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """By check, the tests that failed and may."""

    @property
    def failure(self) -> CheckResult | None:
        return next((c for c in self.checks if not c.passed and c.command not in self.left_failing), None)


class Worker(Protocol):
    async def do(self, order: WorkOrder, emit: events.Emit, control: Control) -> WorkReport: ...


class Cluster(Protocol):
    """Workers on other machines. A task's workspace here then only mirrors its files."""

    def worker(self, workspace: Workspace) -> Worker: ...

    async def verify(self) -> None:
        """Raises if orders cannot be sent."""

    async def last_pushed(self, session: int, work: Work) -> Work:
        """What a running session has made of its work so far."""
