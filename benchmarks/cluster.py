"""48 independent tasks on 1, 2 and 4 workers of 2 jobs, and what one landing costs the supervisor."""

import contextlib
import itertools
import statistics
import time
from datetime import datetime

import psutil

from benchmarks.common import sandbox
from tests.cluster.rig import Temporal, independent, rigged
from tests.support import WORK, eventually

TASKS, SLOTS = 48, 2
AGENT, CHECK = f"sleep 5; {WORK}", "sleep 2"


@contextlib.contextmanager
def cluster(workers, agent=AGENT, check=CHECK):
    with sandbox() as box, contextlib.ExitStack() as stack:
        server = Temporal(box.outside / "temporal")
        stack.callback(server.kill)
        rig = stack.enter_context(rigged(box, server.start()))
        box.setup(independent(TASKS), agent, verify=[check], attempts=1)
        for worker in [rig.worker(f"w{number}", "--jobs", str(SLOTS)) for number in range(workers)]:
            worker.ready()
        yield box, rig


def seconds(workers):
    """With twice as many jobs as slots, since a task that waits to land holds a job and no slot.

    Also returns the CPU time of the supervisor's own process for a task.
    """
    with cluster(workers) as (box, rig), (box.outside / "log").open("w") as log:
        began = time.monotonic()
        process = rig.start("--jobs", str(2 * SLOTS * workers), stderr=log)
        watched = psutil.Process(process.pid)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                cpu = sum(watched.cpu_times()[:2])
            time.sleep(0.1)
        took = time.monotonic() - began
        box.finish(process)
        assert len(box.events("task_done")) == TASKS
        return took, cpu / TASKS, len(box.events("check_passed"))


def landing():
    """The time between two landings, while all the others stand checked in the queue behind them."""
    with cluster(4, WORK, "true") as (box, rig), (box.outside / "log").open("w") as log:
        # The first commit waits, and takes its hook away so that the rest are timed without one.
        box.hook("pre-commit", 'rm "$0"; until [ -e "$OUT/go" ]; do sleep 0.1; done')
        process = rig.start("--jobs", str(TASKS), stderr=log)
        eventually(lambda: len(box.events("check_passed")) == 2 * TASKS - 1, 600)
        (box.outside / "go").touch()
        box.finish(process)
        moments = [
            datetime.fromisoformat(event["timestamp"]).timestamp() for event in box.events("task_done")
        ]
        return statistics.median(later - earlier for earlier, later in itertools.pairwise(moments))


def measure():
    runs = {workers: seconds(workers) for workers in (4, 2, 1)}
    alone = runs[1][0]
    for workers, (took, cpu, checks) in sorted(runs.items()):
        said = f"{took:.1f} s, {alone / took / workers:.2f} of linear; {checks} checks; supervisor's CPU {cpu:.2f} s a task"
        yield f"{TASKS} tasks on {workers} of {SLOTS} jobs", said, "at least 0.8 of linear"
    yield "One landing", f"{landing():.2f} s", ""
