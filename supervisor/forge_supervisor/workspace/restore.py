"""Putting a checkpoint's files back."""

from forge_supervisor import git
from forge_supervisor.errors import GitError
from forge_supervisor.snapshots import Work
from forge_supervisor.store.checkpoints import Checkpoint
from forge_supervisor.text import some
from forge_supervisor.workspace.checkout import Checkout


async def put_back(checkout: Checkout, checkpoint: Checkpoint, work: Work | None) -> None:
    """`work` is that of the checkpoint's task, as it is now. The caller has saved the work tree."""
    repo, ref = checkout.repo, checkpoint.ref
    now = await git.snapshot(repo)
    # After later commits the old tree would undo them, so only the checkpoint's own changes go back.
    if (await repo.head()).commit == checkpoint.commit:
        since = now
    elif checkpoint.commit is None and checkpoint.task is None:
        since = await repo.tree_of(None)
    else:
        since = f"{ref}^"
    changes = [c for c in await git.diff(repo, since, ref) if c.path not in checkout.plan.tracked_paths]
    if checkpoint.task is not None:
        # A task's checkpoint speaks for the task's files, not for what the user has done to others.
        own = {change.path for change in await git.diff(repo, f"{ref}^", ref)}
        if work is not None:
            own |= {change.path for change in await checkout.own_changes(work)}
        changes = [change for change in changes if change.path in own]
    merged = await git.replay(repo, changes, since, now)
    if merged.conflicts:
        cause = f"Checkpoint {checkpoint.id} conflicts with later changes to {some(merged.conflicts)}."
        raise GitError(cause, f"Take what you need by hand: git diff {ref}^ {ref}")
    await git.write_out(repo, merged.entries)
