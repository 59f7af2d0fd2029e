"""Working apart from the user's checkout: a pool of worktrees, each a Workspace."""

import asyncio
import contextlib
import hashlib
import os
import secrets
import shutil
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

from forge_supervisor import git
from forge_supervisor.checks import run_check
from forge_supervisor.errors import ConfigError, GitError
from forge_supervisor.git import Baseline, Change, Entry, Head, Repo, worktrees
from forge_supervisor.git.trees import REF_ROOT
from forge_supervisor.loop.chain import Chain, Phase
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.workspace import Workspace, require_own_branch
from forge_supervisor.plan import Check
from forge_supervisor.text import one_line


@dataclass
class Worktree(Workspace):
    @classmethod
    def around(cls, run: Run, repo: Repo) -> "Worktree":
        return cls(run, repo, repo.top / run.project.root.relative_to(run.project.top), isolated=True)

    async def baseline(self) -> Baseline:
        """The user's HEAD as it is now. Whatever the worktree held is gone afterwards."""
        head = await _committed_head(self.run)
        await worktrees.reset_worktree(self.repo, head.commit or "")
        await git.write_out(self.repo, self.prepared)
        await asyncio.to_thread(self.copy_in)
        return Baseline(head.branch, head.commit, await git.snapshot(self.repo))

    def copy_in(self) -> None:
        root = self.run.project.root
        self.cwd.mkdir(parents=True, exist_ok=True)
        for source in (
            path for pattern in self.run.settings.worktree.copy_files for path in root.glob(pattern)
        ):
            target = self.cwd / source.relative_to(root)
            target.parent.mkdir(parents=True, exist_ok=True)
            if not source.is_dir():
                shutil.copy2(source, target)
            elif not target.exists():
                shutil.copytree(source, target, symlinks=True)

    async def resume(self, chain: Chain) -> list[str]:
        await require_own_branch(self.run.repo, chain)
        await git.keep(self.repo, f"worktrees/{self.repo.top.name}", chain.tree, None, chain.baseline.commit)
        return await self.transplant(chain, await self.baseline())

    async def write(self, chain: Chain, changes: list[Change]) -> None:
        """A worktree is rebuilt after a crash, so its writes need no record."""
        await git.write_out(self.repo, {change.path: change.new for change in changes})

    async def clear_stale_locks(self, chain: Chain) -> list[Path]:
        return await self.repo.clear_stale_locks(chain.since, None, shared=False)

    async def undo_agents_git(self, chain: Chain) -> None:
        """Only its files are ever taken from a worktree."""

    def keep_byproducts(self, left: dict[str, Entry], baseline: Baseline) -> None:
        """They go with the next reset."""


async def _committed_head(run: Run) -> Head:
    head = await run.repo.head()
    if head.commit is None:
        raise GitError("Worktrees need a commit to start from.", "Make one, or run with one job in place.")
    return head


def pool_folder(run: Run) -> Path:
    """Not under .git, where agents refuse to write, nor in the project, where its own tools would find it."""
    cache = Path(run.host.environment.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve()
    return (
        cache / "forge-supervisor/worktrees" / hashlib.sha256(os.fsencode(run.project.state)).hexdigest()[:10]
    )


def workspace_of(run: Run, chain: Chain) -> Workspace | None:
    """Where a chain was being worked on. None if that worktree is gone."""
    if chain.worktree is None:
        return Workspace.in_place(run)
    repo = worktrees.open_worktree(run.repo, Path(chain.worktree))
    return Worktree.around(run, repo) if repo else None


class Pool:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._idle: list[Worktree] = []
        self._adding = asyncio.Lock()

    @contextlib.asynccontextmanager
    async def workspace(self) -> AsyncIterator[Workspace]:
        if not self._run.settings.isolated:
            yield Workspace.in_place(self._run)
            return
        worktree = self._idle.pop() if self._idle else await self._add()
        yield worktree
        if not worktree.repo.operation():
            self._idle.append(worktree)

    async def _add(self) -> Worktree:
        run = self._run
        pool_folder(run).mkdir(mode=0o700, parents=True, exist_ok=True)
        # Git reads every worktree's record while it adds one, and trips over one that is half written.
        async with self._adding:
            path = pool_folder(run) / f"{worktrees.PREFIX}{secrets.token_hex(3)}"
            repo = await worktrees.add_worktree(run.repo, path, (await _committed_head(run)).commit or "")
        worktree = Worktree.around(run, repo)
        if command := run.settings.worktree.setup:
            before = await worktree.baseline()
            env = {**run.host.environment, "FORGE_PROJECT": str(run.project.root)}
            setting_up = run_check(
                Check(command), repo, worktree.cwd, env, run.settings.timeouts.check, run.host.redact
            )
            if not (result := await run.gate.unless_stopped(setting_up)).passed:
                cause = f"worktree.setup failed ({result.verdict}): {one_line(result.output[-400:], 400)}"
                raise ConfigError(cause, "Mend that command.")
            worktree.prepared = {
                c.path: c.new for c in await git.diff(repo, before.tree, await git.snapshot(repo))
            }
        return worktree

    async def clear(self) -> None:
        """Remove every worktree of ours, but for one whose work is not under a ref yet."""
        run, folder = self._run, pool_folder(self._run)
        self._idle.clear()
        chains = [row.chain for row in run.ledger.unfinished() if row.chain]
        unsaved = {
            Path(chain["worktree"]).name
            for chain in chains
            if chain["worktree"] and chain["phase"] == Phase.WORKING
        }
        pattern = f"{worktrees.PREFIX}*"
        names = {
            path.name
            for path in (*folder.glob(pattern), *(run.project.common_dir / "worktrees").glob(pattern))
        } - unsaved
        for name in names:
            await worktrees.remove_worktree(run.repo, folder / name)
        await git.drop_refs(run.repo, [f"{REF_ROOT}/worktrees/{name}" for name in names])
        with contextlib.suppress(OSError):
            folder.rmdir()
