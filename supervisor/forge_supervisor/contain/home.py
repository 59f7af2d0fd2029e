"""The home folder inside, where the task's files lie under the real one.

They must be writable, so `rm -rf ~` would take them. `~` is then a folder of links to what the real home shows,
and removing a link removes nothing else.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path

from forge_supervisor.contain.mounts import Access, Layout

NAME = ".contained-home"


def to_stand_in_for(layout: Layout, cwd: Path, env: Mapping[str, str]) -> Path | None:
    if not env.get("HOME"):
        return None
    home = Path(env["HOME"]).resolve()
    holds_the_work = cwd.resolve().is_relative_to(home)
    return home if holds_the_work and layout.over(home).access is Access.HIDDEN else None


def arguments(home: Path, shown: Iterable[Path]) -> list[str]:
    names = {path.relative_to(home).parts[0] for path in shown if home in path.parents}
    words = ["--dir", str(home / NAME)]
    for name in sorted(names):
        words += ["--symlink", str(home / name), str(home / NAME / name)]
    return words
