"""The user's stash and branches, which every worktree shares."""

from forge_supervisor import git
from forge_supervisor.git import Repo
from forge_supervisor.git.merge import CONFLICT, merge_entry
from forge_supervisor.git.trees import REF_ROOT
from forge_supervisor.snapshots import Change, Entry
from forge_supervisor.text import some
from forge_supervisor.workspace.base import Workspace
from forge_supervisor.workspace.safety.record import Aftermath, Finding

Stash = tuple[str, str]
STASH = "refs/stash"
AGENTS_STASHES = f"{REF_ROOT}/stashes"
"""What an agent has stashed in one session is its own to pop in the next."""


async def read(workspace: Workspace) -> tuple[dict[str, str], list[Stash]]:
    """The branches, and the stashes that are not an agent's."""
    repo = workspace.repo
    listing = await repo.git(
        "for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", STASH, AGENTS_STASHES
    )
    refs = dict(line.split(" ") for line in listing.splitlines())
    branches = {name: commit for name, commit in refs.items() if name.startswith("refs/heads/")}
    if STASH not in refs:
        return branches, []
    stashes = []
    entries = await repo.git("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", STASH, "--")
    for commit, _, title in (line.partition(" ") for line in entries.splitlines()):
        # Our worktrees are on no branch.
        made_in_a_worktree = workspace.isolated and "(no branch)" in title
        if not made_in_a_worktree and f"{AGENTS_STASHES}/{commit}" not in refs:
            stashes.append((commit, title))
    return branches, stashes


async def put_back(
    workspace: Workspace, after: Aftermath, branches: dict[str, str], stashes: list[Stash]
) -> list[Finding]:
    if after.record.foreign.kind == "hook":
        return []
    findings = await _branches(workspace, after, branches)
    present = {commit for commit, _ in stashes}
    for stash in reversed(after.record.stashes):
        if stash[0] not in present:
            findings.append(await _missing_stash(workspace, after, stash))
    if after.record.foreign.kind == "agent" and not workspace.isolated and not after.crashed:
        for commit in present - {commit for commit, _ in after.record.stashes}:
            await workspace.repo.git("update-ref", f"{AGENTS_STASHES}/{commit}", commit)
    if (
        after.record.stashes
        and after.record.foreign.kind == "agent"
        and "stash" not in after.record.foreign.asked
    ):
        findings += await _applied_stash(workspace, after, after.record.stashes[0][0], present)
    return findings


async def _rescue(repo: Repo, commit: str) -> str:
    ref = f"{REF_ROOT}/rescued/{commit[:12]}"
    await repo.git("update-ref", ref, commit)
    return ref


async def _branches(workspace: Workspace, after: Aftermath, now: dict[str, str]) -> list[Finding]:
    """A person may move their branches too, so a tip that nothing holds any more is only kept and named."""
    repo, findings = workspace.repo, []
    for branch, tip in after.record.branches.items():
        if now.get(branch) == tip or await workspace.mends_branch(after.record.baseline, branch):
            continue
        last_move = await repo.attempt(
            "log", "--walk-reflogs", "--no-show-signature", "-1", "--format=%gs", branch, "--"
        )
        if (
            workspace.isolated
            and branch in now
            and not last_move.stdout.startswith(git.AGENT_ACTION.encode())
        ):
            continue
        if await repo.git("rev-list", "-1", tip, "--not", "--branches", "--tags", "--remotes", "--"):
            name, ref = branch.removeprefix("refs/heads/"), await _rescue(repo, tip)
            message = f"The branch {name} was deleted or reset while a task ran. If that was not you, it is in {ref}."
            findings.append(Finding("overwritten", message))
    return findings


async def _contents(repo: Repo, stash: str) -> list[Change]:
    changes = await git.diff(repo, f"{stash}^1", stash)
    if not (await repo.attempt("rev-parse", "--verify", "--quiet", f"{stash}^3")).status:
        changes += await git.diff(repo, await repo.tree_of(None), f"{stash}^3")
    return changes


async def _without(workspace: Workspace, after: Aftermath, stash: str) -> tuple[dict[str, Entry], bool]:
    """The entries that take a stash's changes out of the files again, and whether all of them were in."""
    repo = workspace.repo
    changed = {c.path: c.new for c in await git.diff(repo, after.record.tree, await git.snapshot(repo))}
    contents = [c for c in await _contents(repo, stash) if c.path not in workspace.plan.tracked_paths]
    entries = {}
    for change in (change for change in contents if change.path in changed):
        now = changed[change.path]
        if (entry := await merge_entry(repo, change.new, now, change.old)) != now:
            entries[change.path] = entry
    return entries, bool(contents) and len(entries) == len(contents) and CONFLICT not in entries.values()


async def _missing_stash(workspace: Workspace, after: Aftermath, stash: Stash) -> Finding:
    repo, (commit, title) = workspace.repo, stash
    entries, _ = await _without(workspace, after, commit)
    ref = await _rescue(repo, commit)
    # A person may have popped it: in their checkout while a task ran in a worktree, or after a crash.
    if (workspace.isolated and not entries) or after.is_later(repo.git_dir / "index"):
        message = f"Your stash `{title}` went while a task ran. If that was not you: git stash store {ref}"
        return Finding("overwritten", message)
    await repo.git("stash", "store", "--quiet", "--message", title, commit)
    await git.write_out(repo, {path: entry for path, entry in entries.items() if entry != CONFLICT})
    message = f"{after.who} popped or dropped your stash `{title}`. It is back in the stash list"
    if mixed := [path for path, entry in entries.items() if entry == CONFLICT]:
        return Finding(
            "restored", f"{message}, but is mixed with the task's work in {some(mixed)}. Take it out.", True
        )
    return Finding("restored", f"{message}, and none of it is in the task's work.")


async def _applied_stash(
    workspace: Workspace, after: Aftermath, commit: str, present: set[str]
) -> list[Finding]:
    if commit not in present:
        return []
    entries, whole = await _without(workspace, after, commit)
    if not whole:
        return []
    message = f"Its changes to {some(list(entries))} hold all of your newest stash. Retry it if that may be committed."
    return [Finding("stash", message, blocks=True)]
