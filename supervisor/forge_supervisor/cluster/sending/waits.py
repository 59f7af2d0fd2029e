"""Saying what a run with workers is waiting for: the server, the remote or a worker."""

import asyncio
import shlex
import time
from dataclasses import replace

from forge_supervisor.cluster.sending.post import Post
from forge_supervisor.config.model import ClusterSettings
from forge_supervisor.loop.gate import Hold
from forge_supervisor.loop.run import Run

LOOK_SECONDS = 0.5
UNTAKEN_SECONDS = 2
"""An order that lies longer than this, while no worker has any, is waiting for one."""


async def keep_showing(run: Run, post: Post) -> None:
    """A wait that goes on for `notify.long_wait` is said again, as a matter for a person."""
    last_free = time.monotonic()

    def current() -> Hold | None:
        hold = _obstacle(post, run.settings.cluster)
        return hold and replace(
            hold, needs_person=time.monotonic() - last_free > run.settings.notify.long_wait
        )

    while True:
        if hold := current():
            with run.gate.holding(hold):
                while current() == hold:
                    await asyncio.sleep(LOOK_SECONDS)
        else:
            last_free = time.monotonic()
            await asyncio.sleep(LOOK_SECONDS)


def _obstacle(post: Post, settings: ClusterSettings) -> Hold | None:
    if post.server.trouble:
        return Hold("temporal", post.server.absence)
    if post.remote_trouble and post.trips:
        return Hold("remote", post.remote_trouble)
    if post.remote.is_slow:
        return Hold(
            "remote", f"git is still waiting for {post.remote.name}. A first, large push can be slow."
        )
    overdue = any(time.monotonic() - trip.since > UNTAKEN_SECONDS for trip in post.trips)
    if not overdue or any(trip.worker for trip in post.trips):
        return None
    sentences = [f"No worker is taking orders from the queue {post.queue}."]
    sentences += [
        f"{name} is out: {why.message}" for name, why in post.absent.items() if why.until > time.time()
    ]
    sentences.append(f"Start one with: forge-supervisor worker {_options(post, settings)}")
    return Hold("workers", " ".join(sentences))


def _options(post: Post, settings: ClusterSettings) -> str:
    words = ["--temporal", post.server.address, "--remote", post.remote.name]
    if settings.namespace != "default":
        words += ["--namespace", settings.namespace]
    if settings.task_queue:
        words += ["--task-queue", settings.task_queue]
    if settings.tls:
        words.append("--tls")
    return shlex.join(words)
