"""Which of a repository's files are the plan."""

import os
from collections.abc import Iterator
from pathlib import Path

from forge_supervisor.plan.folders import beads, bundle, gathering


class PlanNames:
    """The plan's files as git names them. A name that it once had stays, so that its going is the plan's too."""

    def __init__(self, top: Path) -> None:
        self._top = top
        self._names: dict[str, None] = {}
        self._patterns: set[tuple[str, str]] = set()

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._names))

    def __contains__(self, name: str) -> bool:
        folder = name.rpartition("/")[0]
        return name in self._names or any(
            folder == each and name.endswith(end) for each, end in self._patterns
        )

    @property
    def several(self) -> bool:
        return len(self._names) > 1 or bool(self._patterns)

    def _in_git(self, path: Path) -> str | None:
        return (
            os.path.normpath(path).removeprefix(f"{self._top}/") if path.is_relative_to(self._top) else None
        )

    def add(self, plan: Path, raw: bytes) -> None:
        """`raw` is what the plan holds now, if it can be read."""
        file = beads.export_of(plan)
        paths = [file.parent.resolve() / file.name, file.resolve()]
        patterns = [(file.parent.resolve(), ".jsonl")] if file.parent.name == beads.FOLDER else []
        if bundle.is_bundle(raw):
            kind, home = bundle.kind_of(raw), bundle.home(plan)
            paths += [home / name for name in gathering.names(plan, kind)]
            patterns += gathering.patterns(plan, kind)
        self._names |= dict.fromkeys(filter(None, map(self._in_git, paths)))
        self._patterns |= {(name, end) for folder, end in patterns if (name := self._in_git(folder))}
