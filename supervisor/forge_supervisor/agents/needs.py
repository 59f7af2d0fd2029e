"""What an agent needs from the home folder and the environment. All of it is plain data."""

from dataclasses import dataclass
from pathlib import Path

REWRITTEN = (".json", ".jsonc", ".toml")


@dataclass(frozen=True)
class Login:
    """A JSON file that the agent rewrites when it refreshes its login."""

    path: Path
    fields: tuple[str, ...]
    """The keys, at any depth, that a refresh changes. No other change reaches the user's file."""


@dataclass(frozen=True)
class Needs:
    """A path that does not exist is passed over."""

    folders: tuple[Path, ...] = ()
    """The agent's own. Each is writable, starts empty but for what is named below, and ends with the session."""
    settings: tuple[Path, ...] = ()
    """A JSON or TOML file in one of `folders` is a private copy. Anything else is read-only."""
    logins: tuple[Login, ...] = ()
    """Each is in one of `folders`."""
    variables: tuple[str, ...] = ()
    """Globs for the variables that are kept although they look secret."""

    def __or__(self, other: "Needs") -> "Needs":
        return Needs(
            self.folders + other.folders,
            self.settings + other.settings,
            self.logins + other.logins,
            self.variables + other.variables,
        )

    def from_folder(self, cwd: Path) -> "Needs":
        """With no relative path left."""
        return Needs(
            tuple(cwd / path for path in self.folders),
            tuple(cwd / path for path in self.settings),
            tuple(Login(cwd / login.path, login.fields) for login in self.logins),
            self.variables,
        )

    def copied(self) -> list[Path]:
        """The settings that the agent may rewrite."""
        files = [path for path in self.settings if path.parent in self.folders and path.is_file()]
        return [path for path in files if path.suffix in REWRITTEN]


def entries(folder: Path, *globs: str) -> tuple[Path, ...]:
    return tuple(path for glob in globs for path in sorted(folder.glob(glob)))
