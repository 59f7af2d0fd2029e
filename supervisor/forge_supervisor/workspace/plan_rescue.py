"""Tasks that went from the plan during a turn. They are put back if that was surely the agent."""

import contextlib
import os
from dataclasses import dataclass
from pathlib import Path

from forge_supervisor import git
from forge_supervisor.errors import PlanError
from forge_supervisor.files import write_atomic
from forge_supervisor.git import Repo
from forge_supervisor.plan import Plan, disk
from forge_supervisor.plan.folders import beads, bundle, programs
from forge_supervisor.store import storing
from forge_supervisor.text import plural, some
from forge_supervisor.workspace.plan_file import PlanFile, successor
from forge_supervisor.workspace.plan_watch import Turn
from forge_supervisor.workspace.safety.record import Finding


def keep_plan(path: Path, data: bytes) -> Path:
    with storing("a copy of the plan", path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(path, data)
    return path


@dataclass(frozen=True)
class PlanRescue:
    file: PlanFile
    repo: Repo
    kept: Path
    surely_agent: bool
    """The turns were tool calls of an agent in the user's checkout."""
    shared: bool
    """Other jobs land on this plan, and a person is expected to work beside them."""

    async def _committed(self) -> bytes | None:
        """The plan as it is committed. That of several files is known only while they are unchanged."""
        file, now = beads.export_of(self.file.path).resolve(), self.file.raw()
        if not file.is_relative_to(self.repo.top):
            return None
        name = file.relative_to(self.repo.top)
        if not bundle.is_bundle(now):
            done = await self.repo.attempt("cat-file", "--filters", f"HEAD:{name}")
            return None if done.status or file.is_dir() else done.stdout
        if (await self.repo.attempt("cat-file", "-e", f"HEAD:{name}")).status:
            return None
        changes = await git.diff(self.repo, "HEAD", await git.snapshot(self.repo))
        return None if any(change.path in self.file.tracked_paths for change in changes) else now

    def keep_new_files(self, before: Plan, now: Plan) -> None:
        """Taking a tick back can remove a file, such as a SUMMARY that an agent wrote."""
        if bundle.is_bundle(before.raw) and bundle.is_bundle(now.raw):
            files = bundle.unpack(now.raw)
            for name in files.keys() - bundle.unpack(before.raw).keys():
                keep_plan(self.kept / f"new-{Path(name).name}", files[name])

    def _keep(self, name: str, data: bytes) -> Path:
        return keep_plan(self.kept / f"{name}-{self.file.path.name}", data)

    async def unreadable_plan(self, last_good: bytes) -> Finding | None:
        """One that is missing and was not committed went with the user's other files, as in `git clean`."""
        path = self.file.path
        missing = not os.path.lexists(path)
        cleaned = missing and not self.shared and await self._committed() != last_good
        if not (self.surely_agent or cleaned):
            return None
        message = (
            f"{path.name} was deleted or left without tasks while an agent was at work. It is back as it was."
        )
        if path.is_file() or self.file.raw():
            message += (
                f" What stood there is in {self._keep('broken', self.file.raw() or path.read_bytes())}."
            )
        disk.overwrite(path, last_good, self.file.raw())
        return Finding("restored", message)

    async def lost_tasks(self, turn: Turn, at_start: bytes) -> Finding | None:
        now = await self.file.read()
        gone = [task.id for task in turn.lost() if successor(now, task) is None]
        committed = await self._committed()
        # Nobody edits a plan into exactly its committed text. That is `git reset` or `git checkout`.
        was_reset = not self.shared and turn.after.raw == committed != at_start
        # `bd` can give an issue its status back, but not its life.
        can_undo = programs.owner(self.file.path, now.raw) is not programs.BEADS
        if can_undo and (was_reset or (gone and self.surely_agent)):
            undone = await self.file.without_change(self.repo, now.raw, turn.before.raw, turn.after.raw)
            if undone == now.raw:
                return None
            copy = self._keep("replaced", now.raw)
            with contextlib.suppress(PlanError):
                await self.file.edit(
                    lambda plan: (undone or turn.before.raw) if plan.raw == now.raw else plan.raw
                )
            what = f"{plural(len(gone), 'task')} ({some(gone)})" if gone else "your uncommitted edits"
            return Finding(
                "restored",
                f"The agent took {what} out of the plan. That is undone; its version is in {copy}.",
            )
        if not gone:
            return None
        copy = self._keep("before", turn.before.raw)
        message = (
            f"Open tasks went from the plan during a session: {some(gone)}. If that was not you, see {copy}."
        )
        return Finding("tasks_removed", message)
