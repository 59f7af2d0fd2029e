"""Matching paths as people write them in .gitignore."""

import contextlib
import re
from collections.abc import Iterable
from functools import cache
from pathlib import PurePosixPath

from pathspec import PathSpec, Pattern

_ROUTE = r"(?<![^/])\[+\.*[^\W\d]\w[\w-]*\]+(?![^/])"
"""A folder such as `[id]` or `[[...slug]]`, as web frameworks name them."""
_CLASS = r"\[-?(?:[^][/\\&~|-]-?)+\]"
_SYNTAX = r"[][\\!# ]"


def _escaped(text: str) -> str:
    return re.sub(_SYNTAX, r"\\\g<0>", text)


@cache
def _readings(glob: str) -> PathSpec[Pattern]:
    """Brackets, as in `pages/[id].tsx` and `*.[ch]`, may be part of a name or a class of characters."""
    glob = glob.removeprefix("./").rstrip("/")
    # To git, `**.py` is only `*.py`.
    glob = re.sub(r"(?<![^/])\*\*(?=[^/*])", "**/*", glob)
    with_classes = re.sub(f"{_ROUTE}|({_CLASS})|{_SYNTAX}", lambda part: part[1] or _escaped(part[0]), glob)
    spec: PathSpec[Pattern] = PathSpec([])
    for reading in (_escaped(glob), with_classes):
        with contextlib.suppress(re.error, ValueError):
            spec += PathSpec.from_lines("gitignore", [reading])
    return spec


def matches(path: str, globs: Iterable[str]) -> bool:
    """A glob with no slash matches at any depth, and one that names a folder matches all that is in it."""
    places = [path, *map(str, PurePosixPath(path).parents[:-1])]
    return any(_readings(glob).match_file(place) for glob in globs for place in places)
