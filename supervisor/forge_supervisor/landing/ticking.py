"""The tick, and taking it back."""

import asyncio
from dataclasses import dataclass, replace
from pathlib import Path

from forge_supervisor import plan as plans
from forge_supervisor.files import write_atomic
from forge_supervisor.git import Repo
from forge_supervisor.plan import Plan, Record, Task
from forge_supervisor.store import storing
from forge_supervisor.workspace import PlanFile


@dataclass(frozen=True)
class Tick:
    file: PlanFile
    task: Task
    folder: Path
    """Where the plan is kept as it was just before the tick, and just after."""

    @property
    def _copies(self) -> tuple[Path, Path]:
        return self.folder / "plan.unticked", self.folder / "plan.ticked"

    async def make(self, record: Record, *, bookkeeping: bool) -> None:
        def change(plan: Plan) -> bytes:
            ticked = plans.tick(
                replace(plan, tracks_state=plan.tracks_state and bookkeeping), self.task, record
            )
            with storing("a copy of the plan", self.folder):
                self.folder.mkdir(exist_ok=True)
                for path, data in zip(self._copies, (plan.raw, ticked), strict=True):
                    write_atomic(path, data, durable=False)
            return ticked

        await self.file.edit(change)

    async def stands(self) -> bool:
        now = (await self.file.read()).find(self.task)
        return now is not None and now.state == "done"

    async def take_back(self, repo: Repo) -> None:
        unticked, ticked = self._copies
        if not ticked.exists():
            return
        # A merge takes back the notes and totals too, and keeps what a person has edited since.
        current = await self.file.read()
        if undone := await self.file.without_change(
            repo, current.raw, unticked.read_bytes(), ticked.read_bytes()
        ):
            await self.file.edit(lambda now: undone if now.raw == current.raw else now.raw)
        await self.file.reopen(await asyncio.to_thread(self.file.parse, unticked.read_bytes()), self.task)
        self.forget()

    def forget(self) -> None:
        for copy in self._copies:
            copy.unlink(missing_ok=True)
