"""The user's own work tree, which holds their uncommitted work beside the task's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from forge_supervisor import git
from forge_supervisor.snapshots import Baseline, Change, Entry, Work
from forge_supervisor.store import Ledger
from forge_supervisor.task import Chain
from forge_supervisor.task.facts import FilesMoved
from forge_supervisor.workspace import ownership
from forge_supervisor.workspace.base import Workspace
from forge_supervisor.workspace.branches import on_own_branch, require_calm

MOST_BYPRODUCTS = 2000


@dataclass
class Checkout(Workspace):
    isolated = False

    ledger: Ledger
    commits: bool
    """Whether tasks are committed. If not, an agent's own commits stay."""

    async def baseline(self) -> Baseline:
        require_calm(self.repo)
        found = await git.take_baseline(self.repo, await self.repo.head(), self.byproducts())
        # The plan is committed whole, so nothing in it is held back as the user's.
        staged = {path: pair for path, pair in found.staged.items() if path not in self.plan.tracked_paths}
        return replace(found, staged=staged)

    async def resume(self, chain: Chain) -> FilesMoved:
        now = await self.baseline()
        work = await on_own_branch(self.repo, chain.real_work, chain.task.id)
        if chain.place.shelved:
            return await self._transplant(work, now)
        if work.forced:
            now = replace(now, tree=(await self.look(work)).tree)
        baseline = await git.refresh_baseline(self.repo, work.baseline, work.tree, now)
        return FilesMoved(replace(work, baseline=baseline, tree=now.tree), self.place)

    async def shelve(self, work: Work) -> FilesMoved:
        """Take the task's changes out of the work tree. The caller has saved them."""
        repo, head = self.repo, await self.repo.head()
        then, now = await repo.tree_of(work.baseline.commit), await repo.tree_of(head.commit)
        # What somebody has committed since is no longer the task's to take away.
        committed = {change.path: change.new for change in await git.diff(repo, then, now)}
        pending = [Change(c.path, c.new, committed.get(c.path, c.old)) for c in await self.own_changes(work)]
        return FilesMoved(work, replace(self.place, shelved=True, pending=tuple(pending)))

    async def write_late(self, changes: Sequence[Change]) -> None:
        """Make writes some time after they were planned, keeping what a person has edited since."""
        now = await git.snapshot(self.repo)
        planned = await git.overlay(self.repo, now, {change.path: change.old for change in changes})
        merged = await git.replay(self.repo, changes, planned, now)
        # A conflict is most likely a file that a kill left half written. The caller has saved it.
        await git.write_out(self.repo, {change.path: change.new for change in changes} | merged.entries)

    async def take_in(self, work: Work, since: float, session: Path, *, crashed: bool = False) -> Work:
        now = await self.look(work)
        if crashed:
            now = replace(
                now, tree=await ownership.without_later_edits(self.repo, work.tree, now.tree, session)
            )
        now = await ownership.sort_out(self.repo, now, since)
        await self._undo_agents_git(work.baseline, since)
        return now

    async def mends_branch(self, baseline: Baseline, ref: str) -> bool:
        on_it = ref == f"refs/heads/{baseline.branch}" and (await self.repo.head()).branch == baseline.branch
        return on_it and self.commits and not self.repo.operation()

    async def _undo_agents_git(self, baseline: Baseline, since: float) -> None:
        """Unmake the agent's commits and its staging, keeping its files. The task's one commit comes later."""
        repo, head = self.repo, await self.repo.head()
        if not self.commits or head.branch != baseline.branch or repo.operation():
            return
        parent = await git.fold_point(repo, baseline.commit, head)
        await git.rewind(repo, head, parent)
        if parent != head.commit or repo.written_since(repo.git_dir / "index", since):
            await git.settle_index(repo, baseline, parent)

    async def clear_stale_locks(self, work: Work, since: float) -> list[Path]:
        return await self.repo.clear_stale_locks(since, work.baseline.branch)

    def byproducts(self) -> dict[str, Entry]:
        return dict(self.ledger.fact("byproducts", {}))

    def keep_byproducts(self, left: dict[str, Entry], baseline: Baseline) -> None:
        """So that no later task takes them for the user's work."""
        if fresh := {path: entry for path, entry in left.items() if entry and path not in baseline.dirty}:
            known = self.byproducts() | fresh
            self.ledger.set_fact("byproducts", dict(list(known.items())[-MOST_BYPRODUCTS:]))

    def made_by_tasks(self) -> dict[str, Entry]:
        """Where tasks are not committed, the files as the last of them left each."""
        return dict(self.ledger.fact("made_by_tasks", {}))

    def note_made_by_task(self, changes: Sequence[Change]) -> None:
        self.ledger.set_fact("made_by_tasks", self.made_by_tasks() | {c.path: c.new for c in changes})
