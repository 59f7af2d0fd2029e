"""Reverting commits on a tree, and finding the later commits that stand in the way. No work tree is used."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from forge_supervisor.errors import GitError
from forge_supervisor.git.merge import CONFLICT, merge_entry, replay
from forge_supervisor.git.repo import Repo
from forge_supervisor.git.trees import diff, overlay
from forge_supervisor.snapshots import Change

REVERTS = "This reverts commit "
_LOG = ("--literal-pathspecs", "log", "--no-show-signature")


@dataclass(frozen=True)
class Conflict:
    commit: str
    """The one that cannot be reverted."""
    path: str


async def parent_of(repo: Repo, commit: str) -> str:
    """Or the empty tree, for a commit that has none."""
    # To `git log`, the oldest commit of a shallow clone has no parent, and so added every file.
    second_line = (await repo.git("cat-file", "commit", commit)).split("\n")[1]
    label, _, parent = second_line.partition(" ")
    if label != "parent":
        return await repo.tree_of(None)
    if (await repo.attempt("cat-file", "-e", parent)).status:
        cause = f"This clone is shallow, and lacks what came before the commit {commit[:12]}."
        raise GitError(cause, "Run `git fetch --unshallow`, then undo again.")
    return parent


async def newest_first(repo: Repo, head: str, commits: Collection[str]) -> list[str]:
    if len(commits) < 2:
        return list(commits)
    return [
        each for each in (await repo.git("rev-list", "--topo-order", head, "--")).split() if each in commits
    ]


async def revert(
    repo: Repo, tree: str, commits: Sequence[str], leave: Callable[[str], bool]
) -> tuple[str, list[Conflict]]:
    """`tree` without these commits, which come newest first, but for the paths to `leave`.

    It stops at the first commit that conflicts.
    """
    for commit in commits:
        changes = [c for c in await diff(repo, commit, await parent_of(repo, commit)) if not leave(c.path)]
        merged = await replay(repo, changes, commit, tree)
        before, tree = tree, await overlay(repo, tree, merged.entries)
        # A file that comes back may stand where there is a folder now.
        displaced = [c.path for c in await diff(repo, before, tree) if c.path not in merged.entries]
        if paths := merged.conflicts + displaced:
            return before, [Conflict(commit, path) for path in paths]
    return tree, []


async def in_the_way(repo: Repo, head: str, conflict: Conflict, gone: Collection[str]) -> list[str]:
    """The later commits that could not have been made without the conflicting one, oldest first.

    The file's history is played again without that commit, and without those that are `gone`.
    """
    path, span = conflict.path, f"{conflict.commit}..{head}"
    touching = await repo.git(*_LOG, "--topo-order", "--reverse", "--format=%H", span, "--", path)
    later = [commit for commit in touching.split() if commit not in gone]
    own, found = await _change(repo, conflict.commit, path), []
    without = own.old
    for commit in later:
        change = await _change(repo, commit, path)
        merged = await merge_entry(repo, change.old, without, change.new)
        if merged == CONFLICT:
            found.append(commit)
        else:
            without = merged
    return found or later[-1:]


async def _change(repo: Repo, commit: str, path: str) -> Change:
    changes = await diff(repo, await parent_of(repo, commit), commit)
    return next((change for change in changes if change.path == path), Change(path, None, None))


async def describe(repo: Repo, commit: str) -> str:
    return await repo.git(*_LOG, "-1", "--abbrev=12", "--format=%h (%s, by %an)", commit, "--")


async def mentioning(repo: Repo, head: str, *texts: str) -> set[str]:
    """The commits whose message holds one of these, in any case."""
    wanted = [f"--grep={text}" for text in texts]
    return set((await repo.git(*_LOG, "--format=%H", "-F", "-i", *wanted, head, "--")).split())
