"""Changes in a work tree that look like a task's and are not, or that no snapshot can hold."""

import os
from dataclasses import replace
from pathlib import Path

from forge_supervisor import git
from forge_supervisor.git import Repo
from forge_supervisor.process import PULSE
from forge_supervisor.snapshots import Entry, Work


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.lstat()
    except OSError:
        return None


async def after_ignore_rules(repo: Repo, work: Work, since: float) -> Work:
    """An edit to .gitignore makes the user's files appear in snapshots, or vanish from them, untouched."""
    baseline = work.baseline
    changes = await git.diff(repo, baseline.tree, work.tree)
    if not any(change.path.endswith(".gitignore") for change in changes):
        return work
    moved = {change.old for change in changes if change.new is None}
    theirs: dict[str, Entry] = {}
    for change in changes:
        if status := _status(repo.top / change.path):
            uncovered = change.old is None and change.new not in moved and status.st_ctime < since
            covered = change.new is None and baseline.dirty.get(change.path, "") is None
            if uncovered or covered:
                theirs[change.path] = change.new
    dirty = {path: entry for path, entry in baseline.dirty.items() if path not in theirs}
    dirty |= {path: None for path, entry in theirs.items() if entry}
    tree = await git.overlay(repo, baseline.tree, theirs)
    return replace(work, baseline=replace(baseline, tree=tree, dirty=dirty))


async def without_later_edits(repo: Repo, before: str, now: str, session: Path) -> str:
    """The tree that a dead session left: `now`, less what was written after its last process had gone."""
    ended = _status(session / PULSE)
    if ended is None:
        return now
    later = {}
    for change in await git.diff(repo, before, now):
        status = _status(repo.top / change.path)
        if status and status.st_mtime > ended.st_mtime:
            later[change.path] = change.old
    return await git.overlay(repo, now, later)


async def nested_work(repo: Repo, *, untracked: bool = False) -> list[str]:
    """The submodules that hold changes, which are in no snapshot. `untracked` adds nested repositories."""
    options = ("--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")
    found = []
    for record in (await repo.git("--no-optional-locks", "status", *options)).split("\0"):
        fields = record.split(" ", 8)
        if fields[0] == "1" and fields[2].startswith("S") and not fields[2].endswith(".."):
            found.append(fields[8])
        elif untracked and fields[0] == "?" and record.endswith("/"):
            found.append(record[2:-1])
    return found
