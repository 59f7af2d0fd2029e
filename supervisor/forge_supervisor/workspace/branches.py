"""Work goes on only on the branch where it began, and never in the middle of a merge or the like."""

from dataclasses import replace

from forge_supervisor.errors import GitError
from forge_supervisor.git import Head, Repo
from forge_supervisor.snapshots import Work


def branch_name(branch: str | None) -> str:
    return f"the branch {branch}" if branch else "a detached HEAD"


def require_calm(repo: Repo) -> None:
    if operation := repo.operation():
        cause = f"The repository is in the middle of {operation}."
        raise GitError(cause, "Finish or abort it, then run again.")


def require_branch(head: Head, began_on: str | None, what: str) -> None:
    if head.branch != began_on:
        then, now = branch_name(began_on), branch_name(head.branch)
        raise GitError(
            f"{what} began on {then}, and the repository is on {now}.", "Switch back, then run again."
        )


async def on_own_branch(repo: Repo, work: Work, task: str) -> Work:
    """A branch that was renamed or deleted cannot be switched back to, so the task goes on where we are."""
    head, began_on = await repo.head(), work.baseline.branch
    if began_on not in (None, head.branch):
        found = await repo.attempt("show-ref", "--verify", f"refs/heads/{began_on}")
        if found.status:
            return replace(work, baseline=replace(work.baseline, branch=head.branch))
    require_branch(head, began_on, f"Task {task}")
    return work
