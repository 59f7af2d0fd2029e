"""Recording what is the user's, and putting it back."""

import asyncio
import contextlib
import shutil
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from pathlib import Path

from forge_supervisor import events, git
from forge_supervisor.git import Repo
from forge_supervisor.git.bulk import bulk_among
from forge_supervisor.git.survey import Survey, survey
from forge_supervisor.snapshots import Work
from forge_supervisor.store import StateFolder, storing
from forge_supervisor.workspace.base import Workspace
from forge_supervisor.workspace.checkout import Checkout
from forge_supervisor.workspace.safety import git_setup, ignored, nested, planted, refs, uncommitted
from forge_supervisor.workspace.safety import record as records
from forge_supervisor.workspace.safety.record import Aftermath, Finding, Foreign, GitSetup, Record


class Safeguard:
    def __init__(self, state: StateFolder, emit: events.Emit) -> None:
        self._state = state
        self._emit = emit
        self._began = time.time()
        self._running: list[Record] = []
        self._setup_lock = asyncio.Lock()

    def _folder(self, workspace: Workspace) -> Path:
        """Only one piece of foreign code runs in a workspace at a time."""
        return self._state.path / "yours" / workspace.repo.git_dir.name.lstrip(".")

    @contextlib.asynccontextmanager
    async def around(self, workspace: Workspace, work: Work, foreign: Foreign) -> AsyncIterator[list[str]]:
        """Yields a list that afterwards holds the reasons, if any, why the task cannot go on."""
        obstacles: list[str] = []
        if foreign.kind == "hook" and not self._running and not await git_setup.has_hooks(workspace.repo):
            yield obstacles
            return
        record = await self._record(workspace, work, foreign)
        try:
            yield obstacles
        finally:
            try:
                obstacles += await self._compare(workspace, record)
            finally:
                self._running.remove(record)

    def left_by_a_crash(self) -> list[Record]:
        return [
            record for path in self._state.path.glob("yours/*/record.json") if (record := records.load(path))
        ]

    async def after_crash(self, checkout: Checkout, find_worktree: Callable[[str], Workspace | None]) -> None:
        for record in self.left_by_a_crash():
            workspace = find_worktree(record.worktree) if record.worktree else checkout
            if workspace and records.load(self._folder(workspace) / "record.json") == record:
                await self._compare(workspace, record, crashed=True)

    async def _record(self, workspace: Workspace, work: Work, foreign: Foreign) -> Record:
        repo, folder, began = workspace.repo, self._folder(workspace), time.time()
        found, (branches, stashes), setup = await asyncio.gather(
            survey(repo), refs.read(workspace), self._users_setup(workspace)
        )
        bulk, copies = await bulk_among(repo, found.untracked), []
        with storing("a record of your files", folder):
            await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
            folder.mkdir(mode=0o700, parents=True)
            if not workspace.isolated:
                await uncommitted.hold(workspace, work.baseline, f"yours/{folder.name}")
                copies = await asyncio.to_thread(
                    ignored.copy, repo.top, [*found.ignored, *bulk], folder / "files", self._began
                )
            record = Record(
                foreign=foreign,
                plan=workspace.plan.key,
                began=began,
                worktree=workspace.place.worktree,
                baseline=work.baseline,
                tree=work.tree,
                setup=setup,
                branches=branches,
                stashes=stashes,
                nested=await nested.states(repo, found),
                bulk=bulk,
                copies=copies,
                guarded=await asyncio.to_thread(planted.read, workspace),
            )
            records.save(record, folder / "record.json")
        self._running.append(record)
        return record

    async def _users_setup(self, workspace: Workspace) -> GitSetup:
        """Worktrees share it, so another job's agent may have changed it. That must not reach our commit."""
        if not self._running:
            return await git_setup.read(workspace.repo)
        earlier = self._running[0]
        self._report(earlier, await self._put_back_setup(workspace, Aftermath(earlier, self._state.path)))
        return earlier.setup

    async def _put_back_setup(self, workspace: Workspace, after: Aftermath) -> list[Finding]:
        async with self._setup_lock:
            return await git_setup.put_back(workspace.repo, after)

    async def _compare(self, workspace: Workspace, record: Record, *, crashed: bool = False) -> list[str]:
        repo, folder = workspace.repo, self._folder(workspace)
        kept = self._state.kept(record.foreign.session)
        after, pulse = Aftermath(record, kept, crashed), record.foreign.pulse
        if crashed and pulse and Path(pulse).exists():
            after = replace(after, ended=Path(pulse).stat().st_mtime)
        await workspace.clear_stale_locks(Work(record.baseline, record.tree), record.began)
        # These go first, since they can change what every other git command sees.
        self._report(record, await planted.set_aside(workspace, after))
        self._report(record, await self._put_back_setup(workspace, after))
        found, now = await asyncio.gather(survey(repo), refs.read(workspace))
        findings = self._report(record, await refs.put_back(workspace, after, *now))
        if isinstance(workspace, Checkout):
            findings += self._report(record, await uncommitted.put_back(workspace, after))
            findings += self._report(
                record, await asyncio.to_thread(ignored.put_back, repo.top, folder / "files", after)
            )
        if record.foreign.kind == "agent":
            await _add_committed(repo, record, found)
            findings += self._report(record, await nested.settle(workspace, after, found))
            findings += self._report(record, await ignored.note_unseen_work(workspace, after, found))
        (folder / "record.json").unlink(missing_ok=True)
        await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
        return [finding.message for finding in findings if finding.blocks]

    def _report(self, record: Record, findings: list[Finding]) -> list[Finding]:
        for finding in findings:
            self._emit(finding.event(record.plan, record.foreign.task, record.foreign.session))
        return findings


async def _add_committed(repo: Repo, record: Record, found: Survey) -> None:
    """What an agent has committed shows in no status, and is its work all the same."""
    head = await repo.head()
    if head.commit in (None, record.baseline.commit):
        return
    for change in await git.diff(repo, await repo.tree_of(record.baseline.commit), "HEAD"):
        is_repository = (change.new or "").startswith(nested.GITLINK)
        if is_repository and change.path not in found.nested:
            found.nested.append(change.path)
        elif change.old is None:
            found.changed.append(change.path)
