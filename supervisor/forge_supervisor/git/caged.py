"""Git stays outside the cage, with the user's keys. What it starts on the tree's files goes inside.

That is every hook, every filter, and the git that it starts in a nested repository, whose own
settings may name any program.
"""

import asyncio
import contextlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from forge_supervisor.contain import Access, Cage, Containment, hook_shim
from forge_supervisor.contain.outside import path_outside
from forge_supervisor.errors import ContainmentError, StorageError
from forge_supervisor.files import write_atomic

_DRIVERS = re.compile(r"filter\..+\.(clean|smudge|process)|hook\..+\.command")
"""The settings that name a program for the tree's files. No command of ours starts a diff or merge driver."""
_TRUSTED_DRIVERS = re.compile(r"git[- ]lfs( [\w%-]+)+")
"""It runs none of the tree's code, and needs the user's login and a store in the repository."""
_READ_NO_FILES = {
    *("rev-parse", "rev-list", "for-each-ref", "symbolic-ref", "update-ref", "merge-base"),
    *("config", "var", "diff-tree", "mktree"),
}
"""These start no filter and enter no nested repository, so they are spared the launchers."""
_NOT_SHOWN = {"forge", "objects", "refs", "reftable", "logs", "worktrees"}
_SET_BY_US = ("GIT_CONFIG_PARAMETERS", "GIT_EXEC_PATH", "GIT_INDEX_FILE")


def _script(path: Path, text: str) -> None:
    write_atomic(path, os.fsencode(f"#!/bin/sh\n{text}\n"), new_mode=0o700, durable=False)


