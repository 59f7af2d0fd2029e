"""A supervisor's cluster, from start to exit: it hosts the workflows, says what it waits for, and tidies up."""

import asyncio
import contextlib
import shlex
import socket
import time
from collections.abc import AsyncIterator
from datetime import timedelta

import temporalio.worker

from forge_supervisor.cluster import parcels
from forge_supervisor.cluster.parcels import ReportParcel
from forge_supervisor.cluster.remote import Remote, RemoteError, address_of, queue_for
from forge_supervisor.cluster.sending import mirror
from forge_supervisor.cluster.sending.post import Post
from forge_supervisor.cluster.sending.remote_worker import RemoteWorker
from forge_supervisor.cluster.server import Server
from forge_supervisor.cluster.shared_settings import shared
from forge_supervisor.cluster.workflow import OrderWorkflow
from forge_supervisor.errors import ForgeError
from forge_supervisor.git import Repo
from forge_supervisor.loop.gate import Hold
from forge_supervisor.loop.run import Run
from forge_supervisor.project import own_environment
from forge_supervisor.racing import race
from forge_supervisor.snapshots import Work
from forge_supervisor.work import Worker
from forge_supervisor.workspace import Workspace
from forge_supervisor.workspace.worktrees import committed_head

LOOK_SECONDS = 0.5
TIDY_SECONDS = 5
UNTAKEN_SECONDS = 2
"""An order that lies longer than this, while no worker has any, is waiting for one."""
CLOSING_SECONDS = 5


class TemporalCluster:
    def __init__(self, run: Run) -> None:
        settings, users = run.settings.cluster, run.project.users
        address = address_of(settings, users.root)
        run.host.redact.learn({"REMOTE": address})
        repo = Repo(
            users.top,
            users.git_dir,
            users.common_dir,
            run.host.reaper,
            own_environment(),
            run.repo.containment,
        )
        server = Server(settings, users.root, f"supervisor@{socket.gethostname()}")
        self._run = run
        self._post = Post(run.ledger, server, Remote(repo, address), queue_for(settings, address))

    def worker(self, workspace: Workspace) -> Worker:
        return RemoteWorker(self._run, self._post, workspace)

    async def last_pushed(self, session: int, work: Work) -> Work:
        sent = self._post.record.awaited().get(session)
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
        chores = [self._show_waits(), self._watch_server(), self._end_unwanted(), self._tidy()]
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
            # It gives up on a server that turns it away, and `_show_waits` says so.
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

    def _obstacle(self) -> tuple[str, str] | None:
        post = self._post
        if post.server.trouble:
            return "temporal", post.server.absence
        if post.remote_trouble and post.trips:
            return "remote", post.remote_trouble
        if post.remote.is_slow:
            return (
                "remote",
                f"git is still waiting for {post.remote.name}. Only a first, large push should take so long.",
            )
        overdue = any(time.monotonic() - trip.since > UNTAKEN_SECONDS for trip in post.trips)
        if not overdue or any(trip.worker for trip in post.trips):
            return None
        out = [
            f"{name} is out: {why.message}" for name, why in post.absent.items() if why.until > time.time()
        ]
        start = f"Start one with: {self._worker_command()}"
        return "workers", " ".join([f"No worker is taking orders from the queue {post.queue}.", *out, start])

    def _worker_command(self) -> str:
        settings, post = self._run.settings.cluster, self._post
        words = [
            "forge-supervisor",
            "worker",
            "--temporal",
            post.server.address,
            "--remote",
            post.remote.name,
        ]
        if settings.namespace != "default":
            words += ["--namespace", settings.namespace]
        if settings.task_queue:
            words += ["--task-queue", settings.task_queue]
        return shlex.join(words)

    async def _show_waits(self) -> None:
        """One that goes on for `notify.long_wait` is said again, as a matter for a person."""
        run = self._run
        while True:
            obstacle = self._obstacle()
            patience_ends = time.monotonic() + run.settings.notify.long_wait
            while obstacle and (now := self._obstacle()) and now[0] == obstacle[0]:
                overdue = time.monotonic() > patience_ends
                with run.gate.holding(Hold(*now, needs_person=overdue)):
                    while self._obstacle() == now and overdue == (time.monotonic() > patience_ends):
                        await asyncio.sleep(LOOK_SECONDS)
            await asyncio.sleep(LOOK_SECONDS)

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
