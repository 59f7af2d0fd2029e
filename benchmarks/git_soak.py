"""1,000 SIGKILLs at seeded random moments, while an agent with ordinary git habits works on a dirty checkout."""

import random
import time
from collections import Counter

from benchmarks.common import sandbox
from tests import git_habits
from tests.support import MAIN, eventually, expect, kill_with_children, run_forked

KILLS, MOST_A_CHECKOUT = 1000, 12


def one_checkout(seed, most):
    """Returns counts of what happened, and what was lost."""
    dice, kills = random.Random(seed), 0

    def kill(process):
        # From its first log line, so that kills fall in recovery and work, and not in its start.
        lines = len(box.events())
        eventually(lambda: len(box.events()) > lines or not process.is_alive())
        time.sleep(dice.uniform(0, 0.6))
        if dice.random() < 0.5:
            kill_with_children(process)
        else:
            process.kill()

    with sandbox() as box:
        git_habits.dirty_checkout(box, git_habits.agent(seed), worktree={"always": seed % 4 == 0})
        command = [str(MAIN), "run"]
        while kills < most and expect(run_forked(command, box.root, box.env, 150, kill), None).returncode < 0:
            kills += 1
        expect(run_forked([*command, "--max-tasks", "1"], box.root, box.env, 150), None)
        rescues = [event for event in box.events("flagged") if event["type"] in ("restored", "overwritten")]
        counts = Counter(
            checkouts=1, kills=kills, sessions=len(box.events("session_started")), rescues=len(rescues)
        )
        return counts, git_habits.lost(box)


def measure():
    total, losses = Counter(), []
    while total["kills"] < KILLS:
        seed = total["checkouts"]
        counts, lost = one_checkout(seed, min(MOST_A_CHECKOUT, KILLS - total["kills"]))
        total.update(counts)
        losses += [f"{piece} (seed {seed})" for piece in lost]
    happened = ", ".join(f"{number:,} {name}" for name, number in total.items())
    return [(happened, f"lost: {', '.join(losses) or 'nothing'}", "nothing lost")]
