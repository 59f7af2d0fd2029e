"""Undoing what opencode writes as it starts, which no switch prevents.

It adds `$schema` to each config file that lacks one, and installs its plugin library into each `.opencode/`.
"""

import contextlib
import json
import os
import re
import shutil
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

from forge_supervisor.files import write_atomic

CONFIGS = ("opencode.json", "opencode.jsonc")
MANAGED = (Path("/etc/opencode"), Path("/Library/Application Support/opencode"))
LIBRARY = "@opencode-ai/plugin"
STAMP = b'{\n  "$schema": "https://opencode.ai/config.json",'
IGNORED = b"node_modules\npackage.json\npackage-lock.json\nbun.lock\n.gitignore"
_OPENING = re.compile(rb"(\xef\xbb\xbf)?\s*\{")
"""What the stamp replaces."""


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes() if path.is_file() else None
    except OSError:
        return None


def _up_to_the_root(cwd: Path) -> Iterator[Path]:
    for folder in (cwd, *cwd.parents):
        yield folder
        if (folder / ".git").exists():
            return


def _configs(cwd: Path, environment: Mapping[str, str]) -> Iterator[Path]:
    home = Path(environment.get("HOME") or Path.home())
    users = Path(environment.get("XDG_CONFIG_HOME") or home / ".config") / "opencode"
    folders = [users, home / ".opencode", *MANAGED]
    folders += [inner for folder in _up_to_the_root(cwd) for inner in (folder, folder / ".opencode")]
    if extra := environment.get("OPENCODE_CONFIG_DIR"):
        folders.append(cwd / extra)
    if extra := environment.get("OPENCODE_CONFIG"):
        yield cwd / extra
    yield users / "config.json"
    yield from (folder / name for folder in folders for name in CONFIGS)


class Stamps:
    """The config files that opencode may stamp, each with the text that a stamp would replace."""

    _pending: ClassVar[list["Stamps"]] = []
    _lock: ClassVar = threading.Lock()

    def __init__(self, cwd: Path, environment: Mapping[str, str]) -> None:
        self._openings: dict[Path, bytes] = {}
        with self._lock:
            # Sessions side by side share the user's files, so a stamp found there may be another's.
            known = {path: text for other in self._pending for path, text in other._openings.items()}
            for path in _configs(cwd, environment):
                text = _read(path) or b""
                if path in known:
                    self._openings[path] = known[path]
                elif not text.startswith(STAMP) and (opening := _OPENING.match(text)):
                    self._openings[path] = opening[0]
            self._targets = {path: os.path.realpath(path) for path in self._openings}
            self._pending.append(self)

    def undo(self) -> None:
        with self._lock:
            self._pending.remove(self)
            for path, opening in self._openings.items():
                # The agent may have made it a link to a file that it cannot write itself.
                if os.path.realpath(path) != self._targets[path]:
                    continue
                if (text := _read(path) or b"").startswith(STAMP):
                    with contextlib.suppress(OSError):
                        write_atomic(path, opening + text.removeprefix(STAMP))


def _without_library(manifest: bytes | None) -> Any:
    try:
        package = json.loads(manifest or b"{}")
        return package | {"dependencies": package.get("dependencies", {}) | {LIBRARY: None}}
    except (ValueError, TypeError, AttributeError):
        return manifest


class Installation:
    """One `.opencode/` of the project, as it was before opencode installed into it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._names = {path.name for path in folder.iterdir()}
        self._manifests = {name: _read(folder / name) for name in ("package.json", "package-lock.json")}
        self._targets_before = self._targets()

    def _targets(self) -> list[str]:
        return [os.path.realpath(self._folder / name) for name in ("", *self._manifests)]

    def undo(self) -> None:
        folder = self._folder
        if self._targets() != self._targets_before:
            # The agent has planted a link, through which we would delete or write.
            return
        if "node_modules" not in self._names:
            shutil.rmtree(folder / "node_modules", ignore_errors=True)
        with contextlib.suppress(OSError):
            if ".gitignore" not in self._names and _read(folder / ".gitignore") == IGNORED:
                (folder / ".gitignore").unlink()
            before, now = self._manifests["package.json"], _read(folder / "package.json")
            if _without_library(now) != _without_library(before):
                # The task has edited it, and the lock file goes with it.
                return
            for name, text in self._manifests.items():
                if name not in self._names:
                    (folder / name).unlink(missing_ok=True)
                elif text is not None and _read(folder / name) not in (text, None):
                    write_atomic(folder / name, text)


class Traces:
    """Made before opencode starts, and undone once it has ended, as it would stamp again. Both block."""

    def __init__(self, cwd: Path, environment: Mapping[str, str]) -> None:
        self._installations = []
        for folder in _up_to_the_root(cwd):
            with contextlib.suppress(OSError):
                self._installations.append(Installation(folder / ".opencode"))
        self._stamps = Stamps(cwd, environment)

    def undo(self) -> None:
        self._stamps.undo()
        for installation in self._installations:
            installation.undo()
