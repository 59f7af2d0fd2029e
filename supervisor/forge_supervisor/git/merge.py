"""Three-way merges, one path at a time, without a work tree."""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from forge_supervisor.git.repo import Repo
from forge_supervisor.git.trees import diff, scratch_folder
from forge_supervisor.snapshots import Change, Entry

CONFLICT = "conflict"
"""What `merge_entry` gives in place of an entry."""


@dataclass
class Merged:
    entries: dict[str, Entry] = field(default_factory=dict)
    conflicts: list[str] = field(default_factory=list)

    def take(self, path: str, entry: Entry) -> None:
        if entry == CONFLICT:
            self.conflicts.append(path)
        else:
            self.entries[path] = entry


async def merge_entry(repo: Repo, base: Entry, ours: Entry, theirs: Entry) -> Entry:
    if ours in (base, theirs):
        return theirs
    if theirs == base:
        return ours
    sides = [entry.split() for entry in (ours, base, theirs) if entry and entry.startswith("100")]
    if len(sides) < 3:
        return CONFLICT
    with tempfile.TemporaryDirectory(dir=scratch_folder(repo)) as folder:
        files = [Path(folder) / name for name in ("ours", "base", "theirs")]
        for file, (_, oid) in zip(files, sides, strict=True):
            file.write_bytes(await repo.raw("cat-file", "blob", oid))
        if (await repo.attempt("merge-file", "--quiet", *map(str, files))).status:
            return CONFLICT
        oid = await repo.git("hash-object", "-w", "--no-filters", str(files[0]))
    mode = sides[2][0] if sides[0][0] == sides[1][0] else sides[0][0]
    return f"{mode} {oid}"


async def replay(repo: Repo, changes: Iterable[Change], base: str, onto: str) -> Merged:
    """The entries that carry changes made on the tree `base` over to the tree `onto`."""
    moved = {change.path: change.new for change in await diff(repo, base, onto)}
    folders = {str(parent) for path, entry in moved.items() if entry for parent in Path(path).parents}
    merged = Merged()
    for change in changes:
        # One side's file where the other has a folder cannot be merged either.
        clash = change.path in folders or any(moved.get(str(parent)) for parent in Path(change.path).parents)
        ours = moved.get(change.path, change.old)
        entry = CONFLICT if change.new and clash else await merge_entry(repo, change.old, ours, change.new)
        merged.take(change.path, entry)
    return merged
