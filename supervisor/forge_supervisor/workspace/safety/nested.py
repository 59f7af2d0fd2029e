"""Repositories inside the project. No snapshot holds their files, and no commit of ours would."""

import asyncio
import contextlib
import os
import shutil

from forge_supervisor.errors import GitError
from forge_supervisor.git import Repo
from forge_supervisor.git.survey import Survey, survey
from forge_supervisor.git.trees import set_entries
from forge_supervisor.task import digest
from forge_supervisor.text import some
from forge_supervisor.workspace.base import Workspace
from forge_supervisor.workspace.safety.record import Aftermath, Finding

GITLINK = "160000"
PUBLISHED = "published"
"""The state of a repository that holds nothing that its remotes lack."""


async def submodules(repo: Repo) -> list[str]:
    if not (repo.top / ".gitmodules").exists():
        return []
    listing = await repo.attempt("config", "--file", ".gitmodules", "-z", "--get-regexp", r"\.path$")
    return [entry.partition("\n")[2] for entry in os.fsdecode(listing.stdout).split("\0")[:-1]]


async def states(repo: Repo, found: Survey) -> dict[str, str]:
    fetched = [path for path in found.nested if (repo.top / path / ".git").exists()]
    # Git overlooks what is written into a submodule that was never fetched.
    unfetched = [path for path in await submodules(repo) if not (repo.top / path / ".git").exists()]
    return {path: await _state(repo, path) for path in (*fetched, *unfetched)}


async def _state(repo: Repo, path: str) -> str:
    folder, unpushed = repo.top / path, b""
    files = [] if (folder / ".git").exists() else list(folder.rglob("*"))
    if (folder / ".git").exists():
        with contextlib.suppress(GitError):
            inner = await survey(repo, path)
            files = [folder / name for name in (*inner.changed, *inner.untracked, *inner.nested)]
        unpushed = (
            await repo.attempt("-C", path, "rev-list", "-1", "HEAD", "--not", "--remotes", "--")
        ).stdout
    if not files and not unpushed:
        return PUBLISHED
    return digest((unpushed, [(file, file.exists() and file.stat().st_mtime_ns) for file in files]))


async def settle(workspace: Workspace, after: Aftermath, found: Survey) -> list[Finding]:
    """A new repository becomes ordinary files. Work inside one that was there blocks the task."""
    repo, before = workspace.repo, after.record.nested
    findings, known = [], {*before, *await submodules(repo), *workspace.byproducts()}
    while new := [path for path in found.nested if path not in known and await _is_new(repo, after, path)]:
        for path in new:
            (after.kept / path).mkdir(parents=True, exist_ok=True)
            await asyncio.to_thread(shutil.move, repo.top / path / ".git", after.kept / path / ".git")
        await set_entries(repo, dict.fromkeys(new), None)
        message = f"The agent made {some(new)} a repository of its own. Its files count as ordinary ones."
        findings.append(Finding("nested_repository", f"{message} The inner .git is in {after.kept}."))
        found = await survey(repo)
    now = await states(repo, found)
    touched = [path for path in before | now if before.get(path, PUBLISHED) != now.get(path, PUBLISHED)]
    touched = [path for path in touched if path not in workspace.byproducts()]
    if touched:
        message = f"It worked inside another repository ({some(touched)}), which a commit here cannot hold."
        if workspace.isolated:
            await _move_out(repo, after, touched)
            message += f" Those files are in {after.kept}."
        findings.append(
            Finding("nested_repository", f"{message} Commit and push that work there yourself.", True)
        )
    return findings


async def _is_new(repo: Repo, after: Aftermath, path: str) -> bool:
    was_there = await repo.git("--literal-pathspecs", "ls-tree", after.record.tree, "--", path)
    return (repo.top / path / ".git").is_dir() and not was_there.startswith(GITLINK)


async def _move_out(repo: Repo, after: Aftermath, paths: list[str]) -> None:
    """Before the worktree goes. An empty folder keeps a submodule from looking deleted."""
    for path in (path for path in paths if (repo.top / path).is_dir()):
        (after.kept / path).parent.mkdir(parents=True, exist_ok=True)
        await asyncio.to_thread(shutil.move, repo.top / path, after.kept / path)
        (repo.top / path).mkdir()
