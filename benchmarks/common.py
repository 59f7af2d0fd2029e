"""What the benchmarks share. Each has a `measure()` that returns rows of (figure, measured, goal)."""

import contextlib
import tempfile
from pathlib import Path

from tests.support import Sandbox


@contextlib.contextmanager
def sandbox():
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Sandbox(Path(folder).resolve())) as box:
        yield box


def plan_of(tasks, mark=""):
    return "".join(f"- [ ] T{number:04} {mark}Make part {number}\n" for number in range(1, tasks + 1))


def percentile(values, share):
    return sorted(values)[min(len(values) - 1, int(len(values) * share))]
