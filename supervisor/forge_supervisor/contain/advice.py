"""Naming the setting to change, when a command's output shows that it ran into its cage."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from forge_supervisor.contain import home
from forge_supervisor.contain.cage import Cage
from forge_supervisor.contain.mounts import Access, Layout, is_there

LAST_CHARACTERS = 20_000
_READ_ONLY = re.compile(r"read-only file ?system|EROFS", re.I)
_NOT_THERE = re.compile(
    r"no such file|not found|ENOENT|not exist|cannot (open|find|access)|can't open|permission denied", re.I
)
_NO_NETWORK = re.compile(
    r"network is unreachable|name resolution|could not resolve|connection refused|failed to connect"
    r"|ENETUNREACH|EAI_AGAIN|ENOTFOUND|ECONNREFUSED",
    re.I,
)
_PATH = re.compile(
    r"""(?<=['"‘`])~?/[^'"’`\n]+"""  # absolute, in quotes
    r"""|(?<=['"‘`])[\w.][^\s'"’`]*(?=['"’`])"""  # relative, in quotes
    r"""|(?<![\w./])(?:~/|\.\./|/|\.git/|\.forge/)[^\s'"’`:,;()]+"""
)
_SPEAKER = re.compile(r"^\S*/s?bin/[\w.-]+: (?=.*: )")
"""A message often starts with the path of the program that prints it."""


def _paths_in(line: str, cwd: Path, env: Mapping[str, str]) -> Iterator[Path]:
    for written in reversed(_PATH.findall(_SPEAKER.sub("", line))):
        yield Path(os.path.realpath(cwd / re.sub("^~", lambda _: env.get("HOME", "~"), written)))


def _about_paths(output: str, layout: Layout, cwd: Path, env: Mapping[str, str]) -> str:
    for line in reversed(output.splitlines()):
        paths = [(path, layout.over(path)) for path in _paths_in(line[:1000], cwd, env)]
        if _READ_ONLY.search(line):
            for path, mount in paths:
                if mount.access is Access.PROTECTED and {".git", ".forge"} & set(path.parts):
                    return f" Containment keeps {path} read-only, and only `contain.enabled: false` opens it."
                if mount.access is not Access.WRITABLE:
                    return f" Containment makes {path} read-only. To allow it, add it to `contain.write`."
            return " Containment makes that path read-only. To allow it, add it to `contain.write`."
        for path, mount in paths if _NOT_THERE.search(line) else ():
            if mount.access is Access.HIDDEN and is_there(path):
                return f" Containment hides {path}. To show it, add it to `contain.read` or `contain.write`."
            if mount.access is Access.HIDDEN and path.parent != mount.path and is_there(path.parent):
                return f" Containment hides {path.parent}. To open it, add it to `contain.write`."
    return ""


def advice_on(output: str, cage: Cage, cwd: Path, env: Mapping[str, str]) -> str:
    """A sentence to append, with its leading space, or nothing. `env` is as it was before the cage."""
    output = output[-LAST_CHARACTERS:].replace("\0", "").replace(f"/{home.NAME}", "")
    if advice := _about_paths(output, cage.layout(), cwd, env):
        return advice
    if not cage.network and _NO_NETWORK.search(output):
        return " It had no network, since `contain.check_network` is false."
    for name in sorted(env.keys() - cage.environment(env).keys()):
        if re.search(rf"\b{re.escape(name)}\b", output):
            return f" Containment drops the variable {name}. To pass it on, add it to `contain.env`."
    return ""
