"""The git remote that a supervisor and its workers share. Only refs under `refs/forge/cluster/` are touched."""

import asyncio
import contextlib
import hashlib
import os
import re
import time
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from forge_supervisor.config.model import ClusterSettings
from forge_supervisor.errors import ConfigError, GitError
from forge_supervisor.git import Repo
from forge_supervisor.git.repo import NO_PROMPT
from forge_supervisor.git.trees import REF_ROOT
from forge_supervisor.project import git_word
from forge_supervisor.text import one_line

T = TypeVar("T")

REFS = f"{REF_ROOT}/cluster"
SECONDS = 600
SLOW_SECONDS = 10
RETRY_SECONDS = 2
_LISTING_BYTES = 1 << 20
_REJECTED = re.compile(rb"\[remote rejected\]|HTTP 413|exceeds maximum allowed size")
_TRIES_AFTER_REJECTION = 2
"""A lock that was held for a moment reads as a rejection too."""
_NO_HOOKS = ("-c", "core.hooksPath=/dev/null")


class RemoteError(GitError):
    """The remote is away, or does not let us in."""


class RejectedError(RemoteError):
    """The remote is there, and will not have what was pushed, as for its size."""


async def patiently(call: Callable[[], Awaitable[T]], on_trouble: Callable[[RemoteError], None]) -> T:
    """Try until the remote answers. Waiting would not mend a rejection, so that is raised."""
    while True:
        try:
            return await call()
        except RejectedError:
            raise
        except RemoteError as error:
            on_trouble(error)
        await asyncio.sleep(RETRY_SECONDS)


def address_of(settings: ClusterSettings, folder: Path) -> str:
    """The setting may be an address, a path from `folder`, or the name of one of its remotes."""
    address = git_word(folder, "remote", "get-url", "--", settings.remote or "origin") or settings.remote
    if address is None:
        cause = "Code reaches the workers through a git remote, and there is no `origin` here."
        raise ConfigError(cause, "Give --remote URL, the same on every machine.")
    is_a_path = ":" not in address.partition("/")[0]
    return os.path.normpath(folder / Path(address).expanduser()) if is_a_path else address


def without_credentials(address: str) -> str:
    """Over HTTP a token may stand for the user. Over SSH the user is part of the address."""
    return re.sub(r"\b(https?://)[^/\s]*@|(://)[^/\s]*:[^/\s]*@", r"\1\2", address)


def queue_for(settings: ClusterSettings, address: str) -> str:
    """The same for a repository's SSH and HTTPS addresses, so that a worker gets only its own remote's orders."""
    if settings.task_queue:
        return settings.task_queue
    place = re.sub(r"^\w+://([^/]*@)?([^/]*?)(:\d+)?(?=/)", r"\2", address)
    place = re.sub(r"^(?:[^/@]+@)?([^/:]+):/?", r"\1/", place)
    place = place.rstrip("/").removesuffix(".git").rstrip("/").lower()
    name = re.sub(r"[^a-z0-9]+", "-", place.rpartition("/")[2])[:40]
    return f"forge-{name}-{hashlib.sha256(os.fsencode(place)).hexdigest()[:8]}"


@dataclass(frozen=True)
class Remote:
    repo: Repo
    address: str
    _waiting_since: list[float] = field(default_factory=list)

    @property
    def name(self) -> str:
        return without_credentials(self.address)

    @property
    def is_slow(self) -> bool:
        return any(time.monotonic() - since > SLOW_SECONDS for since in self._waiting_since)

    async def _git(self, command: str, options: Collection[str], *refs: str) -> str:
        words = (*_NO_HOOKS, command, "--quiet", *options, "--", self.address, *refs)
        self._waiting_since.append(since := time.monotonic())
        try:
            done = await self.repo.attempt(*words, env=NO_PROMPT, timeout=SECONDS, keep=_LISTING_BYTES)
        finally:
            self._waiting_since.remove(since)
        if done.status:
            said = without_credentials(one_line(done.stderr.decode(errors="replace"), 300)) or "no answer"
            fix = "Check --remote, and that this machine may fetch from it and push to it with no prompt."
            cause = f"`git {command}` failed on {self.name}: {said}"
            if b"shallow update" in done.stderr:
                raise RejectedError(cause, "This clone is shallow. Run `git fetch --unshallow`.")
            raise RejectedError(cause) if _REJECTED.search(done.stderr) else RemoteError(cause, fix)
        return os.fsdecode(done.stdout)

    async def _push(self, *refspecs: str, options: Collection[str] = ()) -> None:
        options = ("--no-follow-tags", "--no-signed", "--recurse-submodules=no", *options)
        for _ in range(_TRIES_AFTER_REJECTION):
            with contextlib.suppress(RejectedError):
                await self._git("push", options, *refspecs)
                return
            await asyncio.sleep(1)
        await self._git("push", options, *refspecs)

    async def put(self, ref: str, commit: str) -> None:
        await self._push(f"+{commit}:{ref}")

    async def replace(self, ref: str, old: str, new: str) -> None:
        """It fails if the ref is gone, so a worker whose order was given away can leave nothing behind."""
        await self._push(f"{new}:{ref}", options=[f"--force-with-lease={ref}:{old}"])

    async def delete(self, refs: Collection[str]) -> None:
        if refs:
            await self._push(*(f":{ref}" for ref in refs))

    async def tips(self, pattern: str) -> dict[str, str]:
        lines = (await self._git("ls-remote", (), pattern)).splitlines()
        return {ref: commit for commit, ref in map(str.split, lines)}

    async def fetch(self, ref: str) -> str | None:
        """Into a ref of the same name here. Returns its commit, or None if the remote has no such ref."""
        options = ("--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
        try:
            await self._git("fetch", options, f"+{ref}:{ref}")
        except RemoteError as error:
            if "couldn't find remote ref" in error.cause:
                return None
            raise
        return await self.repo.git("rev-parse", ref)
