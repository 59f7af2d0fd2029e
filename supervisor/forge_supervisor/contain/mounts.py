"""Turning what a launch may see into bubblewrap's arguments. The deepest mount over a path rules it."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from forge_supervisor.files import MOST_LINKS


class Access(StrEnum):
    HIDDEN = "hidden"
    """A folder is empty, and what is written there is thrown away. A file cannot be opened."""
    VISIBLE = "visible"
    """Read-only, unless it lies in something writable."""
    PROTECTED = "protected"
    """Read-only, even in something writable."""
    WRITABLE = "writable"


@dataclass(frozen=True)
class Mount:
    path: Path
    access: Access
    source: Path | None = None
    """What is shown there, if not the path itself."""


SYSTEM = Mount(Path("/"), Access.VISIBLE)


def is_there(path: Path) -> bool:
    """Unlike `Path.exists`, it does not raise for a folder that we may not enter."""
    return os.access(path, os.F_OK)


def follow(path: Path) -> tuple[Path, list[Path]]:
    """The real path, and the symbolic links on the way to it."""
    if os.path.realpath(path) == str(path):
        return path, []
    real, rest = SYSTEM.path, list(path.parts[1:])
    links: list[Path] = []
    while rest and len(links) < MOST_LINKS:
        name = rest.pop(0)
        step = real.parent if name == ".." else real / name
        try:
            target = real / step.readlink()
        except OSError:
            real = step
        else:
            links.append(step)
            real, rest = SYSTEM.path, [*target.parts[1:], *rest]
    return real, links


def _over(mounts: Mapping[Path, Mount], path: Path) -> Mount:
    inside = f"{path}/"
    above = [each for each in mounts if inside.startswith(f"{each}/")]
    return mounts[max(above, key=lambda each: len(each.parts))] if above else SYSTEM


class Layout:
    """Mounts as they fall on today's disk. Of two at one path, the later counts."""

    def __init__(self, wanted: Iterable[Mount]) -> None:
        routes = [(mount, *follow(mount.path)) for mount in wanted if is_there(mount.source or mount.path)]
        asked = {real: mount for mount, real, _ in routes if mount.access is not Access.VISIBLE}
        chosen: dict[Path, Mount] = {}
        self.links: set[Path] = set()
        for mount, real, links in routes:
            # Whoever is inside can point such a link anywhere, so it must not open anything.
            planted = any(_over(asked, link.parent).access is Access.WRITABLE for link in links)
            only_closes = mount.access is Access.PROTECTED and _over(asked, real).access is Access.WRITABLE
            if planted and not only_closes:
                continue
            self.links.update(links)
            is_shown = real in chosen and chosen[real].access is not Access.HIDDEN
            if not (is_shown and mount.access is Access.VISIBLE):
                chosen[real] = replace(mount, path=real)
        self._named = set(chosen)
        self.mounts: dict[Path, Mount] = {}
        """By real path, parents first, and without those that would change nothing."""
        for path in sorted(chosen, key=lambda path: len(path.parts)):
            self._add(chosen[path])

    def over(self, path: Path) -> Mount:
        """The mount that rules a real path."""
        return _over(self.mounts, path)

    def names(self, path: Path) -> bool:
        """Whether a mount was asked for at this very path."""
        return path in self._named

    def _add(self, mount: Mount) -> None:
        around = self.over(mount.path)
        if mount.source is None and around.source is None:
            if mount.access is Access.VISIBLE and around.access is not Access.HIDDEN:
                return
            if mount.access is around.access and not (mount.access is Access.HIDDEN and mount.path.is_dir()):
                return
            if around.access is Access.WRITABLE:
                # A mount point cannot be renamed. Any other folder above could be, and be made anew.
                for folder in reversed(mount.path.parents):
                    if folder.is_relative_to(around.path):
                        self.mounts[folder] = Mount(folder, Access.WRITABLE)
        self.mounts[mount.path] = mount

    def arguments(self) -> Iterator[str]:
        yield from ("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")
        for path, mount in self.mounts.items():
            if mount.access is not Access.HIDDEN:
                # With "try", a file that has gone since we looked does not fail the launch.
                option = "--bind-try" if mount.access is Access.WRITABLE else "--ro-bind-try"
                yield from (option, str(mount.source or path), str(path))
            elif path.is_dir():
                yield from ("--tmpfs", str(path))
            else:
                yield from ("--ro-bind", os.devnull, str(path))
        for link in sorted(self.links):
            if self.over(link).access is Access.HIDDEN:
                yield from ("--symlink", str(link.readlink()), str(link))
