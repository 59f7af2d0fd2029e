"""Changes in a work tree that look like a task's and are not, or that no snapshot can hold."""

import asyncio
import os
import shutil
from dataclasses import replace
from pathlib import Path

from forge_supervisor import git
from forge_supervisor.git import Entry
from forge_supervisor.loop.chain import Chain
from forge_supervisor.loop.workspace import Workspace
from forge_supervisor.text import some

GITLINK = "160000"


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.lstat()
    except OSError:
        return None


async def after_ignore_rules(workspace: Workspace, chain: Chain) -> None:
    """An edit to .gitignore makes the user's files appear in snapshots, or vanish from them, untouched."""
    changes, baseline = await workspace.all_changes(chain), chain.baseline
    if not any(change.path.endswith(".gitignore") for change in changes):
        return
    moved = {change.old for change in changes if change.new is None}
    theirs: dict[str, Entry] = {}
    for change in changes:
        if status := _status(workspace.repo.top / change.path):
            uncovered = change.old is None and change.new not in moved and status.st_ctime < chain.since
            covered = change.new is None and baseline.dirty.get(change.path, "") is None
            if uncovered or covered:
                theirs[change.path] = change.new
    dirty = {path: entry for path, entry in baseline.dirty.items() if path not in theirs}
    chain.baseline = replace(
        baseline,
        tree=await git.overlay(workspace.repo, baseline.tree, theirs),
        dirty=dirty | {path: None for path, entry in theirs.items() if entry},
    )


async def without_later_edits(workspace: Workspace, before: str, now: str, pulse: Path) -> str:
    """The tree that a dead session left: `now`, less what was written after its last process had gone."""
    if workspace.isolated or (ended := _status(pulse)) is None:
        return now
    changes = await git.diff(workspace.repo, before, now)
    written = ((change, _status(workspace.repo.top / change.path)) for change in changes)
    later = {
        change.path: change.old for change, status in written if status and status.st_mtime > ended.st_mtime
    }
    return await git.overlay(workspace.repo, now, later)


async def unsaved_repositories(workspace: Workspace, chain: Chain) -> str | None:
    """Work inside a submodule or a nested repository is in no snapshot and no commit of ours.

    A worktree's is moved out before the worktree goes. Returns the news, if there is any.
    """
    repo = workspace.repo
    if not workspace.isolated and not (repo.top / ".gitmodules").exists():
        return None
    options = ("--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")
    records = (await repo.git("--no-optional-locks", "status", *options)).split("\0")
    found = [
        r.split(" ", 8)[8]
        for r in records
        if r.startswith("1 ") and r.split()[2][0] == "S" and r.split()[2][2:] != ".."
    ]
    if not workspace.isolated:
        return (
            f"The submodule {some(found)} has changes, which are not committed with the task."
            if found
            else None
        )
    found += [record[2:-1] for record in records if record.startswith("? ") and record.endswith("/")]
    found += [
        change.path for change in await workspace.all_changes(chain) if (change.new or "").startswith(GITLINK)
    ]
    if not (found := [path for path in dict.fromkeys(found) if path not in workspace.prepared]):
        return None
    kept = workspace.run.state.path / "kept" / str(chain.session)
    for path in found:
        (kept / path).parent.mkdir(parents=True, exist_ok=True)
        await asyncio.to_thread(shutil.move, repo.top / path, kept / path)
    originals = {c.path: c.old for c in await workspace.all_changes(chain) if c.path in found}
    chain.tree = await git.overlay(repo, chain.tree, originals)
    return (
        f"It worked inside another repository ({some(found)}), which cannot land from a worktree. Those "
        f"files are in {kept}."
    )
