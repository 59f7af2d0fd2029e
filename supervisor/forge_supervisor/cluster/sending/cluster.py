"""A supervisor's cluster, from start to exit: it hosts the workflows, and tidies up."""

import asyncio
import contextlib
import socket
from collections.abc import AsyncIterator
from datetime import timedelta

import temporalio.worker

from forge_supervisor.cluster import parcels
from forge_supervisor.cluster.parcels import ReportParcel
from forge_supervisor.cluster.remote import Remote, RemoteError, address_of, queue_for
from forge_supervisor.cluster.sending import mirror, waits
from forge_supervisor.cluster.sending.post import Post
from forge_supervisor.cluster.sending.remote_worker import RemoteWorker
from forge_supervisor.cluster.server import Server
from forge_supervisor.cluster.shared_settings import shared
from forge_supervisor.cluster.workflow import OrderWorkflow
from forge_supervisor.errors import ForgeError
from forge_supervisor.git import Repo
from forge_supervisor.loop.run import Run
from forge_supervisor.project import own_environment
from forge_supervisor.racing import race
from forge_supervisor.snapshots import Work
from forge_supervisor.work import Worker
from forge_supervisor.workspace import Workspace
from forge_supervisor.workspace.worktrees import committed_head

TIDY_SECONDS = 5
CLOSING_SECONDS = 5


class TemporalCluster:
    def __init__(self, run: Run) -> None:
        settings, users = run.settings.cluster, run.project.users
        address = address_of(settings, users.root)
        run.host.redact.learn({"REMOTE": address})
        # Unlike the agent's, this environment keeps a host's token, which git's credential helper may need.
        env, containment = own_environment(), run.repo.containment
        repo = Repo(users.top, users.git_dir, users.common_dir, run.host.reaper, env, containment)
        server = Server(settings, users.root, f"supervisor@{socket.gethostname()}")
        self._run = run
        self._post = Post(run.ledger, server, Remote(repo, address), queue_for(settings, address))

    def worker(self, workspace: Workspace) -> Worker:
        return RemoteWorker(self._run, self._post, workspace)

    async def last_pushed(self, session: int, work: Work) -> Work:
        sent = self._post.record.awaited_for(session)
        commit = await self._post.remote.fetch(self._post.ref_of(sent)) if sent else None
        parcel = await parcels.unpack(self._run.repo, commit, ReportParcel) if commit else None
        return (parcel and await mirror.unpack_work(self._run, session, work, parcel)) or work

    async def verify(self) -> None:
        run, post = self._run, self._post
        shared(run.settings, run.host.redact)
        for name in [name for name, agent in run.settings.agents.items() if agent.env]:
            run.bus.caution(f"`agents.{name}.env` stays on this machine. Set it on each worker.")
        if run.settings.fallback:
            run.bus.caution("`fallback` is not used with workers: one that meets a limit sits it out.")
        await post.share((await committed_head(run.repo)).commit)
        await post.server.verify(post.queue)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        closing = asyncio.Event()
        host = asyncio.create_task(self._host_workflows(closing))
        chores = [
            waits.keep_showing(self._run, self._post),
            self._watch_server(),
            self._end_unwanted(),
            self._tidy(),
        ]
        tasks = [asyncio.create_task(chore) for chore in chores]
        for task in (host, *tasks):
            task.add_done_callback(self._stop_if_failed)
        try:
            yield
        finally:
            closing.set()
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            await asyncio.gather(self._clean_up(), race(asyncio.wait([host]), asyncio.sleep(CLOSING_SECONDS)))
            host.cancel()

    def _stop_if_failed(self, task: asyncio.Task[None]) -> None:
        """Without one of these, the run would wait for ever, and for the wrong reason."""
        if not task.cancelled() and (error := task.exception()):
            self._run.bus.caution(f"Stopping, since work with the cluster cannot go on: {error!r}")
            self._run.stop()

    async def _host_workflows(self, closing: asyncio.Event) -> None:
        post = self._post
        while not closing.is_set():
            ready = await race(post.server.for_polling(post.queue), closing.wait())
            if ready.cancelled():
                return
            host = temporalio.worker.Worker(
                ready.result(),
                task_queue=post.host_queue,
                workflows=[OrderWorkflow],
                sticky_queue_schedule_to_start_timeout=timedelta(seconds=1),
                # Otherwise a workflow fails if a busy machine keeps its thread waiting for two seconds.
                debug_mode=True,
            )
            # It gives up on a server that turns it away, and `waits` says so.
            hosting = asyncio.create_task(host.run())
            await race(asyncio.wait([hosting]), closing.wait())
            if not hosting.done():
                await host.shutdown()
            await asyncio.gather(hosting, return_exceptions=True)
            await race(asyncio.sleep(TIDY_SECONDS), closing.wait())

    async def _watch_server(self) -> None:
        while True:
            with contextlib.suppress(ForgeError):
                await self._post.server.answers(self._post.queue)
            await asyncio.sleep(1 if self._post.server.trouble else TIDY_SECONDS)

    async def _end_unwanted(self) -> None:
        while True:
            with contextlib.suppress(ForgeError):
                await self._post.end_unwanted()
            await race(self._post.called_off.wait(), asyncio.sleep(TIDY_SECONDS))

    async def _tidy(self) -> None:
        while True:
            await asyncio.sleep(TIDY_SECONDS)
            # What cannot be removed now is removed later.
            with contextlib.suppress(ForgeError):
                await self._post.tidy((await committed_head(self._run.repo)).commit)

    async def _clean_up(self) -> None:
        post = self._post
        with contextlib.suppress(ForgeError, TimeoutError):
            await asyncio.wait_for(post.end_unwanted(), CLOSING_SECONDS / 2)
        try:
            await asyncio.wait_for(post.tidy(None), CLOSING_SECONDS)
        except (RemoteError, TimeoutError):
            if post.record.all():
                self._run.bus.caution(f"Our refs are still on {post.remote.name}. The next run removes them.")
