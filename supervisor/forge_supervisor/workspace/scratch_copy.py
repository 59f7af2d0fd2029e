"""A throwaway clone with the files as they are now, for a program that cannot be kept from writing."""

import asyncio
import contextlib
import os
import shutil
import tempfile
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from forge_supervisor import git
from forge_supervisor.git import Repo
from forge_supervisor.git.survey import ignored_files, survey

SUBMODULE = "160000 "
"""How its line in an index begins."""


@contextlib.asynccontextmanager
async def scratch_copy(repo: Repo, cwd: Path, commit: str | None = None) -> AsyncIterator[Path]:
    """Yields what stands for `cwd`. Its branches, index and settings are its own.

    Given a `commit`, it has that one's files instead, and the ignored ones as they are now.
    """
    with tempfile.TemporaryDirectory(prefix="forge-copy-", ignore_cleanup_errors=True) as scratch:
        top = Path(scratch).resolve() / repo.top.name
        await repo.git("clone", "--quiet", "--shared", "--no-checkout", "--origin=origin", ".", str(top))
        # Without a remote, a push has nowhere to go.
        await repo.git("-C", str(top), "remote", "remove", "origin")
        index = Path(scratch, ".index")
        await repo.git("read-tree", commit or await git.snapshot(repo), index=index)
        await repo.git("checkout-index", "--all", f"--prefix={top}/", index=index)
        await repo.git("-C", str(top), "reset", "--quiet", *([commit] if commit else []))
        await asyncio.to_thread(_bring_ignored, repo.top, top, ignored_files(repo, await survey(repo)))
        await asyncio.to_thread(
            _bring_submodules, repo.top, top, await repo.git("ls-files", "-z", "--stage", index=index)
        )
        inside = top / os.path.relpath(cwd, repo.top)
        inside.mkdir(parents=True, exist_ok=True)
        yield inside


def _bring_submodules(source: Path, top: Path, staged: str) -> None:
    """Their files only. git leaves an empty folder for each."""
    for name in (entry.partition("\t")[2] for entry in staged.split("\0") if entry.startswith(SUBMODULE)):
        with contextlib.suppress(OSError):
            shutil.copytree(
                source / name,
                top / name,
                symlinks=True,
                ignore=shutil.ignore_patterns(".git"),
                dirs_exist_ok=True,
            )


def _bring_ignored(source: Path, top: Path, names: Sequence[str]) -> None:
    """The program may be one of them, or need one. A large folder, such as `.venv`, is only linked."""
    for name in names:
        original, copy = source / name, top / name
        with contextlib.suppress(OSError):
            copy.parent.mkdir(parents=True, exist_ok=True)
            if original.is_dir():
                copy.symlink_to(original)
            else:
                shutil.copy2(original, copy, follow_symlinks=False)
