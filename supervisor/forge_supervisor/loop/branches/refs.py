"""Where branches stand, and who has them checked out. It only reads."""

import contextlib

from forge_supervisor.project import Project, git_names, git_word


def commit_of(project: Project, revision: str) -> str | None:
    return git_word(project.top, "rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")


def tip_of(project: Project, branch: str, remote: str) -> str | None:
    """The remote's, if the branch is only there."""
    return commit_of(project, f"refs/heads/{branch}") or commit_of(project, f"refs/remotes/{remote}/{branch}")


def tips(project: Project) -> dict[str, str]:
    listing = git_word(
        project.top, "for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads"
    )
    return dict(line.split(" ") for line in (listing or "").splitlines())


def checked_out(project: Project) -> str | None:
    ref = git_word(project.top, "symbolic-ref", "--quiet", "HEAD")
    return ref and ref.removeprefix("refs/heads/")


def holder_of(project: Project, branch: str) -> str | None:
    """The work tree that has the branch checked out, or is rebasing or bisecting it."""
    folder = None
    for line in git_names(project.top, "worktree", "list", "--porcelain", "-z"):
        if line.startswith("worktree "):
            folder = line.removeprefix("worktree ")
        elif line == f"branch refs/heads/{branch}":
            return folder
    for git_dir in (project.common_dir, *project.common_dir.glob("worktrees/*")):
        for mark in ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"):
            with contextlib.suppress(OSError):
                if (git_dir / mark).read_text(errors="replace").strip().removeprefix("refs/heads/") == branch:
                    return str(git_dir)
    # Before 2.36, git cannot list work trees in that form.
    return str(project.top) if folder is None and checked_out(project) == branch else None
