"""Changes in a work tree that look like a task's and are not."""

import os
from dataclasses import replace
from pathlib import Path

from forge_supervisor import git
from forge_supervisor.git import Repo
from forge_supervisor.git.bulk import bulk_among, is_within
from forge_supervisor.git.trees import set_entries
from forge_supervisor.process import PULSE
from forge_supervisor.snapshots import Entry, Work


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.lstat()
    except OSError:
        return None


async def sort_out(repo: Repo, work: Work, since: float) -> Work:
    """After a session, and while the index is still as the agent left it."""
    changes = await git.diff(repo, work.baseline.tree, work.tree)
    new = [change.path for change in changes if change.old is None]
    if new and repo.written_since(repo.git_dir / "index", since):
        work = await _after_staging(repo, work, new)
    return await _after_ignore_rules(repo, work)


async def _after_staging(repo: Repo, work: Work, new: list[str]) -> Work:
    """Staging gets bulk past the rules of a snapshot, and ignored files past git's. Only the second is meant."""
    bulk = await bulk_among(repo, new)
    unwanted: dict[str, Entry] = {path: None for path in new if is_within(path, bulk)}
    await set_entries(repo, unwanted, None)
    ignored = await repo.git("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
    forced = {*work.forced, *ignored.split("\0")}.intersection(new) - unwanted.keys()
    return replace(work, tree=await git.overlay(repo, work.tree, unwanted), forced=tuple(sorted(forced)))


async def _after_ignore_rules(repo: Repo, work: Work) -> Work:
    """A change of what git ignores makes the user's files appear in snapshots, or vanish from them."""
    baseline, ignored = work.baseline, set(work.baseline.ignored)
    theirs: dict[str, Entry] = {}
    for change in await git.diff(repo, baseline.tree, work.tree):
        uncovered = is_within(change.path, ignored)
        was_untracked = baseline.dirty.get(change.path, "") is None
        covered = change.new is None and was_untracked and (repo.top / change.path).is_file()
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
