"""The tick, and taking it back."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from forge_supervisor import plan as plans
from forge_supervisor.files import write_atomic
from forge_supervisor.git import Repo
from forge_supervisor.plan import Plan, Record, Task
from forge_supervisor.store import storing
from forge_supervisor.workspace import PlanFile


@dataclass(frozen=True)
class PlanEdit:
    """A change of some tasks' marks that can be taken back, even after a crash."""

    file: PlanFile
    folder: Path
    """Where the plan is kept as it was just before the edit, and just after."""

    @property
    def _copies(self) -> tuple[Path, Path]:
        return self.folder / "plan.unticked", self.folder / "plan.ticked"

    async def make(self, change: Callable[[Plan], bytes]) -> None:
        def keeping_copies(plan: Plan) -> bytes:
            edited = change(plan)
            with storing("a copy of the plan", self.folder):
                self.folder.mkdir(parents=True, exist_ok=True)
                for path, data in zip(self._copies, (plan.raw, edited), strict=True):
                    write_atomic(path, data, durable=False)
            return edited

        await self.file.edit(keeping_copies)

    async def take_back(self, repo: Repo, tasks: Iterable[Task]) -> None:
        before, after = self._copies
        if not after.exists():
            return
        # A merge takes back the notes and totals too, and keeps what a person has edited since.
        current = await self.file.read()
        if undone := await self.file.without_change(
            repo, current.raw, before.read_bytes(), after.read_bytes()
        ):
            await self.file.edit(lambda now: undone if now.raw == current.raw else now.raw)
        earlier = await asyncio.to_thread(self.file.parse, before.read_bytes())
        for task in tasks:
            await self.file.reopen(earlier, task)
        self.forget()

    def forget(self) -> None:
        for copy in self._copies:
            copy.unlink(missing_ok=True)


@dataclass(frozen=True)
class Tick:
    edit: PlanEdit
    task: Task

    async def make(self, record: Record, *, bookkeeping: bool) -> None:
        def ticked(plan: Plan) -> bytes:
            return plans.tick(
                replace(plan, tracks_state=plan.tracks_state and bookkeeping), self.task, record
            )

        await self.edit.make(ticked)

    async def stands(self) -> bool:
        now = (await self.edit.file.read()).find(self.task)
        return now is not None and now.state == "done"

    async def take_back(self, repo: Repo) -> None:
        await self.edit.take_back(repo, [self.task])
