"""Runs the real command, and SIGKILLs it just after its Nth durable step: `crash.py N ARGS...`."""

import itertools
import os
import signal
import sys

from forge_supervisor import plan
from forge_supervisor.cli import main
from forge_supervisor.git import Repo
from forge_supervisor.loop.job import Job
from forge_supervisor.store import Ledger
from forge_supervisor.store.checkpoints import Checkpoints

FATAL, steps = int(sys.argv.pop(1)), itertools.count(1)
WRITING = {"commit", "update-ref", "checkout-index", "worktree"}


def step():
    if next(steps) == FATAL:
        os.kill(os.getpid(), signal.SIGKILL)


def then_step(function):
    def wrapper(*args, **options):
        result = function(*args, **options)
        step()
        return result

    return wrapper


async def attempt(self, *args, real=Repo.attempt, **options):
    result = await real(self, *args, **options)
    if args[0] in WRITING or (args[0] in ("update-index", "read-tree") and options.get("index") is None):
        step()
    return result


Repo.attempt = attempt
Job.record = then_step(Job.record)
Ledger.open_session = then_step(Ledger.open_session)
set_fact = Ledger.set_fact
Ledger.set_fact = lambda self, key, value: (then_step(set_fact) if key == "undo" else set_fact)(
    self, key, value
)
Checkpoints.save = then_step(Checkpoints.save)
plan.save = then_step(plan.save)
main()
