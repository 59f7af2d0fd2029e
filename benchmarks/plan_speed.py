"""How long a large plan takes to yield its next task and to be ticked, and whether that grows linearly."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from forge_supervisor import plan

SMALL, LARGE = 10_000, 40_000
ROUNDS = 5


def _plan_text(tasks: int, *, detailed: bool) -> str:
    """Epics of 100 tasks, with the first half of the plan done."""
    lines = ["# Build", "", "## Current State", "- Task: none", "- Total Tokens Used: 0"]
    for number in range(tasks):
        epic, index = divmod(number, 100)
        if index == 0:
            lines += ["", f"## Epic {epic + 1}: Part {epic + 1}", ""]
        mark = "x" if number < tasks // 2 else " "
        lines.append(f"- [{mark}] Task {epic + 1}.1.{index + 1}: Add handler number {number}")
        if detailed:
            lines += [f"  - Target: src/handler_{number}.py", f"  - Verify: `pytest -k handler_{number}`"]
    return "\n".join(lines) + "\n"


def _fastest(action: Callable[[], object]) -> float:
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def _next_task(path: Path) -> plan.Task:
    return next(task for task in plan.load(path, path.parent).tasks if task.state == "open")


def measure() -> list[tuple[str, str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "progress.md"

        def time_to_next(tasks: int, *, detailed: bool) -> float:
            path.write_text(_plan_text(tasks, detailed=detailed))
            return _fastest(lambda: _next_task(path))

        large = time_to_next(LARGE, detailed=False)
        small = time_to_next(SMALL, detailed=False)
        detailed = time_to_next(SMALL, detailed=True)
        loaded, task = plan.load(path, path.parent), _next_task(path)
        ticking = _fastest(lambda: plan.tick(loaded, task, plan.Record(tokens=5_000, sessions=(1,))))
    return [
        (f"Next task of {SMALL:,} one-line tasks", f"{small:.2f} s", "under 1 s"),
        (f"Next task of {SMALL:,} tasks with two fields each", f"{detailed:.2f} s", "under 1 s"),
        (
            f"Time per task at {LARGE:,} over that at {SMALL:,}",
            f"{large / LARGE / (small / SMALL):.2f}",
            "about 1",
        ),
        (f"One tick among {SMALL:,} tasks", f"{ticking:.2f} s", "under 1 s"),
    ]
