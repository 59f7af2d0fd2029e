"""A plan as commits hold it. Nothing here touches a work tree."""

import asyncio
import contextlib
import os
from dataclasses import dataclass
from typing import Self

from forge_supervisor import git
from forge_supervisor.errors import PlanError
from forge_supervisor.git import Repo
from forge_supervisor.git.trees import read_blobs
from forge_supervisor.plan import Plan
from forge_supervisor.plan.folders import beads, bundle
from forge_supervisor.snapshots import Entry
from forge_supervisor.workspace.plan_file import PlanFile

PLAIN_FILE = "100644"


@dataclass(frozen=True)
class CommittedPlan:
    repo: Repo
    file: PlanFile
    kind: str | None
    """Of its bundle, if it is several files."""
    names: tuple[str, ...]
    """If it is one file: what git calls it, and what it was called before."""

    @classmethod
    async def of(cls, repo: Repo, file: PlanFile, head: str | None) -> Self:
        raw, path = (await file.read()).raw, beads.export_of(file.path).resolve()
        if bundle.is_bundle(raw):
            return cls(repo, file, bundle.kind_of(raw), ())
        if head is None or not path.is_relative_to(repo.top):
            return cls(repo, file, None, ())
        name = str(path.relative_to(repo.top))
        renames = ("--follow", "--diff-filter=R", "--name-status", "-z", "--no-show-signature", "--format=")
        fields = (await repo.git("--literal-pathspecs", "log", *renames, head, "--", name)).split("\0")
        return cls(repo, file, None, (name, *fields[1::3]))

    def __contains__(self, name: str) -> bool:
        return name in self.file.tracked_paths or name in self.names

    async def _entries(self, tree: str) -> dict[str, str]:
        listing = await self.repo.attempt(
            "--literal-pathspecs", "ls-tree", "-r", "-z", tree, "--", *self.names
        )
        entries = {}
        for line in os.fsdecode(listing.stdout).split("\0")[:-1]:
            header, _, name = line.partition("\t")
            mode, _, oid = header.split()
            if name in self and mode.startswith("100"):
                entries[name] = f"{mode} {oid}"
        return entries

    async def at(self, tree: str) -> Plan | None:
        """None if that commit or tree does not exist, lacks the plan, or holds none that can be read."""
        entries = await self._entries(tree) if self.kind or self.names else {}
        if not entries:
            return None
        blobs = await read_blobs(self.repo, {name: entry.split()[1] for name, entry in entries.items()})
        if self.kind:
            home = bundle.home(self.file.path)
            files = {os.path.relpath(self.repo.top / name, home): data for name, data in blobs.items()}
            raw = bundle.pack(self.kind, files)
        else:
            raw = next(blobs[name] for name in self.names if name in blobs)
        with contextlib.suppress(PlanError):
            return await asyncio.to_thread(self.file.parse, raw)
        return None

    def files(self, raw: bytes) -> dict[str, bytes]:
        """The plan's bytes, by git's names."""
        if not self.kind:
            return dict.fromkeys(self.names[:1], raw)
        home, files = bundle.home(self.file.path), bundle.unpack(raw)
        return {os.path.relpath(home / name, self.repo.top): data for name, data in files.items()}

    async def edited(self, tree: str, before: bytes, after: bytes) -> str:
        """`tree`, whose plan is `before`, with the plan `after`."""
        old, new, had = self.files(before), self.files(after), await self._entries(tree)
        entries: dict[str, Entry] = dict.fromkeys(old.keys() - new.keys())
        for name, data in new.items():
            if data != old.get(name) and (self.kind or name in had):
                oid = await self.repo.git("hash-object", "-w", "--stdin", feed=data)
                entries[name] = f"{had.get(name, PLAIN_FILE).split()[0]} {oid}"
        return await git.overlay(self.repo, tree, entries)
