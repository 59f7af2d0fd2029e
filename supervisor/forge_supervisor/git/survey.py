"""What `git status` knows and a snapshot cannot hold."""

import itertools
import re
from dataclasses import dataclass, field

from forge_supervisor.git.repo import Repo

_LITTER = re.compile(r"(.*/)?(__pycache__/.*|\.DS_Store)", re.DOTALL)
SMALL_FOLDER = 200


@dataclass
class Survey:
    changed: list[str] = field(default_factory=list)
    """Tracked paths that differ from HEAD, staged or not."""
    unmerged: list[str] = field(default_factory=list)
    untracked: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    """A folder that is ignored whole is one entry, which ends in a slash."""
    nested: list[str] = field(default_factory=list)
    """Repositories inside this one, but for submodules that are as committed."""

    @property
    def clean(self) -> bool:
        return not (self.changed or self.unmerged or self.untracked or self.nested)


async def survey(repo: Repo, inside: str = ".") -> Survey:
    """`inside` may name a nested repository, to survey that."""
    options = ("--no-renames", "--untracked-files=all", "--ignored=matching", "--ignore-submodules=none")
    listing = await repo.git("-C", inside, "--no-optional-locks", "status", "--porcelain=v2", "-z", *options)
    found = Survey()
    for record in listing.split("\0"):
        kind, _, rest = record.partition(" ")
        if kind == "1":
            _, submodule, *_, path = rest.split(" ", 7)
            (found.nested if submodule.startswith("S") else found.changed).append(path)
        elif kind == "u":
            found.unmerged.append(rest.split(" ", 9)[9])
        elif kind == "?" and rest.endswith("/"):
            found.nested.append(rest.removesuffix("/"))
        elif kind in ("?", "!") and not _LITTER.fullmatch(rest):
            (found.untracked if kind == "?" else found.ignored).append(rest)
    return found


def ignored_files(repo: Repo, found: Survey) -> tuple[str, ...]:
    """A small folder is listed file by file, so that what is new in it can be told from what was there."""
    names = []
    for name in found.ignored:
        inside = list(itertools.islice((repo.top / name).rglob("*"), SMALL_FOLDER))
        if name.endswith("/") and len(inside) < SMALL_FOLDER:
            names += [str(path.relative_to(repo.top)) for path in inside if not path.is_dir()]
        else:
            names.append(name.removesuffix("/"))
    return tuple(names)
