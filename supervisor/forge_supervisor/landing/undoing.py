"""Putting an undo on the user's checkout. What its commit holds was worked out on trees alone.

It is planned, put on record by the caller, and then made. Whatever ends it, `find` says whether its commit
was made, and it is then finished or taken back.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from forge_supervisor import git
from forge_supervisor.errors import GitError
from forge_supervisor.git import Head, Repo
from forge_supervisor.git.hidden import set_flag
from forge_supervisor.git.merge import CONFLICT, merge_entry
from forge_supervisor.git.trees import set_entries, staged
from forge_supervisor.landing.checkout import writes_beside
from forge_supervisor.snapshots import Baseline, Change, Work
from forge_supervisor.text import one_line, some


@dataclass(frozen=True)
class Placing:
    """All that an undo does to the checkout, but for its edits of the plans."""

    onto: Baseline
    changes: tuple[Change, ...] | None
    """What its commit holds. None if no commit is made."""
    writes: tuple[Change, ...]
    index: tuple[Change, ...]
    trailer: str
    """By which its commit is found after a crash."""


def in_the_way(paths: list[str]) -> GitError:
    cause = f"Your uncommitted work in {some(paths)} is in the way, so nothing was changed."
    return GitError(cause, "Commit it, stash it or move it, then undo again.")


async def file_writes(
    repo: Repo, onto: Baseline, changes: list[Change], half_done: list[Work], is_plan: Callable[[str], bool]
) -> tuple[Change, ...]:
    """The work of the `half_done` tasks goes too."""
    files = onto.tree
    for work in half_done:
        made = await git.diff(repo, work.tree, work.baseline.tree)
        own = [c for c in made if c.path in onto.dirty and not is_plan(c.path)]
        merged = await git.replay(repo, own, work.tree, files)
        if merged.conflicts:
            raise in_the_way(merged.conflicts)
        files = await git.overlay(repo, files, merged.entries)
    code = [change for change in changes if not is_plan(change.path)]
    writes, conflicts = await writes_beside(repo, code, await repo.tree_of(onto.commit), files)
    if conflicts:
        raise in_the_way(conflicts)
    files = await git.overlay(repo, files, {change.path: change.new for change in writes})
    return tuple(await git.diff(repo, onto.tree, files))


async def index_writes(
    repo: Repo, onto: Baseline, changes: list[Change], staged_plans: list[Change]
) -> tuple[Change, ...]:
    """What the user has staged stays staged. `staged_plans` is the undo's edit of the plans in the index."""
    writes = {change.path: change for change in staged_plans}
    for change in changes:
        if change.path not in writes:
            theirs = onto.staged[change.path][1] if change.path in onto.staged else change.old
            merged = await merge_entry(repo, change.old, theirs, change.new)
            writes[change.path] = Change(change.path, theirs, merged)
    if conflicts := [path for path, change in writes.items() if change.new == CONFLICT]:
        raise in_the_way(conflicts)
    return tuple(writes.values())


async def with_plans_as_saved(repo: Repo, placing: Placing, is_plan: Callable[[str], bool]) -> Placing:
    """A plan's own program may write more than we asked, such as a time. Without that, the plan would be dirty."""
    onto = placing.onto
    found = await git.diff(repo, onto.tree, await git.snapshot(repo))
    saved = {c.path: c for c in found if is_plan(c.path) and c.path not in {*onto.dirty, *onto.staged}}
    changes = {change.path: change for change in placing.changes or ()} | saved
    index = {change.path: change for change in placing.index} | saved
    return replace(placing, changes=tuple(changes.values()), index=tuple(index.values()))


async def commit(repo: Repo, placing: Placing, message: str, env: Mapping[str, str], timeout: float) -> None:
    """With the user's hooks and signing, as for a task."""
    entries = {change.path: change.new for change in placing.changes or ()}
    refusal = await git.commit(repo, placing.onto.commit, entries, [], message, env=env, timeout=timeout)
    if refusal and not await find(repo, placing):
        said = one_line((refusal.stdout + refusal.stderr).decode(errors="replace")[-600:], 600)
        cause = f"git or one of its hooks refused the commit, so nothing was changed. {said}"
        raise GitError(cause.strip(), "Mend that, then undo again.")


async def find(repo: Repo, placing: Placing) -> str | None:
    return await git.find_commit(repo, placing.onto.commit, placing.onto.branch, placing.trailer)


async def finish(repo: Repo, placing: Placing, made: str, env: Mapping[str, str], timeout: float) -> str:
    """Returns the commit, which is another if a hook had staged more, such as the user's work."""
    onto = placing.onto
    # Once somebody has moved on from that commit, it and the index are theirs.
    if await repo.head() != Head(onto.branch, made):
        return made
    parent = await repo.tree_of(onto.commit)
    intended = await git.overlay(repo, parent, {change.path: change.new for change in placing.changes or ()})
    if extra := {change.path: change.new for change in await git.diff(repo, made, intended)}:
        await git.amend(repo, Head(onto.branch, made), extra, env=env, timeout=timeout)
    before = await git.overlay(repo, parent, {change.path: change.old for change in placing.index})
    staged_since = {change.path for change in await staged(repo, before)}
    entries = {change.path: change.new for change in placing.index if change.path not in staged_since}
    await set_entries(repo, entries, None)
    for flag, paths in onto.hidden.items():
        await set_flag(repo, flag, [path for path in paths if entries.get(path)])
    await repo.attempt("update-index", "-q", "--refresh")
    return (await repo.head()).commit or made
