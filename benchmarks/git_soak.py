"""1,000 SIGKILLs at seeded random moments, while an agent with ordinary git habits works on a dirty checkout."""

import random
import time

from benchmarks.common import sandbox
from tests import git_habits
from tests.support import MAIN, expect, kill_with_children, run_forked

KILLS, MOST_A_CHECKOUT = 1000, 12


def one_checkout(seed, most):
    """Returns how many kills met a running supervisor, and what was lost."""
    dice, kills = random.Random(seed), 0

    def kill(process):
        time.sleep(dice.uniform(0.05, 0.6))
        if dice.random() < 0.5:
            kill_with_children(process)
        else:
            process.kill()

    with sandbox() as box:
        git_habits.dirty_checkout(box, git_habits.agent(seed), worktree={"always": seed % 4 == 0})
        # Forked, so that the kills fall in recovery and work, and not in Python's start.
        command = [str(MAIN), "run"]
        while kills < most and expect(run_forked(command, box.root, box.env, 150, kill), None).returncode < 0:
            kills += 1
        expect(run_forked([*command, "--max-tasks", "1"], box.root, box.env, 150), None)
        return kills, git_habits.lost(box)


def measure():
    kills, checkouts, losses = 0, 0, []
    while kills < KILLS:
        made, lost = one_checkout(checkouts, min(MOST_A_CHECKOUT, KILLS - kills))
        losses += [f"{piece} (seed {checkouts})" for piece in lost]
        kills, checkouts = kills + made, checkouts + 1
    found = ", ".join(losses) or "nothing"
    return [(f"{KILLS:,} kills in {checkouts} dirty checkouts", f"lost: {found}", "nothing lost")]
