"""Who changed the plan, told by when it happened.

A *turn* is a time in which an agent's code may run: its tool calls, a check, or the whole of a session whose
tools we cannot see. What changes during a turn is the agent's doing, and the rest is a person's. The plan is
copied at both ends of a turn, so this can be worked out after a crash too.
"""

import contextlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from forge_supervisor import plan as plans
from forge_supervisor.errors import PlanError
from forge_supervisor.files import write_atomic
from forge_supervisor.plan import Plan, Task
from forge_supervisor.plan.folders import bundle
from forge_supervisor.store import storing
from forge_supervisor.workspace.plan_file import PlanFile


@dataclass(frozen=True)
class Turn:
    before: Plan
    after: Plan

    def remarked(self) -> Iterator[Task]:
        """The tasks whose state changed, as they were."""
        for old in self.before.tasks:
            new = self.after.find(old)
            if new is not None and new.state != old.state:
                yield old

    def lost(self) -> list[Task]:
        return [task for task in self.before.tasks if task.state == "open" and not self.after.find(task)]


class PlanWatch:
    """The turns of one session, and of the checks that follow it. `folder` is the session's."""

    def __init__(self, plan: PlanFile, folder: Path) -> None:
        self._plan = plan
        self._folder = folder
        self._at_start = folder / "plan.before"
        self._open = folder / "turn.open"

    def begin_session(self, plan: Plan) -> None:
        self._keep(self._at_start, plan.raw)

    def begin_turn(self) -> None:
        if not self._open.exists():
            self._keep(self._open, self._plan.raw())

    def end_turn(self) -> None:
        """What a turn did to a database is not seen before `catch_up`, so until then it goes on."""
        if not self._plan.lags:
            self._end_turn()

    async def catch_up(self) -> None:
        await self._plan.refresh()
        self._end_turn()

    def _end_turn(self) -> None:
        """While the plan is missing, as when it has been moved, the turn goes on."""
        if not self._open.exists() or not (now := self._plan.raw()):
            return
        if now == self._open.read_bytes():
            self._open.unlink()
            return
        number = len(self._ended())
        self._keep(self._folder / f"turn.{number:04}.after", now)
        self._open.rename(self._folder / f"turn.{number:04}.before")

    def take_session_as_one_turn(self) -> None:
        if self._at_start.exists():
            self._keep(self._open, self._at_start.read_bytes())

    def forget(self) -> None:
        for path in (self._at_start, *self._folder.glob("turn.*")):
            path.unlink(missing_ok=True)

    def at_start(self) -> Plan | None:
        """The plan as the session found it."""
        return self._plan.parse(self._at_start.read_bytes()) if self._at_start.exists() else None

    def last_readable(self) -> bytes | None:
        """The plan at the start of the last turn that found it whole."""
        for path in (self._open, *reversed(self._ended())):
            with contextlib.suppress(PlanError, OSError):
                return self._plan.parse(path.read_bytes()).raw
        return None

    def turns(self, now: Plan) -> list[Turn]:
        """Those that changed the plan. One that left it unreadable lasts until it can be read again."""
        return self._read_turns(self._copies(), now)

    def turns_so_far(self, now: Plan) -> list[Turn]:
        """Of a session that goes on. Its open turn counts up to `now`, and stays open."""
        ongoing = [(self._open.read_bytes(), now.raw)] if self._open.exists() else []
        return self._read_turns([*self._ended_copies(), *ongoing], now)

    def _read_turns(self, copies: list[tuple[bytes, bytes]], now: Plan) -> list[Turn]:
        turns: list[Turn] = []
        before = None
        for began, ended in copies:
            with contextlib.suppress(PlanError):
                before = before or self._plan.parse(began)
                turns.append(Turn(before, self._plan.parse(ended)))
                before = None
        return [*turns, Turn(before, now)] if before else turns

    async def restore_odd_marks(self) -> list[str]:
        """A mark of the agent's own invention would take a task out of the plan. Returns those tasks."""
        restored = []
        for began, ended in self._copies():
            if bundle.is_bundle(began):
                continue
            # Whatever else is wrong with the file, the next reading reports.
            with contextlib.suppress(PlanError):
                before = self._plan.parse(began)
                _, marked = plans.restore_odd_marks(ended, before, before.tasks)
                await self._plan.restore_odd_marks(before, marked)
                restored += [task.id for task in marked]
        return restored

    def _copies(self) -> list[tuple[bytes, bytes]]:
        self.end_turn()
        return self._ended_copies()

    def _ended_copies(self) -> list[tuple[bytes, bytes]]:
        return [(path.read_bytes(), path.with_suffix(".after").read_bytes()) for path in self._ended()]

    def _ended(self) -> list[Path]:
        return sorted(self._folder.glob("turn.*.before"))

    def _keep(self, path: Path, data: bytes) -> None:
        with storing("a copy of the plan", self._folder):
            self._folder.mkdir(mode=0o700, exist_ok=True)
            write_atomic(path, data, durable=False)


async def take_back(file: PlanFile, turn: Turn, earned: Collection[str], *, shared: bool) -> None:
    """Put back the marks that a turn changed, but for those of the `earned` tasks.

    In a plan that is `shared` with other jobs, a tick that went may be one that we took back ourselves.
    """
    changed = [task.id for task in turn.remarked() if not (shared and task.state == "done")]
    changed = [name for name in changed if name not in earned]
    lost = [task.id for task in turn.lost()]
    await file.edit(lambda now: plans.restore_marks(now, turn.before, [*changed, *lost]))
    # Rewording a task, or giving it ticked children, is no way around its checks.
    heirs = [task for task in turn.after.tasks if task.state == "done" and not turn.before.find(task)]
    heirs = [task for task in heirs if lost and task.id not in earned]
    await file.edit(lambda now: plans.reopen(now, filter(None, map(now.find, heirs))))


def weakened_checks(turn: Turn) -> dict[str, list[str]]:
    """The tasks that have lost a check, each with the checks that it had."""
    then, now = checks_by_owner(turn.before), checks_by_owner(turn.after)
    return {owner: checks for owner, checks in then.items() if set(checks) - set(now.get(owner, checks))}


def checks_by_owner(plan: Plan) -> dict[str, list[str]]:
    own = {f"task {task.id}": [check.command for check in task.checks] for task in plan.tasks}
    return own | {"the plan": [check.command for check in plan.checks]}
