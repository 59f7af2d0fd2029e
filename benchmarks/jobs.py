"""Eight independent tasks of 3 s, with four jobs and with one."""

import time

from benchmarks.common import plan_of, sandbox
from tests.support import WORK


def seconds(jobs):
    with sandbox() as box:
        box.setup(plan_of(8, "[P] "), f"sleep 3; {WORK}", verify=["true"])
        began = time.monotonic()
        box.forge("run", "--jobs", str(jobs))
        return time.monotonic() - began


def measure():
    four, one = seconds(4), seconds(1)
    return [
        (
            "Eight 3 s tasks: four jobs against one",
            f"{four / one:.2f} ({four:.1f} s against {one:.1f} s)",
            "at most 0.33",
        )
    ]
