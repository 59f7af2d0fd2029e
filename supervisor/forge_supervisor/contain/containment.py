"""What every contained launch in a project can see and change."""

import contextlib
import hashlib
import os
import pwd
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from forge_supervisor.config.guardrails import FOLDERS
from forge_supervisor.config.model import ContainSettings
from forge_supervisor.contain import git_files, toolchains, variables
from forge_supervisor.contain.cage import Cage
from forge_supervisor.contain.guarded import guarded_paths
from forge_supervisor.contain.mounts import follow
from forge_supervisor.errors import ContainmentError
from forge_supervisor.project import Project

_SHARED_PLACES = ("/tmp", "/var/tmp", "/run", "/var/run", "/home", "/root")
_ROOTS_SECRETS = ("/etc/shadow", "/etc/gshadow", "/etc/ssh", "/etc/ssl/private")
_NAME_SERVICE = Path("/etc/resolv.conf")
"""Often a link into /run."""
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")
_GUARDRAILS = "token-guardrails-config.yaml"
_OURS_IN_FORGE = ("config.yaml", "config", "prompts", _GUARDRAILS)


@dataclass(frozen=True)
class Containment:
    """Get one from `containment_for`, which proves that it works."""

    program: Path
    settings: ContainSettings
    project: Project
    """The user's own checkout."""
    environment: Mapping[str, str]
    notify_command: str = ""
    refusal: ContainmentError | None = None
    """Why nothing can be launched, if so."""

    @cached_property
    def home(self) -> Path:
        return Path(self.environment.get("HOME") or Path.home()).resolve()

    @cached_property
    def private(self) -> Path:
        """A folder of this project's, hidden but for `cache`."""
        caches = self.home / (self.environment.get("XDG_CACHE_HOME") or ".cache")
        key = hashlib.sha256(os.fsencode(self.project.common_dir)).hexdigest()[:16]
        return caches.resolve() / "forge-supervisor/contained" / key

    @property
    def cache(self) -> Path:
        return self.private / "cache"

    def _named(self, entry: str) -> Path:
        if entry == "~" or entry.startswith("~/"):
            return self.home / entry[2:]
        return Path(os.path.normpath(self.project.root / entry))

    @property
    def readable(self) -> list[Path]:
        return [self._named(entry) for entry in self.settings.read]

    @property
    def writable(self) -> list[Path]:
        return [self._named(entry) for entry in self.settings.write]

    def can_be_written(self, path: Path) -> bool:
        """Whether something inside may have made it, in this run or an earlier one."""
        places = (self.project.top, self.project.state, self.private.parents[1], *self.writable)
        return any(
            each.is_relative_to(place.resolve()) for place in places for each in (path, path.resolve())
        )

    @cached_property
    def hidden(self) -> list[Path]:
        places = [*_SHARED_PLACES, *_ROOTS_SECRETS]
        with contextlib.suppress(KeyError):
            places.append(pwd.getpwuid(os.getuid()).pw_dir)
        for name in ("TMPDIR", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
            places.append(self.environment.get(name, ""))
        paths = [*map(Path, places), self.home, self.private.parents[2]]
        # A service's account may have / or /bin for its home.
        return [path for path in paths if path.is_absolute() and not _holds_the_system(path)]

    @cached_property
    def toolchains(self) -> list[Path]:
        untrusted = [self.project.top, self.private.parents[1]]
        found = toolchains.needed(self.environment, self.home, self.project.root, untrusted)
        hidden = [path.resolve() for path in self.hidden]
        return [path for path in found if _lies_below(path, hidden)]

    @cached_property
    def _outside_the_tree(self) -> Cage:
        certificates = [Path(self.environment.get(name, "")) for name in _CERTIFICATES]
        cage = (
            Cage(self.program, refusal=self.refusal)
            .hiding(*self.hidden)
            .reading(_NAME_SERVICE, *filter(Path.is_absolute, certificates), *self.toolchains)
            .reading(self.project.top, *git_files.borrowed_objects(self.project))
            .making(self.cache, *self.writable)
            .writing(self.cache)
            .keeping(*self.settings.env)
            .setting(variables.private_places(self.cache, self.settings.env))
        )
        return git_files.with_users_settings(cage, self.project, self.home, self.private)

    def _root_in(self, top: Path) -> Path:
        return top / self.project.root.relative_to(self.project.top)

    def guarded(self, top: Path) -> list[Path]:
        """What lies in the tree at `top` and is run outside."""
        return guarded_paths(
            top, self._root_in(top), self.settings.write, self.notify_command, self.environment
        )

    def cage(self, top: Path, git_dir: Path) -> Cage:
        """For work in the tree at `top`: the checkout, a worktree, a stand-in or a copy."""
        project = self.project
        cage = self._outside_the_tree.writing(top).protecting(*_our_program())
        cage = cage.reading(*self.readable).writing(*self.writable)
        cage = cage.protecting(
            project.common_dir, git_dir, top / ".git", project.top / ".git", *self.guarded(top)
        )
        cage = _with_our_files_protected(cage, self._root_in(top))
        if top != project.top:
            cage = cage.protecting(project.root / ".forge")
        return cage.hiding(project.state)

    def for_checks(self, top: Path, git_dir: Path) -> Cage:
        return replace(self.cage(top, git_dir), network=self.settings.check_network)

    def with_copy(self, cage: Cage, top: Path, root: Path) -> Cage:
        """If work that belongs to `top` starts in a `root` outside it, that is a throwaway copy, and is opened."""
        if root.is_relative_to(top):
            return cage
        below = self.project.root.relative_to(self.project.top).parts
        is_below = bool(below) and root.parts[-len(below) :] == below
        return cage.writing(root.parents[len(below) - 1] if is_below else root)


def _holds_the_system(path: Path) -> bool:
    return any(Path(needed).resolve().is_relative_to(path.resolve()) for needed in ("/bin/sh", "/usr/sbin"))


def _lies_below(path: Path, hidden: list[Path]) -> bool:
    """Whether the way to it leads through a hidden folder, and showing it would not show the whole of one."""
    real, links = follow(path)
    if any(folder.is_relative_to(real) for folder in hidden):
        return False
    return any(step.is_relative_to(folder) for step in (real, *links) for folder in hidden)


def _our_program() -> list[Path]:
    """The guard's hooks run it inside, and it must not change, since it also runs outside."""
    return [Path(sys.prefix), Path(sys.base_prefix), Path(__file__).parents[1]]


def _with_our_files_protected(cage: Cage, root: Path) -> Cage:
    """Only a read-only folder keeps a file from being made. What else is in it, such as a plan, stays open."""
    folder = root / ".forge"
    others = [path for path in folder.glob("*") if path.name not in _OURS_IN_FORGE and not path.is_symlink()]
    ours = [*(folder / name for name in _OURS_IN_FORGE), *(root / each / _GUARDRAILS for each in FOLDERS)]
    return cage.making(folder).protecting(folder, *ours).writing(*others)
