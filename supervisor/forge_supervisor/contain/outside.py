"""Our own process stays outside the cage, so it takes no program from a tree that is written inside."""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from forge_supervisor.contain.containment import Containment
from forge_supervisor.files import distrusting_new_links


def path_outside(path: str, can_be_written: Callable[[Path], bool]) -> str:
    """A value of PATH, less the folders that are written inside and those that depend on where a program starts."""
    return os.pathsep.join(
        entry
        for entry in path.split(os.pathsep)
        if Path(entry).is_absolute()
        if not can_be_written(Path(entry))
    )


@contextlib.contextmanager
def wary_of(containment: Containment) -> Iterator[None]:
    """For the whole process. An environment for the cage is taken before, and keeps the user's PATH."""
    before = os.environ.get("PATH", os.defpath)
    os.environ["PATH"] = path_outside(before, containment.can_be_written)
    try:
        with (
            distrusting_new_links(containment.project.top),
            distrusting_new_links(containment.private.parents[1]),
        ):
            yield
    finally:
        os.environ["PATH"] = before
