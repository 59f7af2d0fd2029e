"""Working apart from the user's checkout: a pool of worktrees, each a Workspace."""

import asyncio
import contextlib
import hashlib
import os
import secrets
import shutil
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from forge_supervisor import git
from forge_supervisor.errors import GitError
from forge_supervisor.files import distrusted_link
from forge_supervisor.git import Head, Repo, worktrees
from forge_supervisor.git.survey import ignored_files, survey
from forge_supervisor.git.trees import REF_ROOT
from forge_supervisor.project import Project
from forge_supervisor.snapshots import Baseline, Change, Entry, Work
from forge_supervisor.task import Chain, Place
from forge_supervisor.task.facts import FilesMoved
from forge_supervisor.workspace import ownership
from forge_supervisor.workspace.base import Workspace
from forge_supervisor.workspace.branches import on_own_branch
from forge_supervisor.workspace.plan_file import PlanFile


@dataclass
class Worktree(Workspace):
    isolated = True

    project: Project
    users_repo: Repo
    copy_files: Sequence[str] = ()
    prepared: dict[str, Entry] = field(default_factory=dict)
    """What the setup command left that git does not ignore. It is put back after each reset."""

    async def baseline(self) -> Baseline:
        """The user's HEAD as it is now."""
        return await self.start_from(await committed_head(self.users_repo))

    async def start_from(self, head: Head) -> Baseline:
        """Whatever the worktree held is gone afterwards."""
        await worktrees.reset_worktree(self.repo, head.commit or "")
        await git.write_out(self.repo, self.prepared)
        await asyncio.to_thread(copy_in, self.project.users.root, self.cwd, self.copy_files)
        tree, found = await asyncio.gather(git.snapshot(self.repo), survey(self.repo))
        return Baseline(
            head.branch, head.commit, tree, ignored=await asyncio.to_thread(ignored_files, self.repo, found)
        )

    async def resume(self, chain: Chain) -> FilesMoved:
        work = await on_own_branch(self.users_repo, chain.real_work, chain.task.id)
        moved = await self.move_onto(work, await committed_head(self.users_repo))
        return replace(moved, onto=await subjects_since(self.repo, work.baseline.commit))

    async def move_onto(self, work: Work, head: Head) -> FilesMoved:
        await git.keep(self.repo, f"worktrees/{self.repo.top.name}", work.tree, None, work.baseline.commit)
        return await self._transplant(work, await self.start_from(head))

    async def lay_out(self, head: Head, changes: Sequence[Change]) -> Work:
        """Work that was made on this very head, in some other folder."""
        baseline = await self.start_from(head)
        tree = await git.overlay(self.repo, baseline.tree, {change.path: change.new for change in changes})
        return (await self._move(baseline.tree, Work(baseline, tree))).work

    async def _move(self, now: str, work: Work) -> FilesMoved:
        """A worktree is rebuilt after a crash, so its writes need no record."""
        await git.write_out(self.repo, {c.path: c.new for c in await git.diff(self.repo, now, work.tree)})
        return FilesMoved(work, self.place)

    async def take_in(self, work: Work, since: float, session: Path, *, crashed: bool = False) -> Work:
        """Only its files are ever taken from a worktree."""
        return await ownership.sort_out(self.repo, await self.look(work), since)

    async def clear_stale_locks(self, work: Work, since: float) -> list[Path]:
        return await self.repo.clear_stale_locks(since, None, shared=False)


def copy_in(root: Path, cwd: Path, patterns: Sequence[str], *, replacing: bool = True) -> None:
    cwd.mkdir(parents=True, exist_ok=True)
    for source in (path for pattern in patterns for path in root.glob(pattern)):
        target = cwd / source.relative_to(root)
        if link := distrusted_link(target):
            link.unlink()
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            if not target.exists():
                shutil.copytree(source, target, symlinks=True)
        elif replacing or not target.exists():
            shutil.copy2(source, target)


async def subjects_since(repo: Repo, commit: str | None) -> tuple[str, ...]:
    """Up to HEAD, the newest first."""
    return tuple(
        (await repo.git("log", "--format=%s", "-99", f"{commit or 'HEAD'}..HEAD", "--")).splitlines()
    )


async def committed_head(repo: Repo) -> Head:
    head = await repo.head()
    if head.commit is None:
        raise GitError(
            "Worktrees need a commit to start from.", "Make one, or run here with one job in place."
        )
    return head


class Pool:
    def __init__(self, project: Project, repo: Repo, plan: PlanFile) -> None:
        self._project = project
        self._repo = repo
        self._plan = plan
        self._idle: list[Worktree] = []
        self._adding = asyncio.Lock()
        # Not under .git, where agents refuse to write, nor in the project, where its own tools would find it.
        cache = Path(repo.env.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve()
        name = hashlib.sha256(os.fsencode(project.state)).hexdigest()[:10]
        self._folder = cache / "forge-supervisor/worktrees" / name

    def find(self, path: str) -> Worktree | None:
        """None if it is gone."""
        repo = worktrees.open_worktree(self._repo, Path(path))
        return self._around(repo) if repo else None

    def _around(self, repo: Repo) -> Worktree:
        project = self._project
        cwd = repo.top / project.root.relative_to(project.top)
        place = Place(project.git_dir.name, str(repo.top), shelved=True)
        return Worktree(repo, cwd, self._plan, place, project, self._repo)

    @contextlib.asynccontextmanager
    async def lease(
        self, copy_files: Sequence[str], set_up: Callable[[Worktree], Awaitable[None]] | None
    ) -> AsyncIterator[Worktree]:
        is_new = not self._idle
        worktree = await self._add() if is_new else self._idle.pop()
        worktree.copy_files = copy_files
        if is_new and set_up:
            before = await worktree.baseline()
            await set_up(worktree)
            left = await git.diff(worktree.repo, before.tree, await git.snapshot(worktree.repo))
            worktree.prepared = {change.path: change.new for change in left}
        yield worktree
        if not worktree.repo.operation():
            self._idle.append(worktree)

    async def _add(self) -> Worktree:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = self._folder / f"{worktrees.PREFIX}{secrets.token_hex(3)}"
        # Git reads every worktree's record while it adds one, and trips over one that is half written.
        async with self._adding:
            head = await committed_head(self._repo)
            return self._around(await worktrees.add_worktree(self._repo, path, head.commit or ""))

    async def clear(self, spare: Collection[str]) -> None:
        """Remove every worktree of ours, but for those at these paths."""
        self._idle.clear()
        folders = (self._folder, self._project.common_dir / "worktrees")
        names = {path.name for folder in folders for path in folder.glob(f"{worktrees.PREFIX}*")}
        names -= {Path(path).name for path in spare}
        for name in names:
            await worktrees.remove_worktree(self._repo, self._folder / name)
        await git.drop_refs(self._repo, [f"{REF_ROOT}/worktrees/{name}" for name in names])
        with contextlib.suppress(OSError):
            self._folder.rmdir()
