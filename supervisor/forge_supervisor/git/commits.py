"""Making a task's one commit, and leaving the index as the user had it."""

import os
from collections.abc import Mapping, Sequence

from forge_supervisor.git.hidden import set_flag
from forge_supervisor.git.merge import CONFLICT, merge_entry
from forge_supervisor.git.repo import Head, Repo
from forge_supervisor.git.trees import diff, scratch_index, set_entries, staged
from forge_supervisor.process import Finished
from forge_supervisor.snapshots import Baseline, Entry

AGENT_ACTION = "forge-agent"
"""Agents run with this as GIT_REFLOG_ACTION, which tells their commits from the user's."""
HOOK_OUTPUT_BYTES = 1 << 18
NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")


async def fold_point(repo: Repo, base: str | None, head: Head) -> str | None:
    """The commit to build on: HEAD, less the agent's own unpushed commits, and with none that it took away."""
    if head.commit is None or head.commit == base:
        return head.commit
    ref = f"refs/heads/{head.branch}" if head.branch else "HEAD"
    reflog = await repo.attempt(
        "log", "--walk-reflogs", "--no-show-signature", "--max-count=1000", "--format=%H %gs", ref, "--"
    )
    moves = [line.partition(" ")[::2] for line in reflog.stdout.decode(errors="replace").splitlines()]
    # The oldest entry for a commit is the one that made it. Later ones only moved to it.
    makers = dict(moves)
    elsewhere = ("--remotes", "--tags", *([base] if base else []))
    own = await repo.git("rev-list", "--first-parent", "--parents", head.commit, "--not", *elsewhere, "--")
    point: str | None = head.commit
    for commit, *parents in map(str.split, own.splitlines()):
        if commit != point or len(parents) > 1 or not makers.get(commit, "").startswith(AGENT_ACTION):
            break
        point = parents[0] if parents else None
    # After an amend or a reset, where the branch stood before the agent moved it is no longer in its history.
    before = next((commit for commit, action in moves if not action.startswith(AGENT_ACTION)), point)
    if (
        before
        and before != point
        and (point is None or (await repo.attempt("merge-base", "--is-ancestor", before, point)).status)
    ):
        return before
    return point


async def rewind(repo: Repo, head: Head, to: str | None) -> None:
    """Move the branch, touching no file. It fails if the branch has moved since `head` was read."""
    if head.commit is not None and to != head.commit:
        move = ("HEAD", to) if to else ("-d", "HEAD")
        await repo.git("update-ref", "-m", "forge: take back commits", *move, head.commit)


async def commit(
    repo: Repo,
    parent: str | None,
    entries: Mapping[str, Entry],
    whole: Sequence[str],
    message: str,
    *,
    env: Mapping[str, str],
    timeout: float,
    redo: str | None = None,
) -> Finished | None:
    """Commit `entries`, and the files `whole` as they stand, on `parent`. Returns git's answer if it refused.

    The user's hooks run, unless this is to `redo` a commit that they have seen, whose message it then takes.
    """
    with scratch_index(repo) as index:
        await repo.git("read-tree", "--reset", "-i", await repo.tree_of(parent), index=index)
        await set_entries(repo, entries, index)
        for path in whole:
            # This fails for a path that git ignores, which then stays out of the commit.
            await repo.attempt("--literal-pathspecs", "add", "--all", "--", path, index=index)
        if (await repo.head()).commit != parent:
            return Finished(1, b"", b"Another commit was made at the same moment.", timed_out=False)
        command = (*NO_HOOKS, "commit", f"--reuse-message={redo}") if redo else ("commit", "--file=-")
        done = await repo.attempt(
            *command,
            *("--quiet", "--allow-empty", "--cleanup=whitespace"),
            index=index,
            feed=message.encode(),
            env=env,
            timeout=timeout,
            keep=HOOK_OUTPUT_BYTES,
        )
    return done if done.status else None


async def may_rewrite(repo: Repo, made: Head) -> bool:
    """Whether a commit is still the head, and is neither pushed nor tagged."""
    private = await repo.git("rev-list", "--max-count=1", "HEAD", "--not", "--remotes", "--tags", "--")
    return bool(private) and await repo.head() == made


async def amend(
    repo: Repo, made: Head, entries: Mapping[str, Entry], *, env: Mapping[str, str], timeout: float
) -> bool:
    """Lay `entries` over the last commit, if it may be rewritten. No hook runs."""
    with scratch_index(repo) as index:
        await repo.git("read-tree", "--reset", "-i", "HEAD", index=index)
        await set_entries(repo, entries, index)
        if not await may_rewrite(repo, made):
            return False
        command = (*NO_HOOKS, "commit")
        options = ("--quiet", "--amend", "--no-edit", "--allow-empty", "--cleanup=verbatim")
        return not (await repo.attempt(*command, *options, index=index, env=env, timeout=timeout)).status


async def find_commit(repo: Repo, parent: str | None, branch: str | None, trailer: str) -> str | None:
    """The commit after `parent` whose message holds the line `trailer`."""
    tip = f"refs/heads/{branch}" if branch and branch != repo.stands_for else "HEAD"
    span = f"{parent}..{tip}" if parent else tip
    found = await repo.attempt(
        "log",
        "--no-show-signature",
        "--format=%H%n%B%x00",
        "--fixed-strings",
        f"--grep={trailer}",
        span,
        "--",
    )
    for record in found.stdout.decode(errors="replace").split("\0"):
        if trailer in (lines := record.strip().splitlines()):
            return lines[0]
    return None


async def settle_index(repo: Repo, baseline: Baseline, head: str | None) -> None:
    """Make the index `head` plus what the user had staged."""
    tree = await repo.tree_of(head)
    if baseline.clean:
        await repo.git("read-tree", "--reset", tree)
        return
    if unmerged := await repo.raw("diff-files", "-z", "--name-only", "--diff-filter=U"):
        options = ("--quiet", "--pathspec-from-file=-", "--pathspec-file-nul")
        await repo.raw("--literal-pathspecs", "reset", *options, feed=unmerged)
    wanted = {change.path: change.old for change in await staged(repo, tree)}
    if baseline.staged:
        since = {c.path: c.new for c in await diff(repo, await repo.tree_of(baseline.commit), tree)}
        for path, (committed, theirs) in baseline.staged.items():
            entry = await merge_entry(repo, committed, since.get(path, committed), theirs)
            if entry != CONFLICT:
                wanted[path] = entry
    await set_entries(repo, wanted, None)
    for flag, paths in baseline.hidden.items():
        await set_flag(repo, flag, [path for path in paths if wanted.get(path, "") is not None])
