"""Whatever an agent does with git, and whenever we are killed, each byte of the user's can be found."""

import random

import pytest

from tests import git_habits

KILL = 'kill -9 $(cat "$OUT/project/.git/forge/lock"); sleep 600'
SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 8))]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("worktree", [False, True], ids=["in place", "worktree"])
@pytest.mark.slow
def test_nothing_of_the_users_is_lost(box, seed, worktree):
    dice = random.Random(seed)
    git_habits.dirty_checkout(box, git_habits.agent(seed, [KILL]), worktree={"always": worktree})
    for _ in range(2):
        box.forge("run", crash_at=dice.randint(1, 25), code=None)
    while box.forge("run", code=None).returncode < 0:
        pass
    assert git_habits.lost(box) == []


def test_a_loss_would_be_noticed(box):
    git_habits.dirty_checkout(box, "true")
    assert git_habits.lost(box) == []
    for command in ("reset -q --hard HEAD~", "clean -fdxq", "stash clear", "branch -qD other"):
        box.git(*command.split())
    assert len(git_habits.lost(box)) == 9
