"""Telling a task's changes from the user's, in a work tree that holds both."""

import asyncio
from collections.abc import Collection, Mapping
from dataclasses import replace

from forge_supervisor.errors import GitError
from forge_supervisor.git.hidden import list_files
from forge_supervisor.git.merge import CONFLICT, Merged, merge_entry
from forge_supervisor.git.repo import Head, Repo
from forge_supervisor.git.survey import ignored_files, survey
from forge_supervisor.git.trees import diff, overlay, snapshot, staged
from forge_supervisor.snapshots import Baseline, Change, Entry
from forge_supervisor.text import some


async def take_baseline(repo: Repo, head: Head, byproducts: Mapping[str, Entry]) -> Baseline:
    """`byproducts` is what checks left behind, which is nobody's work."""
    found, listing = await asyncio.gather(survey(repo), list_files(repo))
    if found.unmerged:
        cause = f"The index has unresolved conflicts in {some(found.unmerged)}."
        raise GitError(cause, "Resolve them and `git add` the files, then run again.")
    ignored = await asyncio.to_thread(ignored_files, repo, found)
    if head.commit and found.clean and not listing.hidden and await repo.head() == head:
        return Baseline(head.branch, head.commit, head.commit, ignored=ignored)
    tree = await snapshot(repo)
    committed = await repo.tree_of(head.commit)
    dirty = {c.path: c.old for c in await diff(repo, committed, tree) if byproducts.get(c.path, "") != c.new}
    in_index = {change.path: [change.old, change.new] for change in await staged(repo, committed)}
    return Baseline(head.branch, head.commit, tree, dirty, in_index, ignored, listing.hidden)


async def refresh_baseline(repo: Repo, old: Baseline, left_at: str, now: Baseline) -> Baseline:
    """Account for what a person did since the task was left at the tree `left_at`.

    Their edits to files that the task had not touched are theirs. Those to the task's own files are
    help with the task.
    """
    touched = {change.path for change in await diff(repo, old.tree, left_at)}
    edits = {change.path: change.new for change in await diff(repo, left_at, now.tree)}
    before, after = await repo.tree_of(old.commit), await repo.tree_of(now.commit)
    committed = {change.path for change in await diff(repo, before, after)}
    dealt_with = edits.keys() | committed | (old.dirty.keys() - now.dirty.keys())
    settled = old.dirty.keys() & touched & dealt_with
    entries = {path: entry for path, entry in edits.items() if path not in touched}
    entries |= {path: old.dirty[path] for path in settled}
    still_shared = touched - settled
    return replace(
        old,
        hidden=now.hidden,
        tree=await overlay(repo, old.tree, entries),
        dirty={path: entry for path, entry in now.dirty.items() if path not in touched}
        | {path: entry for path, entry in old.dirty.items() if path in still_shared},
        staged={path: pair for path, pair in now.staged.items() if path not in touched}
        | {path: pair for path, pair in old.staged.items() if path in still_shared},
    )


async def separate(repo: Repo, baseline: Baseline, changes: Collection[Change], parent: str | None) -> Merged:
    """The entries that put the task's changes, and none of the user's, on top of `parent`."""
    merged = Merged()
    moved: dict[str, Entry] = {}
    if parent != baseline.commit and any(change.path in baseline.dirty for change in changes):
        since = await diff(repo, await repo.tree_of(baseline.commit), await repo.tree_of(parent))
        moved = {change.path: change.new for change in since}
    for change in changes:
        entry = change.new
        if change.path in baseline.dirty:
            committed = moved.get(change.path, baseline.dirty[change.path])
            entry = await merge_entry(repo, change.old, committed, change.new)
            # A task that threw the user's lines away merges cleanly too. Adding them back shows it.
            if entry != CONFLICT and change.path not in moved:
                intact = await merge_entry(repo, committed, change.old, entry) == change.new
                entry = entry if intact else CONFLICT
        merged.take(change.path, entry)
    return merged


async def swept_in(
    repo: Repo, baseline: Baseline, intended: Mapping[str, Entry], parent: str | None, commit: str
) -> dict[str, Entry]:
    """The paths where a hook put the user's work in `commit`, each with the entry that it should have had."""
    unintended = [
        change
        for change in await diff(repo, await repo.tree_of(parent), commit)
        if change.path in baseline.dirty and change.new != intended.get(change.path, change.old)
    ]
    if not unintended:
        return {}
    theirs = {change.path: change.old for change in await diff(repo, baseline.tree, commit)}
    swept = {}
    for change in unintended:
        path, made = change.path, change.new
        if path not in intended:
            swept[path] = change.old
        # Where the hook only reformatted the task's lines, the user's are still there to be added.
        elif await merge_entry(repo, baseline.dirty[path], made, theirs.get(path, made)) in (made, CONFLICT):
            swept[path] = intended[path]
    return swept
