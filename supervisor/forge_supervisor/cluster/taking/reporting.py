"""Pushing what an order has come to: checkpoints while its agent works, and then the report."""

import asyncio
import contextlib
import time
from dataclasses import replace

from forge_supervisor import events, git
from forge_supervisor.cluster import parcels
from forge_supervisor.cluster.parcels import ReportParcel
from forge_supervisor.cluster.remote import RejectedError, Remote, RemoteError, patiently
from forge_supervisor.errors import ForgeError
from forge_supervisor.git.trees import wrap
from forge_supervisor.snapshots import Work
from forge_supervisor.text import some
from forge_supervisor.work import LocalWorker, WorkOrder, WorkReport
from forge_supervisor.workspace.safety import Finding

SAVE_SECONDS = 1.5
REST_FACTOR = 10
"""In a large repository, checkpoints take no more than a tenth of the time."""


class Reporter:
    def __init__(self, remote: Remote, ref: str, commit: str, worker: LocalWorker, order: WorkOrder) -> None:
        """`commit` is the order's."""
        self._remote = remote
        self._ref = ref
        self._order_commit = commit
        self._there: str | None = commit
        """What the ref holds. None after a push whose result is not known."""
        self._worker = worker
        self._order = order

    async def prove_push(self) -> None:
        """A worker that may only fetch should go out before it has paid for a session."""
        order = self._order_commit
        await self._push(await wrap(self._remote.repo, order, f"{order}^", "Taken"))

    async def keep_saving(self) -> None:
        """It never returns. Only a session's files are worth a checkpoint."""
        if self._order.for_agent is None or (work := self._order.work) is None:
            await asyncio.Event().wait()
            return
        transcript = self._worker.state.transcript(self._order.session)
        saved, took = (work.tree, 0), 0.0
        while True:
            await asyncio.sleep(max(SAVE_SECONDS, REST_FACTOR * took))
            began = time.monotonic()
            # A checkpoint that fails is made good by the next.
            with contextlib.suppress(ForgeError, OSError):
                now = await self._worker.workspace.look(work)
                if (state := (now.tree, transcript.stat().st_size)) != saved:
                    # What the remote has refused once is not offered again.
                    with contextlib.suppress(RejectedError):
                        await self._push(await self._pack(now, None))
                    saved = state
            took = min(time.monotonic() - began, 6)

    async def deliver(self, work: Work, report: WorkReport, emit: events.Emit) -> None:
        """It waits for a remote that is away, since the work has been paid for."""
        if self._order.for_agent and (paths := await self._secrets(work)):
            message = f"Secrets files stay on the worker, and are dropped: {some(paths)}. See `commit.allow`."
            emit(Finding("left_out", message).event("", self._order.task, self._order.session))
        report = self._redacted(report)
        commit = await self._pack(work, report)
        try:
            await self._push_patiently(commit, emit)
        except RejectedError as error:
            repo, name = self._remote.repo, f"rescued/{work.tree[:12]}"
            ref = await git.keep(repo, name, work.tree, work.baseline.tree, work.baseline.commit)
            obstacle = f"The remote refused its work, which is {ref} in {repo.top} on its worker. {error}"
            bare = ReportParcel(replace(report, obstacle=obstacle, work=None), None, {}, "")
            await self._push_patiently(await parcels.pack(repo, bare, [], f"{self._order_commit}^"), emit)

    async def _push_patiently(self, commit: str, emit: events.Emit) -> None:
        said = False

        def say_once(error: RemoteError) -> None:
            nonlocal said
            if not said:
                said = True
                emit(events.Caution(task=self._order.task, message=f"The report waits. {error}"))

        await patiently(lambda: self._push(commit), say_once)

    def _redacted(self, report: WorkReport) -> WorkReport:
        """The supervisor does not know this machine's secrets, so it could not take them out."""
        redact, outcome = self._worker.host.redact, report.outcome
        if outcome:
            outcome = replace(
                outcome,
                detail=redact(outcome.detail),
                last_message=redact(outcome.last_message),
                fault=outcome.fault and replace(outcome.fault, message=redact(outcome.fault.message)),
                denials=tuple(replace(denial, target=redact(denial.target)) for denial in outcome.denials),
            )
        return replace(report, outcome=outcome, obstacle=redact(report.obstacle))

    async def _secrets(self, work: Work) -> list[str]:
        return await self._worker.workspace.secrets(replace(work, incidental={}))

    async def _pack(self, work: Work, report: WorkReport | None) -> str:
        """Only the task's own changes go. The worktree also holds files of this machine's, such as `.env`."""
        repo, state, secrets = self._worker.workspace.repo, self._worker.state, await self._secrets(work)
        changes = [c for c in await git.diff(repo, work.baseline.tree, work.tree) if c.path not in secrets]
        tree = await git.overlay(repo, work.baseline.commit or "", {c.path: c.new for c in changes})
        own = state.session(self._order.session).glob("*") if self._order.for_agent else ()
        files = await asyncio.to_thread(parcels.read_session_files, state.sessions, own)
        parcel = ReportParcel(report, changes, files, str(state.sessions))
        return await parcels.pack(repo, parcel, [tree] if changes else [], f"{self._order_commit}^")

    async def _push(self, commit: str) -> None:
        """Nothing is pushed once the supervisor has removed the ref."""
        old = self._there or (await self._remote.tips(self._ref)).get(self._ref)
        self._there = None
        if old:
            await self._remote.replace(self._ref, old, commit)
            self._there = commit
