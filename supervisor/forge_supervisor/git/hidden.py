"""Tracked files whose edits git has been told to overlook, with `skip-worktree` or `assume-unchanged`."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from forge_supervisor.git.repo import Repo


@dataclass
class Listing:
    untracked: list[str] = field(default_factory=list)
    hidden: dict[str, list[str]] = field(default_factory=dict)
    """The paths that have each flag."""


async def list_files(repo: Repo, index: Path | None = None, *, untracked: bool = False) -> Listing:
    others = ("--others", "--exclude-standard") if untracked else ()
    found = Listing()
    for line in (await repo.git("ls-files", "-z", "-v", "--cached", *others, index=index)).split("\0"):
        tag, path = line[:1], line[2:]
        if tag == "?":
            found.untracked.append(path)
        if tag.islower():
            found.hidden.setdefault("assume-unchanged", []).append(path)
        # One that is not there is outside a sparse checkout.
        if tag in ("S", "s") and os.path.lexists(repo.top / path):
            found.hidden.setdefault("skip-worktree", []).append(path)
    return found


async def set_flag(repo: Repo, flag: str, paths: Collection[str], index: Path | None = None) -> None:
    if paths:
        await repo.raw(
            "update-index", f"--{flag}", "-z", "--stdin", index=index, feed=os.fsencode("\0".join(paths))
        )
