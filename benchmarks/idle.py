"""What `serve` costs while it has nothing to do, after a task with the real Claude Code, and how soon it wakes."""

import time
from datetime import datetime

import psutil

from benchmarks.common import sandbox
from forge_supervisor.rehearsal import finish, shell

SECONDS, SETTLE = 30, 1


def play(request):
    yield shell("date >> made")
    yield finish()


def measure():
    with sandbox() as box, box.setup(settle=SETTLE).model(play):
        box.give_vocabulary()
        daemon = psutil.Process(box.start("serve").pid)
        box.wait_for("idle")
        before = sum(daemon.cpu_times()[:2])
        time.sleep(SECONDS)
        share = (sum(daemon.cpu_times()[:2]) - before) / SECONDS
        memory = daemon.memory_info().rss + sum(child.memory_full_info().uss for child in daemon.children())
        saved = box.write("progress.md", "- [ ] Task 2: New\n").stat().st_ctime
        started = datetime.fromisoformat(box.wait_for("session_started", 2)["timestamp"]).timestamp()
    return [
        ("`serve` idle: share of a core", f"{share:.2%}", "under 0.5%"),
        ("`serve` idle: memory, with its keeper", f"{memory / 1e6:.0f} MB", "under 100 MB"),
        ("`serve`: from a settled edit to a session", f"{started - saved - SETTLE:.2f} s", "within 1 s"),
    ]
