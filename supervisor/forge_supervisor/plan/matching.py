"""The plan files that a folder or a glob stands for."""

import re
from pathlib import Path

from forge_supervisor.plan.disk import is_one_plan

_SUFFIXES = (".md", ".markdown", ".json", ".jsonl", ".yaml", ".yml")
_WILDCARD = re.compile(r"[*?[]")


def is_pattern(path: Path) -> bool:
    """A file that exists is never a glob, whatever is in its name."""
    if path.exists():
        return path.is_dir() and not is_one_plan(path)
    return bool(_WILDCARD.search(str(path.relative_to(fixed_part(path)))))


def fixed_part(pattern: Path) -> Path:
    """The deepest folder on the way that exists."""
    return next(folder for folder in (pattern, *pattern.parents) if folder.is_dir())


def matches(pattern: Path) -> list[Path]:
    """By name, with numbers by value. Not all of them need be plans."""
    if pattern.is_dir():
        found = [path for path in pattern.iterdir() if _may_be_a_plan(path)]
        found += [path for path in pattern.glob("*/*") if path.name.lower() == "tasks.md"]
    else:
        base = fixed_part(pattern)
        # pathlib takes `**` only as a whole part of the path.
        parts = [
            part if part == "**" else re.sub(r"\*+", "*", part) for part in pattern.relative_to(base).parts
        ]
        found = [path for path in base.glob("/".join(parts)) if _may_be_a_plan(path)]
    return sorted(found, key=_natural_order)


def _may_be_a_plan(path: Path) -> bool:
    if path.is_dir():
        return is_one_plan(path)
    return path.suffix.lower() in _SUFFIXES and not path.name.startswith(".") and path.is_file()


def _natural_order(path: Path) -> list[str | int]:
    pieces = re.split(r"([0-9]+)", str(path.with_suffix("")).casefold())
    return [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)]
