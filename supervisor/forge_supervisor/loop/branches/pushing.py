"""Pushing in the background: never by force, never with a prompt, and again until it works."""

import asyncio
import contextlib
import re
from collections.abc import Awaitable, Callable, Mapping

from forge_supervisor import events
from forge_supervisor.config import Settings
from forge_supervisor.errors import ForgeError
from forge_supervisor.git import Repo
from forge_supervisor.git.repo import NO_PROMPT
from forge_supervisor.loop.branches import record
from forge_supervisor.loop.gate import Gate, delay
from forge_supervisor.process import Finished
from forge_supervisor.store import Ledger
from forge_supervisor.text import one_line

REMOTE_SECONDS = 300
PATIENCE = 15
"""How many seconds the end of a run waits for the remote."""
GLANCE = 3
"""And how many its start does."""
_LOCKED_OUT = re.compile(
    rb"^fatal: (could not read (Username|Password)|Authentication failed|repository .* not found|.*error: 40[13])",
    re.MULTILINE,
)


class Pushing:
    def __init__(self, repo: Repo, settings: Settings, ledger: Ledger, bus: events.Bus, gate: Gate) -> None:
        """`repo` is the user's checkout, since a remote's address may be relative to it."""
        self.enabled = settings.commit.push
        self.remote = settings.commit.remote
        self.listeners: list[Callable[[str, str], None]] = []
        """Each is told the branch and the commit, after a push."""
        self.credentials: Callable[[], Awaitable[Mapping[str, str]]] | None = None
        """Variables for a remote that does not let the user's own credentials in."""
        self.behind: dict[str, str] = {}
        """The remote's tip, for each branch that lacks it."""
        self.refused: dict[str, tuple[str, str]] = {}
        """For a branch that could not take the remote's commits: the remote's tip then, and why."""
        self._repo = repo
        self._backoff = settings.backoff
        self._ledger = ledger
        self._bus = bus
        self._gate = gate
        self._faults: dict[str, str] = {}
        self._looked_at: set[str] = set()
        self._keeper: asyncio.Task[None] | None = None
        self._wanted = asyncio.Event()
        self._round = asyncio.Lock()

    def pushed(self, branch: str) -> str | None:
        return record.read(self._ledger, branch).pushed

    def unpushed(self) -> dict[str, str]:
        known = {name: record.read(self._ledger, name) for name in record.branches(self._ledger)}
        return {name: each.to_push for name, each in known.items() if each.to_push and self.enabled}

    def want(self, branch: str | None, commit: str | None) -> None:
        """A commit that stands. It is on record, so the next run pushes it if this one cannot."""
        if self.enabled and branch and commit:
            record.update(self._ledger, branch, to_push=commit)
            self._wanted.set()

    def report(self) -> list[str]:
        lines = []
        for branch, commit in self.unpushed().items():
            why = self._faults.get(branch, "The remote has not answered yet.")
            if branch in self.refused:
                why = self.refused[branch][1]
            lines.append(f"{branch} is not pushed to {self.remote}, up to {commit[:12]}. {why}")
        return lines

    def start(self) -> None:
        if self.enabled and self._keeper is None:
            self._keeper = asyncio.create_task(self._keep())

    async def close(self) -> None:
        if self._keeper:
            self._keeper.cancel()
            await asyncio.wait([self._keeper])

    async def _keep(self) -> None:
        failures = 0
        while True:
            self._wanted.clear()
            await self._push_all()
            failures = failures + 1 if self.unpushed() else 0
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(
                    self._wanted.wait(), delay(failures - 1, self._backoff) if failures else None
                )

    async def finish(self) -> None:
        """One more try, which a remote that hangs cannot hold up for long."""
        if self.unpushed():
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._push_all(), PATIENCE)

    async def look_once(self, branch: str) -> None:
        """Before work on a branch begins. What a slow remote keeps back is taken in at the first push."""
        if self.enabled and branch not in self._looked_at:
            self._looked_at.add(branch)
            await self.look(branch, GLANCE)

    async def look(self, branch: str, seconds: float = PATIENCE) -> None:
        """Fetch, and note in `behind` if the branch lacks something."""
        if not self.enabled:
            return
        tracking = f"refs/remotes/{self.remote}/{branch}"
        options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
        done = await self._ask(
            "fetch", *options, "--", self.remote, f"+refs/heads/{branch}:{tracking}", seconds=seconds
        )
        if done.status:
            return
        theirs = await self._repo.git("rev-parse", tracking)
        lacks = (
            await self._repo.attempt("merge-base", "--is-ancestor", theirs, f"refs/heads/{branch}")
        ).status == 1
        if not lacks:
            self.refused.pop(branch, None)
        elif self.refused.get(branch, ("",))[0] != theirs and self.behind.get(branch) != theirs:
            self.behind[branch] = theirs
            self._gate.nudge()

    async def _ask(self, *args: str, seconds: float = REMOTE_SECONDS) -> Finished:
        """The user's own credentials come first, since with the host's token no hook may run."""
        done = await self._repo.attempt(*args, env=NO_PROMPT, timeout=seconds, keep=4000)
        if done.status and _LOCKED_OUT.search(done.stderr) and self.credentials:
            env = {**NO_PROMPT, **await self.credentials()}
            done = await self._repo.attempt(*args, env=env, timeout=seconds, keep=4000)
        return done

    async def _push_all(self) -> None:
        async with self._round:
            for branch, commit in self.unpushed().items():
                try:
                    await self._push(branch, commit)
                except ForgeError as error:
                    self._fail(branch, str(error))

    async def _holds(self, ref: str, commit: str) -> bool:
        return not (await self._repo.attempt("merge-base", "--is-ancestor", commit, ref)).status

    async def _push(self, branch: str, commit: str) -> None:
        ref, tracking = f"refs/heads/{branch}", f"refs/remotes/{self.remote}/{branch}"
        if not await self._holds(ref, commit):
            # The user has deleted or rewritten the branch since.
            self._settle(branch, commit)
            return
        options = ("--porcelain", "--no-follow-tags", "--recurse-submodules=no")
        done = await self._ask("push", *options, "--", self.remote, f"{commit}:{ref}")
        if not done.status:
            await self._repo.attempt("update-ref", tracking, commit)
        elif b"[rejected]" in done.stdout:
            await self.look(branch, REMOTE_SECONDS)
            if not await self._holds(tracking, commit):
                self._faults[branch] = "Somebody else has pushed to it. The next run takes their commits."
                return
        else:
            said = one_line((done.stderr + done.stdout).decode(errors="replace"), 300)
            self._fail(branch, "The remote did not answer." if done.timed_out else f"git said: {said}")
            return
        self._settle(branch, commit)
        record.update(self._ledger, branch, pushed=commit)
        self._bus.emit(events.Pushed(branch=branch, commit=commit))
        for listener in self.listeners:
            listener(branch, commit)

    def _settle(self, branch: str, commit: str) -> None:
        self._faults.pop(branch, None)
        self.refused.pop(branch, None)
        if record.read(self._ledger, branch).to_push == commit:
            record.update(self._ledger, branch, to_push=None)

    def _fail(self, branch: str, why: str) -> None:
        self._faults[branch] = f"It is tried again, also by the next run. {why}"
        self._bus.caution(f"{branch} cannot be pushed now, and work goes on. {self._faults[branch]}")
