"""Our own process stays outside the cage, so it takes no program from a tree that is written inside."""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from forge_supervisor.contain.cage import Cage
from forge_supervisor.contain.containment import Containment
from forge_supervisor.files import distrusting_new_links
from forge_supervisor.project import Project

_in_force: list[Containment] = []


def path_outside(path: str, can_be_written: Callable[[Path], bool]) -> str:
    """A value of PATH, less the folders that are written inside and those that depend on where a program starts."""
    return os.pathsep.join(
        entry
        for entry in path.split(os.pathsep)
        if Path(entry).is_absolute()
        if not can_be_written(Path(entry))
    )


def users_path() -> dict[str, str]:
    """What an environment for the cage needs, to have the folders that `wary_of` took from our own."""
    return {"PATH": _in_force[0].environment.get("PATH", os.defpath)} if _in_force else {}


@contextlib.contextmanager
def wary_of(containment: Containment) -> Iterator[None]:
    """For the whole process."""
    before = os.environ.get("PATH", os.defpath)
    os.environ["PATH"] = path_outside(before, containment.can_be_written)
    _in_force.append(containment)
    try:
        with (
            distrusting_new_links(containment.project.top),
            distrusting_new_links(containment.private.parents[1]),
        ):
            yield
    finally:
        _in_force.remove(containment)
        os.environ["PATH"] = before


def cage_for_plan_program(project: Project, cwd: Path) -> Cage | None:
    """`bd` and `backlog` run commands that the plan's own files name, so they go inside if an agent can write those."""
    for containment in _in_force:
        if containment.project.common_dir == project.common_dir and containment.can_be_written(cwd):
            return containment.cage(project.top, project.git_dir)
    return None
