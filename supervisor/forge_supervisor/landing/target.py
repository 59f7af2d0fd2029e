"""Where finished work goes.

A landing is planned, put on record by the caller, and then made. Whatever ends it, be it a commit, a refusal, a
stop or a crash, `find` says which happened, and what did not land is taken back.
"""

from dataclasses import dataclass
from typing import Protocol

from forge_supervisor.checks import CheckResult
from forge_supervisor.git import Head
from forge_supervisor.plan import Record
from forge_supervisor.snapshots import Change
from forge_supervisor.task import Chain, CheckedTree, CommitIntent


@dataclass(frozen=True)
class Fixes:
    """What the user's hooks changed in the tree `base`."""

    base: str
    changes: list[Change]


@dataclass(frozen=True)
class Landed:
    commit: str | None
    """None where tasks are not committed."""
    fixes: Fixes | None = None
    """Set if the commit holds more than was checked, and can still be taken back."""
    warning: str = ""


class Target(Protocol):
    async def head(self) -> Head: ...

    async def plan_landing(
        self, checked: CheckedTree, changes: list[Change], *, in_place: bool
    ) -> CommitIntent:
        """Changes nothing. Raises Blocked if the work cannot go there."""

    async def land(
        self, chain: Chain, intent: CommitIntent, record: Record, message: str
    ) -> CheckResult | None:
        """Tick, then commit. Returns the hooks' refusal, if they refuse the files."""

    async def uncommitted_fixes(self, intent: CommitIntent) -> Fixes | None:
        """What a hook that refused has done to the task's files."""

    async def find(self, chain: Chain, intent: CommitIntent) -> Landed | None: ...

    async def take_back(self, chain: Chain, intent: CommitIntent, landed: Landed | None) -> None: ...

    async def finish(self, chain: Chain, intent: CommitIntent, landed: Landed) -> None:
        """Tidy up after a landing that stands."""
