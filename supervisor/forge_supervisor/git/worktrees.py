"""Our own linked work trees. Each has a detached HEAD, and none of the user's is ever touched."""

import asyncio
import shutil
from pathlib import Path

from forge_supervisor.git.repo import Repo

PREFIX = "forge-job-"


def open_worktree(main: Repo, path: Path) -> Repo | None:
    """None if it is gone, or was never finished."""
    try:
        git_dir = path / (path / ".git").read_text().removeprefix("gitdir:").strip()
    except OSError:
        return None
    if not git_dir.is_dir():
        return None
    repo = Repo(path, git_dir.resolve(), main.common_dir, main.reaper, main.env, main.containment)
    repo.allowed = main.allowed
    return repo


async def add_worktree(main: Repo, path: Path, commit: str) -> Repo:
    await main.git("worktree", "add", "--detach", "--force", "--no-checkout", str(path), commit)
    repo = open_worktree(main, path)
    assert repo is not None
    return repo


async def reset_worktree(repo: Repo, commit: str) -> None:
    """Make it that commit and nothing else. Ignored files stay: they are what makes reuse worth it."""
    # Detaching first keeps the reset from moving a branch that an agent checked out.
    await repo.git("update-ref", "--no-deref", "HEAD", commit)
    await repo.git("reset", "--quiet", "--hard")
    await repo.git("clean", "-ffdq")


async def remove_worktree(main: Repo, path: Path) -> None:
    """By hand, since `git worktree prune` would also forget the user's that are on a drive not mounted."""
    for folder in (path, main.common_dir / "worktrees" / path.name):
        await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
