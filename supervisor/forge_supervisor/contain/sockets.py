"""Unix sockets outside the hidden folders. A read-only mount does not keep anything from connecting."""

import contextlib
import os
import re
import stat
from collections.abc import Mapping
from pathlib import Path

from forge_supervisor.contain.mounts import Access, Layout

_ADDRESSES = (
    *("SSH_AUTH_SOCK", "GPG_AGENT_INFO", "DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"),
    *("DOCKER_HOST", "CONTAINER_HOST", "CONTAINERD_ADDRESS", "BUILDKIT_HOST", "TMUX"),
)
_PATH_IN_ADDRESS = re.compile(r"/(?!/)[^,;:]*")


def _bound() -> set[str]:
    """Every socket that has a path, in our network namespace."""
    with contextlib.suppress(OSError):
        rows = os.fsdecode(Path("/proc/net/unix").read_bytes()).splitlines()
        return {row[row.index(" /") + 1 :] for row in rows if " /" in row}
    return set()


def _is_socket(path: Path) -> bool:
    with contextlib.suppress(OSError):
        return stat.S_ISSOCK(path.stat().st_mode)
    return False


def exposed(layout: Layout, env: Mapping[str, str]) -> list[Path]:
    """The sockets to cover. One that is mounted by its own name was asked for, and stays.

    So does one in a writable or protected folder, unless a variable gives it away as an agent or a bus.
    """
    named = {path for name in _ADDRESSES for path in _PATH_IN_ADDRESS.findall(env.get(name, ""))}
    found = []
    for address in named | _bound():
        path = Path(os.path.realpath(address))
        mount = layout.over(path)
        is_open = mount.access is Access.VISIBLE or (address in named and mount.access is not Access.HIDDEN)
        if is_open and not layout.names(path) and not path.is_relative_to("/dev") and _is_socket(path):
            found.append(path)
    return found
