"""The files that a brief may quote: those that git does not ignore, and those that live with the plan."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from forge_supervisor.errors import PlanError
from forge_supervisor.plan.source import Source
from forge_supervisor.project import git_names, not_ignored
from forge_supervisor.text import Redactor, printable

LARGEST_FILE = 1_000_000
MOST_WALKED = 2_000
MOST_SEARCHED = 5_000
"""Files. To search the text of more would take longer than all the rest of a brief."""
_SECRET_FILE = re.compile(
    r"\.env(?!.*\.(?:example|sample|template)$)(?:\..*)?|.*\.(?:env|pem|key|p12|pfx)|id_[a-z0-9]+sa|id_ed25519"
    r"|\.(?:netrc|npmrc|pypirc|htpasswd)|(?:credentials|secrets?)(?:\.(?:json|ya?ml|toml))?"
)
_DEFINES = r"(def|class|func|function|fn|struct|interface|type|enum|trait|const)( \([^)]*\))? +"


@dataclass(frozen=True)
class File:
    path: Path
    text: str
    exact: bool
    """Nothing was taken out of it."""


def _walk(folder: Path) -> Iterator[str]:
    for parent, children, names in islice(os.walk(folder), MOST_WALKED):
        children[:] = sorted(name for name in children if not name.startswith("."))
        yield from (os.path.relpath(Path(parent, name), folder) for name in sorted(names))


class Folder:
    """A folder, and the names of the files in it that may be read."""

    def __init__(self, path: Path, names: Iterable[str]) -> None:
        self.path = path
        self.names = frozenset(names)

    @classmethod
    def in_git(cls, path: Path) -> "Folder":
        return cls(path, not_ignored(path))

    @cached_property
    def _by_last_part(self) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for name in self.names:
            groups[name.rpartition("/")[2]].append(name)
        return groups

    def holds(self, path: Path) -> bool:
        """A link counts as the file that it leads to."""
        return os.path.relpath(os.path.realpath(path), os.path.realpath(self.path)) in self.names

    def ending_in(self, name: str) -> list[Path]:
        """People shorten paths, and copy whole ones from other machines."""
        known = self._by_last_part.get(name.rpartition("/")[2], [])
        found = sorted(each for each in known if f"/{each}".endswith(f"/{name}"))
        if not found and name.startswith("/"):
            found = sorted((each for each in known if name.endswith(f"/{each}")), key=len)[-1:]
        return [self.path / each for each in found]

    def defining(self, symbols: Sequence[str]) -> list[Path]:
        """The files that seem to define one of these."""
        if not symbols or len(self.names) > MOST_SEARCHED:
            return []
        pattern = f"{_DEFINES}({'|'.join(symbols)})"
        found = git_names(self.path, "grep", "-lzIwE", "--untracked", "--no-full-name", "--no-color", pattern)
        return [self.path / name for name in found]


def _home(plan_file: Path, checkout: Folder) -> Folder | None:
    """The folder of a file of the plan, if that folder is ignored or is outside the project."""
    folder = plan_file.parent
    if checkout.holds(plan_file) or folder == checkout.path:
        return None
    if folder.is_relative_to(checkout.path):
        # With anything in it that git lists, it is only the plan that is ignored.
        if not_ignored(folder):
            return None
        return Folder(folder, islice(_walk(folder), MOST_WALKED))
    names = not_ignored(folder) or islice(_walk(folder), MOST_WALKED)
    return Folder(folder, (name for name in names if not (folder / name).is_relative_to(checkout.path)))


class Files:
    def __init__(self, root: Path, cwd: Path, plan_files: Iterable[Path], redact: Redactor) -> None:
        self.checkout = Folder.in_git(root)
        self.work = self.checkout if cwd == root else Folder.in_git(cwd)
        self.homes = [home for path in plan_files if (home := _home(path, self.checkout))]
        self._redact = redact

    def allows(self, path: Path) -> bool:
        if any(_SECRET_FILE.fullmatch(name) for name in (path.name, Path(os.path.realpath(path)).name)):
            return False
        return any(folder.holds(path) for folder in (self.work, self.checkout, *self.homes))

    def read(self, path: Path) -> File | None:
        """None for a file that is not allowed, is huge, or is not text."""
        try:
            if not (self.allows(path) and path.is_file() and path.stat().st_size <= LARGEST_FILE):
                return None
            source = Source(path.read_bytes(), path)
        except (OSError, PlanError):
            return None
        written = "\n".join(source.exact)
        text = self._redact(printable(written))
        return File(path, text, exact=text == written and source.encoding == "utf-8")

    def name(self, path: Path) -> str:
        """How a session can open it. A spec that is not committed is not in a worktree."""
        if path.is_relative_to(self.work.path):
            return str(path.relative_to(self.work.path))
        if path.is_relative_to(self.checkout.path):
            short = path.relative_to(self.checkout.path)
            if (self.work.path / short).exists():
                return str(short)
        return str(path)
