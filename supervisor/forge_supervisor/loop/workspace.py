"""The folder that a task works in, and which of the changes there are the task's."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from forge_supervisor import git
from forge_supervisor.errors import GitError
from forge_supervisor.git import Baseline, Change, Entry, Head, Repo
from forge_supervisor.loop.chain import Chain
from forge_supervisor.loop.run import Run
from forge_supervisor.text import some

MOST_BYPRODUCTS = 2000


def branch_name(branch: str | None) -> str:
    return f"the branch {branch}" if branch else "a detached HEAD"


def require_calm(repo: Repo) -> None:
    if operation := repo.operation():
        raise GitError(
            f"The repository is in the middle of {operation}.", "Finish or abort it, then run again."
        )


def require_branch(head: Head, began_on: str | None, what: str) -> None:
    if head.branch != began_on:
        cause = (
            f"{what} began on {branch_name(began_on)}, and the repository is on {branch_name(head.branch)}."
        )
        raise GitError(cause, "Switch back, then run again.")


async def require_own_branch(repo: Repo, chain: Chain) -> None:
    """A branch that was renamed or deleted cannot be switched back to, so the task goes on where we are."""
    head, began_on = await repo.head(), chain.baseline.branch
    if (
        began_on not in (None, head.branch)
        and (await repo.attempt("show-ref", "--verify", f"refs/heads/{began_on}")).status
    ):
        chain.baseline = replace(chain.baseline, branch=head.branch)
    require_branch(head, chain.baseline.branch, f"Task {chain.task.id}")


@dataclass
class Workspace:
    run: Run
    repo: Repo
    cwd: Path
    isolated: bool = False
    prepared: dict[str, Entry] = field(default_factory=dict)
    """What a worktree's setup command left that git does not ignore. It is put back after each reset."""

    @classmethod
    def in_place(cls, run: Run) -> "Workspace":
        return cls(run, run.repo, run.project.root)

    async def baseline(self) -> Baseline:
        require_calm(self.repo)
        found = await git.take_baseline(
            self.repo, await self.repo.head(), self.run.ledger.fact("byproducts", {})
        )
        # The plan is committed whole, so nothing in it is held back as the user's.
        plan = self.run.plan.tracked_paths
        return replace(found, staged={path: pair for path, pair in found.staged.items() if path not in plan})

    async def resume(self, chain: Chain) -> list[str]:
        """Take up a task that was left, whatever has happened since. Returns the paths that conflict."""
        now = await self.baseline()
        await require_own_branch(self.repo, chain)
        if chain.shelved:
            return await self.transplant(chain, now)
        chain.baseline = await git.refresh_baseline(self.repo, chain.baseline, chain.tree, now)
        chain.tree = now.tree
        return []

    def claim(self, chain: Chain) -> None:
        chain.checkout = self.run.project.git_dir.name
        chain.shelved, chain.worktree = self.isolated, str(self.repo.top) if self.isolated else None

    async def clear_stale_locks(self, chain: Chain) -> list[Path]:
        return await self.repo.clear_stale_locks(chain.since, chain.baseline.branch)

    async def transplant(self, chain: Chain, onto: Baseline) -> list[str]:
        """Lay the task's changes over another baseline. Returns the paths where they would not go."""
        merged = await git.replay(self.repo, await self.own_changes(chain), chain.baseline.tree, onto.tree)
        if merged.conflicts:
            note = (
                f"The earlier changes to {some(merged.conflicts, 20)} conflicted with newer work, so those files "
                f"hold only the newer work. Make them again: `git diff {chain.baseline.tree[:12]} "
                f"{chain.tree[:12]} -- FILE` shows them."
            )
            chain.handoff, chain.promised = replace(chain.handoff, why=note), False
        chain.tree = await git.overlay(self.repo, onto.tree, merged.entries)
        chain.baseline, chain.incidental = onto, {}
        self.claim(chain)
        await self.write(chain, await git.diff(self.repo, onto.tree, chain.tree))
        return merged.conflicts

    async def undo_agents_git(self, chain: Chain) -> None:
        """Unmake the agent's commits and its staging, keeping its files. The task's one commit comes later."""
        repo, baseline = self.repo, chain.baseline
        head = await repo.head()
        if self.run.settings.commit.enabled and head.branch == baseline.branch and not repo.operation():
            parent = await git.fold_point(repo, baseline.commit, head)
            await git.rewind(repo, head, parent)
            if parent != head.commit or repo.written_since(repo.git_dir / "index", chain.since):
                await git.settle_index(repo, baseline, parent)

    async def shelve(self, chain: Chain) -> None:
        """Take the task's changes out of the work tree. Its checkpoint holds them."""
        repo = self.repo
        then, now = await repo.tree_of(chain.baseline.commit), await repo.tree_of((await repo.head()).commit)
        committed = await git.diff(repo, then, now)
        # What somebody has committed since is no longer the task's to take away.
        since = {change.path: change.new for change in committed}
        chain.shelved = True
        await self.write(
            chain, [Change(c.path, c.new, since.get(c.path, c.old)) for c in await self.own_changes(chain)]
        )

    async def write(self, chain: Chain, changes: list[Change]) -> None:
        chain.pending = changes
        self.run.save(chain)
        await git.write_out(self.repo, {change.path: change.new for change in changes})
        chain.pending = []
        self.run.save(chain)

    async def finish_writing(self, chain: Chain) -> None:
        """Make the pending writes some time after they were planned, keeping what a person has edited since."""
        now = await git.snapshot(self.repo)
        planned = await git.overlay(self.repo, now, {change.path: change.old for change in chain.pending})
        merged = await git.replay(self.repo, chain.pending, planned, now)
        # A conflict is most likely a file that a kill left half written. The caller has saved it.
        await self.write(chain, [replace(c, new=merged.entries.get(c.path, c.new)) for c in chain.pending])

    async def all_changes(self, chain: Chain) -> list[Change]:
        plan = self.run.plan.tracked_paths
        return [c for c in await git.diff(self.repo, chain.baseline.tree, chain.tree) if c.path not in plan]

    async def own_changes(self, chain: Chain) -> list[Change]:
        """What the agent changed, the plan aside."""
        return [c for c in await self.all_changes(chain) if chain.incidental.get(c.path, "") != c.new]

    async def changes_to_commit(self, chain: Chain) -> list[Change]:
        """The agent's changes, and those of the checks to committed files, such as a lock file."""
        byproducts = self.run.ledger.fact("byproducts", {})
        return [
            change
            for change in await self.all_changes(chain)
            if chain.incidental.get(change.path, "") != change.new
            or not (change.old is None or change.path in chain.baseline.dirty or change.path in byproducts)
        ]

    async def after_checks(self, chain: Chain) -> None:
        """Note what checks or hooks have changed since the work tree was last looked at."""
        tree = await git.snapshot(self.repo)
        if tree != chain.tree:
            own = {change.path for change in await self.own_changes(chain)}
            left = {c.path: c.new for c in await git.diff(self.repo, chain.tree, tree) if c.path not in own}
            chain.incidental |= left
            chain.tree = tree

    def keep_byproducts(self, left: dict[str, Entry], baseline: Baseline) -> None:
        """Remember what checks left behind, so that no later task takes it for the user's work."""
        if fresh := {path: entry for path, entry in left.items() if entry and path not in baseline.dirty}:
            known = self.run.ledger.fact("byproducts", {}) | fresh
            self.run.ledger.set_fact("byproducts", dict(list(known.items())[-MOST_BYPRODUCTS:]))
