"""A checkout of our own that stands in for the user's. Git does not list it, and its HEAD is detached."""

import hashlib
import os
from pathlib import Path

from forge_supervisor.config import Settings
from forge_supervisor.errors import GitError
from forge_supervisor.loop.branches import names, refs
from forge_supervisor.project import Project

PREFIX = "forge-branch-"


def is_needed(users: Project, settings: Settings, epic: str | None) -> bool:
    """Not if tasks are to land on the branch that is checked out."""
    setting = settings.commit.branch
    if setting is None:
        return False
    name = names.name_for(setting, epic)
    return (names.is_template(setting) and epic is None) or name != refs.checked_out(users)


def folder_for(users: Project, setting: str) -> Path:
    key = os.fsencode(f"{users.git_dir.name}\n{setting}")
    return users.state / "branches" / hashlib.sha256(key).hexdigest()[:8]


def folder_called(project: Project, checkout: str) -> Path | None:
    """For the name by which a chain knows its checkout. None if that is one of the user's."""
    return project.state / "branches" / checkout.removeprefix(PREFIX) if checkout.startswith(PREFIX) else None


def project_in(folder: Path, users: Project) -> Project:
    top = folder / "files"
    root = top / users.root.relative_to(users.top)
    return Project(root, top, folder / f"{PREFIX}{folder.name}", users.common_dir, users)


def create(project: Project, commit: str) -> None:
    """With no files yet. It shares the repository's objects, refs, settings and hooks."""
    project.root.mkdir(parents=True, exist_ok=True)
    project.git_dir.mkdir(exist_ok=True)
    (project.git_dir / "HEAD").write_text(f"{commit}\n")
    (project.git_dir / "commondir").write_bytes(os.fsencode(f"{project.common_dir}\n"))
    (project.top / ".git").write_bytes(os.fsencode(f"gitdir: {project.git_dir}\n"))


def start_of(users: Project, branch: str, remote: str) -> str:
    """The branch's tip, or the commit that it would be made from."""
    commit = refs.tip_of(users, branch, remote) or refs.commit_of(users, "HEAD")
    if commit is None:
        raise GitError(f"The branch {branch} needs a commit to start from.", "Make one, then run again.")
    return commit
