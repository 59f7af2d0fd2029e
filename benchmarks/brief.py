"""How long a brief takes to build in a large repository."""

import statistics
import time

from benchmarks.common import sandbox
from forge_supervisor import config, plan
from forge_supervisor.agents import registry
from forge_supervisor.brief import Assignment, Briefer
from forge_supervisor.context.prompts import Prompts
from forge_supervisor.text import Redactor
from tests.support import exact_count

GOALS = {10_000: "under 0.3 s", 100_000: "under 2 s"}
FILES_A_FOLDER = 50
ROUNDS = 5
FEATURE = "specs/001-refunds"
TASKS = """# Tasks

## Phase 1: Refunds
- [ ] T001 Round refunds to whole cents in `step_200` of shop/pricing.py and in part_7.py (FR-120)
"""


def _spec(subject, sections):
    text = "The {0} of an order MUST be kept with its price, customer and stock, under rule {1}.\n"
    return "".join(
        f"## {subject} {n}\n- **FR-{n:03}**: {text.format(subject, n) * 3}\n" for n in range(sections)
    )


def _fill(box, files):
    """One feature's specs, 20 documents of architecture, a source file of 2,000 lines, and many small ones."""
    box.write(f"{FEATURE}/tasks.md", TASKS)
    box.write(f"{FEATURE}/spec.md", _spec("refund", 150))
    box.write(f"{FEATURE}/plan.md", _spec("rounding", 50))
    for number in range(20):
        box.write(f"docs/architecture/topic-{number}.md", _spec("delivery", 30))
    functions = (f"def step_{n}(price):\n    price += {n}\n    return price\n\n\n" for n in range(400))
    box.write("shop/pricing.py", "".join(functions))
    for number in range(files):
        box.write(f"src/group_{number // FILES_A_FOLDER}/part_{number}.py", "PART = 1\n")
    box.git("add", "-A")


def _seconds(box):
    settings = config.load(box.root, box.env, {}).settings
    limits = registry.limits_for(settings, registry.profile(settings))
    briefer = Briefer(settings, limits, Prompts(box.root), exact_count(), Redactor())
    loaded = plan.load(box.root / FEATURE / "tasks.md", box.root)
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        brief = briefer.brief(Assignment(loaded, loaded.tasks[0], box.root, box.root / "ctx"))
        times.append(time.perf_counter() - start)
        assert {"cited", "code", "matches"} <= brief.parts.keys()
    return times


def measure():
    for files, goal in GOALS.items():
        with sandbox() as box:
            _fill(box, files)
            times = _seconds(box)
        measured = f"{statistics.median(times):.2f} s (median of {ROUNDS}; the first {times[0]:.2f} s)"
        yield f"Building a brief among {files:,} files", measured, goal