@dataclass
class CagedPrograms:
    containment: Containment
    top: Path
    git_dir: Path
    git: str
    env: Mapping[str, str]

    @contextlib.asynccontextmanager
    async def command(
        self, args: Sequence[str], env: Mapping[str, str], *, hooks: bool
    ) -> AsyncIterator[tuple[list[str], dict[str, str]]]:
        """The command line and the environment for `git ARGS`. They hold until the block ends."""
        if next(word for word in args if word != "-c" and "=" not in word) in _READ_NO_FILES:
            yield [self.git, "-c", f"core.hooksPath={os.devnull}", *args], dict(env)
            return
        scratch = self.containment.project.state / "tmp"
        with contextlib.ExitStack() as stack:
            try:
                scratch.mkdir(parents=True, exist_ok=True)
                folder = stack.enter_context(
                    tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True)
                )
                prepared = await asyncio.to_thread(self._prepare, Path(folder), args, env, hooks)
            except OSError as error:
                fix = "Free some disk space or mend the permissions, then run again."
                raise StorageError(f"Cannot write in {scratch}: {error.strerror}.", fix) from None
            yield prepared

    def _prepare(
        self, folder: Path, args: Sequence[str], env: Mapping[str, str], hooks: bool
    ) -> tuple[list[str], dict[str, str]]:
        inside, drivers = str(folder / "inside"), self._drivers()
        _script(Path(inside), self._launcher() if drivers or self._has_nested else self._spare_launcher)
        # Git looks for itself here first, and names the repository `.git` only when it enters a nested one.
        is_nested = f'[ "$GIT_DIR" = .git ] && ! [ . -ef {shlex.quote(str(self.top))} ]'
        git = shlex.quote(self.git)
        _script(folder / "git", f'{is_nested} && exec {shlex.quote(inside)} {git} "$@"\nexec {git} "$@"')
        if "-C" in args and self.top in (self.top / args[args.index("-C") + 1]).parents:
            return [inside, self.git, *args], dict(env)
        wrappers = self._wrap_hooks(folder, env) if hooks else os.devnull
        settings = {key: _through(inside, key, command) for key, command in drivers.items()}
        settings["core.hooksPath"] = str(wrappers)
        options = [word for setting in settings.items() for word in ("-c", "=".join(setting))]
        path = os.pathsep.join([self._exec_path, self._outside["PATH"]])
        return [self.git, *options, *args], {**env, "GIT_EXEC_PATH": str(folder), "PATH": path}

    @cached_property
    def _outside(self) -> dict[str, str]:
        return {
            **self.env,
            "PATH": path_outside(self.env.get("PATH", os.defpath), self.containment.can_be_written),
        }

    def _ask(self, *args: str, env: Mapping[str, str] | None = None) -> str:
        done = subprocess.run(
            [self.git, *args],
            cwd=self.top,
            env=env or self._outside,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        return os.fsdecode(done.stdout).removesuffix("\n")

    @cached_property
    def _exec_path(self) -> str:
        return self._ask("--exec-path")

    def _drivers(self) -> dict[str, str]:
        settings = dict(
            entry.partition("\n")[::2] for entry in self._ask("config", "--list", "-z").split("\0")
        )
        return {
            key: command
            for key, command in settings.items()
            if _DRIVERS.fullmatch(key) and command and not _TRUSTED_DRIVERS.fullmatch(command)
        }

    @cached_property
    def _read_only(self) -> Cage:
        cage = self.containment.for_checks(self.top, self.git_dir).protecting(self.top)
        return replace(
            cage,
            mounts=tuple(
                m for m in cage.mounts if m.access is not Access.WRITABLE or self.top not in m.path.parents
            ),
        )

    @cached_property
    def _has_nested(self) -> bool:
        return any(
            m.path.name == ".git" and self.top in m.path.parent.parents for m in self._read_only.mounts
        )

    @cached_property
    def _spare_launcher(self) -> str:
        """Where none is expected to run, one that is out of date will do. A new one costs 7 ms."""
        return self._launcher()

    def _launcher(self) -> str:
        """A script that runs its arguments in the folder that it is in, where the tree is read-only."""
        try:
            argv, env = self._read_only.wrap([], self.top, self.env)
        except ContainmentError as error:
            # Most git commands start nothing, and need no cage.
            return f"echo {shlex.quote(str(error))} >&2; exit 1"
        dropped = [word for name in (*self.env.keys() - env.keys(), *_SET_BY_US) for word in ("-u", name)]
        changed = [
            f"{name}={value}" for name, value in env.items() if name == "PATH" or self.env.get(name) != value
        ]
        argv[argv.index("--chdir") : argv.index("--chdir") + 2] = []
        return f'exec {shlex.join(["/usr/bin/env", *dropped, *changed, *argv])} "$@"'

    def _wrap_hooks(self, folder: Path, env: Mapping[str, str]) -> Path:
        """A folder with a wrapper for each of the real hooks."""
        real = self.top / self._ask(
            "rev-parse", "--git-path", "hooks", env={**env, "PATH": self._outside["PATH"]}
        )
        wrappers, order, copy = folder / "hooks", folder / "order.json", folder / "repository"
        wrappers.mkdir()
        hooks = [hook for hook in real.glob("*") if not hook.suffix and os.access(hook, os.X_OK)]
        for hook in hooks:
            shim = [sys.executable, "-I", "-S", hook_shim.__file__, str(order), hook.name]
            _script(wrappers / hook.name, f'exec {shlex.join(shim)} "$@"')
        if hooks:
            copy.mkdir()
            argv, inside = self._cage_for_hooks(real, hooks, copy).wrap([], self.top, env)
            copy.rmdir()
            inside.pop("GIT_INDEX_FILE", None)
            places = {"hooks": real, "copy": copy, "git_dir": self.git_dir, "common_dir": self._common_dir}
            order.write_text(
                json.dumps({"git": self.git, "cage": argv, "env": inside, **places}, default=str)
            )
        return wrappers

    @property
    def _common_dir(self) -> Path:
        return self.containment.project.common_dir

    def _cage_for_hooks(self, real: Path, hooks: list[Path], copy: Path) -> Cage:
        """The repository's own folder is `copy` there. See `hook_shim`."""
        common = self._common_dir
        cage = self.containment.for_checks(self.top, self.git_dir).reading(real, *hooks)
        cage = replace(cage, mounts=tuple(m for m in cage.mounts if not m.path.is_relative_to(common)))
        cage = cage.showing(copy, at=common, writable=True)
        for path in common.iterdir():
            if path.is_dir() and path.name not in _NOT_SHOWN:
                cage = cage.showing(path, at=path)
        return cage.showing(common / "objects", at=common / hook_shim.OBJECTS_BEFORE)


def _through(launcher: str, key: str, command: str) -> str:
    """A driver's command, run by the launcher. Git puts the file's name for a filter's `%f`."""
    if not key.startswith("filter."):
        return shlex.join([launcher, "/bin/sh", "-c", f'{command} "$@"', "sh"])
    return shlex.join([launcher, "/bin/sh", "-c", command.replace("%f", '"$1"'), "sh"]) + " %f"
