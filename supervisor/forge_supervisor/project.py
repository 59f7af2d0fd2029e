"""Finding the project: its folder, its repository, and where our state lives."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from forge_supervisor.errors import ConfigError, GitError

REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
"""Set inside git hooks. Passed on, they would point our git and the agent's at the wrong place."""


SERVICE_VARIABLES = (
    *("NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID", "JOURNAL_STREAM"),
    *("FORGE_NOTIFY_URLS", "FORGE_CLUSTER_API_KEY", "FORGE_CLUSTER__API_KEY"),
)
"""Meant for the supervisor alone."""

GIT_SECONDS = 30


def own_environment() -> dict[str, str]:
    withheld = REPOSITORY_VARIABLES + SERVICE_VARIABLES
    return {name: value for name, value in os.environ.items() if name not in withheld}


def _git_outside(start: Path) -> str:
    """A contained agent may have written a git in its tree, and this runs before any config has been read."""
    tree = next((folder for folder in (start, *start.parents) if os.path.lexists(folder / ".git")), start)
    for folder in filter(Path.is_absolute, map(Path, os.get_exec_path())):
        found = shutil.which("git", path=folder)
        if found and not any(path.resolve().is_relative_to(tree) for path in (folder, Path(found))):
            return found
    return "git"


def git_output(folder: Path, *args: str, feed: bytes = b"") -> bytes | None:
    """What a short command that changes nothing of the user's prints. None if it fails."""
    command = [_git_outside(folder), "-c", "core.fsmonitor=false", *args]
    try:
        done = subprocess.run(
            command, cwd=folder, env=own_environment(), input=feed, capture_output=True, timeout=GIT_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else done.stdout


def git_word(folder: Path, *args: str) -> str | None:
    """The one line that a read-only query prints."""
    return os.fsdecode(git_output(folder, *args) or b"").strip() or None


def git_names(folder: Path, *args: str) -> list[str]:
    """The names that a read-only query prints with `-z`. A failure gives none."""
    return os.fsdecode(git_output(folder, *args) or b"").split("\0")[:-1]


def not_ignored(folder: Path, *paths: str) -> list[str]:
    return git_names(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *paths)


@dataclass(frozen=True)
class Project:
    root: Path
    """Where the plan and the config are looked for, and where agents and checks run."""
    top: Path
    """The top of the git work tree: `root`, or a folder above it."""
    git_dir: Path
    common_dir: Path
    stands_in_for: "Project | None" = None
    """Set if this is our own checkout of a branch that the user does not have checked out."""

    @property
    def users(self) -> "Project":
        return self.stands_in_for or self

    def here(self, path: Path) -> Path:
        """What a path of the user's checkout is in this one."""
        theirs = self.users.top
        if self.stands_in_for is None or path.is_relative_to(self.top) or not path.is_relative_to(theirs):
            return path
        return self.top / path.relative_to(theirs)

    @cached_property
    def state(self) -> Path:
        return self.common_dir / "forge"

    def plan_key(self, plan: Path) -> str:
        """How the ledger names a plan. It survives moving the repository."""
        path = plan.parent.resolve() / plan.name
        if self.stands_in_for and path.is_relative_to(self.top):
            path = self.users.top / path.relative_to(self.top)
        return os.path.relpath(path, self.common_dir.parent)

    def plan_name(self, plan: Path) -> str:
        """How a commit names a plan. It is the same in every clone, and tells nothing of this machine."""
        path = plan.parent.resolve() / plan.name
        return path.relative_to(self.top).as_posix() if path.is_relative_to(self.top) else path.name

    def plan_path(self, key: str) -> Path:
        return self.here(Path(os.path.normpath(self.common_dir.parent / key)))

    def show(self, path: Path) -> str:
        return str(path.relative_to(self.root)) if path.is_relative_to(self.root) else str(path)


def find_project(start: Path) -> Project:
    if not start.is_dir():
        raise ConfigError(f"{start} is not a folder.", "Give -C the project's folder.")
    start = start.resolve()
    query = [_git_outside(start), "rev-parse", "--show-toplevel", "--absolute-git-dir", "--git-common-dir"]
    try:
        answer = subprocess.run(
            query, cwd=start, env=own_environment() | {"LC_ALL": "C"}, capture_output=True
        )
    except FileNotFoundError:
        raise GitError("git is not installed, or not on PATH.", "Install git.") from None
    if answer.returncode:
        said = answer.stderr.decode(errors="replace").strip()
        if "not a git repository" in said:
            raise GitError(f"{start} is not in a git repository.", "Run `git init` there, or use -C DIR.")
        raise GitError(f"git cannot work in {start}: {said}")
    top, git_dir, common_dir = ((start / os.fsdecode(line)).resolve() for line in answer.stdout.splitlines())
    inside = [folder for folder in (start, *start.parents) if folder.is_relative_to(top)]
    root = next((f for f in inside if (f / ".forge").is_dir() or (f / "progress.md").exists()), top)
    return Project(root, top, git_dir, common_dir)
