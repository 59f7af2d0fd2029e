"""A reader that goes away changes no exit code."""

import os

import pytest

from tests.support import WORK


@pytest.mark.parametrize(
    ("agent", "args", "code"),
    [(WORK, ["run"], 0), ("exit 1", ["run"], 1), (WORK, ["--help"], 0), (WORK, ["retry", "9"], 2)],
)
@pytest.mark.slow
def test_the_exit_code_is_the_true_one(box, agent, args, code):
    box.setup(agent=agent, attempts=1)
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as closed:
        box.forge(*args, stdout=closed, stderr=closed, code=code)


def test_following_the_log_ends_with_its_reader(box):
    box.setup(agent=WORK).forge("run")
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as closed:
        box.forge("logs", "-f", stdout=closed, code=0)
