"""Our own time a task: the processor time of the supervisor and its keepers, less that spent parsing the plan.

Git and the agent are other processes, so they are not in it. Run as a script, this is the measured supervisor.
"""

import contextlib
import json
import subprocess
import sys
import time

import psutil

from benchmarks.common import plan_of, sandbox
from tests.support import DONE, ROOT

TASKS, SPAN = 1000, 100


def supervise():
    from forge_supervisor import cli, events, plan

    marks, parsing, load, emit = [], [0.0], plan.load, events.Bus.emit

    def timed_load(*args, **options):
        began = time.thread_time()
        loaded = load(*args, **options)
        parsing[0] += time.thread_time() - began
        return loaded

    def emit_and_mark(bus, event):
        emit(bus, event)
        if isinstance(event, events.TaskDone) and int(event.task[1:]) in (10, 10 + SPAN, TASKS - SPAN, TASKS):
            keepers = [child.cpu_times() for child in psutil.Process().children()]
            own = time.process_time() + sum(times.user + times.system for times in keepers) - parsing[0]
            marks.append((own, sum(times.children_user + times.children_system for times in keepers)))

    plan.load, events.Bus.emit = timed_load, emit_and_mark
    with contextlib.suppress(SystemExit):
        cli.main()
    print(json.dumps(marks))


def measure():
    with sandbox() as box:
        box.give_vocabulary()
        box.setup(plan_of(TASKS), f"echo $FORGE_TASK_ID > made; {DONE}")
        command = [sys.executable, "-m", "benchmarks.own_time", "-C", str(box.root), "run"]
        done = subprocess.run(command, cwd=ROOT, env=box.env, capture_output=True, check=True)
        a, b, c, d = json.loads(done.stdout.splitlines()[-1])
    early, late = ([(y - x) / SPAN * 1000 for x, y in zip(*pair, strict=True)] for pair in ((a, b), (c, d)))
    return [
        (
            "Our own time a task: from task 10; up to task 1,000",
            f"{early[0]:.0f} ms; {late[0]:.0f} ms (git and the agent: {early[1]:.0f}; {late[1]:.0f})",
            "at most 20 ms, and flat",
        )
    ]


if __name__ == "__main__":
    supervise()
