"""The folder that a task works in, and which of the changes there are the task's."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from forge_supervisor import git
from forge_supervisor.git import Repo
from forge_supervisor.globs import matches
from forge_supervisor.snapshots import Baseline, Change, Entry, Work
from forge_supervisor.task import Chain, Place
from forge_supervisor.task.facts import FilesMoved
from forge_supervisor.text import some
from forge_supervisor.workspace.plan_file import PlanFile
from forge_supervisor.workspace.secrets import is_secret


@dataclass
class Workspace(ABC):
    isolated: ClassVar[bool]
    """Whether it is apart from the user's checkout."""

    repo: Repo
    cwd: Path
    plan: PlanFile
    place: Place

    @abstractmethod
    async def baseline(self) -> Baseline:
        """What a task that began now would begin with."""

    @abstractmethod
    async def resume(self, chain: Chain) -> FilesMoved:
        """Take up a task that was left, whatever has happened since."""

    @abstractmethod
    async def take_in(self, work: Work, since: float, session: Path, *, crashed: bool = False) -> Work:
        """Look at the files after a session that began at `since`, and whose folder is `session`."""

    @abstractmethod
    async def clear_stale_locks(self, work: Work, since: float) -> list[Path]: ...

    def byproducts(self) -> dict[str, Entry]:
        """What earlier checks have left here, which is nobody's work."""
        return {}

    async def mends_branch(self, baseline: Baseline, ref: str) -> bool:
        """Whether `take_in` puts this branch back where an agent has moved it."""
        return False

    async def look(self, work: Work) -> Work:
        """The work with its files as they are now."""
        return replace(work, tree=await git.snapshot(self.repo, work.forced))

    async def all_changes(self, work: Work) -> list[Change]:
        changes = await git.diff(self.repo, work.baseline.tree, work.tree)
        return [change for change in changes if change.path not in self.plan.tracked_paths]

    async def own_changes(self, work: Work) -> list[Change]:
        """What the agent changed, the plan aside."""
        return [change for change in await self.all_changes(work) if not _is_incidental(change, work)]

    async def changes_to_commit(self, work: Work) -> list[Change]:
        """The agent's changes, and those of the checks to committed files, such as a lock file."""
        uncommitted, secret = work.baseline.dirty.keys() | self.byproducts().keys(), await self.secrets(work)
        return [
            change
            for change in await self.all_changes(work)
            if change.path not in secret
            if not _is_incidental(change, work) or (change.old is not None and change.path not in uncommitted)
        ]

    async def secrets(self, work: Work) -> list[str]:
        """The secrets files that the task has written, and that the project does not commit."""
        paths = [change.path for change in await self.own_changes(work) if change.new]
        paths = [
            path for path in paths if is_secret(self.repo.top, path) and not matches(path, self.repo.allowed)
        ]
        if not paths or not work.baseline.commit:
            return paths
        listing = ("--literal-pathspecs", "ls-tree", "-z", "--name-only", work.baseline.commit, "--")
        committed = (await self.repo.git(*listing, *paths)).split("\0")
        return [path for path in paths if path not in committed]

    async def after_checks(self, work: Work) -> Work:
        """Note what checks or hooks have changed since the files were last looked at."""
        now = await self.look(work)
        if now.tree == work.tree:
            return work
        known = {change.path for change in await self.own_changes(work)} | set(self.plan.tracked_paths)
        left = {c.path: c.new for c in await git.diff(self.repo, work.tree, now.tree) if c.path not in known}
        return replace(now, incidental=work.incidental | left)

    async def adopt(self, work: Work, base: str, fixes: list[Change]) -> FilesMoved:
        """Make part of the work what a hook changed in the tree `base`."""
        work = await self.after_checks(work)
        merged = await git.replay(self.repo, fixes, base, work.tree)
        fixed = {fix.path for fix in fixes}
        incidental = {path: entry for path, entry in work.incidental.items() if path not in fixed}
        tree = await git.overlay(self.repo, work.tree, merged.entries)
        return await self._move(work.tree, replace(work, tree=tree, incidental=incidental))

    async def _transplant(self, work: Work, onto: Baseline) -> FilesMoved:
        """Lay the task's changes over another baseline, which the files here now are."""
        merged = await git.replay(self.repo, await self.own_changes(work), work.baseline.tree, onto.tree)
        tree = await git.overlay(self.repo, onto.tree, merged.entries)
        moved = await self._move(onto.tree, Work(onto, tree, forced=work.forced))
        if not merged.conflicts:
            return moved
        conflict = (
            f"The earlier changes to {some(merged.conflicts, 20)} conflicted with newer work, so those files "
            f"hold only the newer work. Make them again: `git diff {work.baseline.tree[:12]} "
            f"{work.tree[:12]} -- FILE` shows them."
        )
        return replace(moved, conflict=conflict)

    async def _move(self, now: str, work: Work) -> FilesMoved:
        """The writes are only planned: they must be on record before they are made."""
        pending = await git.diff(self.repo, now, work.tree)
        return FilesMoved(work, replace(self.place, pending=tuple(pending)))


def _is_incidental(change: Change, work: Work) -> bool:
    return change.path in work.incidental and work.incidental[change.path] == change.new
