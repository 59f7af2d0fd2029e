"""A range for the night's cost and length, from the tasks that were finished before. Pure decisions."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from forge_supervisor.store.history import Sample

FEW = 5
"""With fewer samples than this, their spread says too little."""
LATEST = 50
DEVIATIONS = 2


class Range(NamedTuple):
    low: float
    high: float

    def times(self, factor: float) -> "Range":
        return Range(self.low * factor, self.high * factor)


@dataclass(frozen=True)
class Limit:
    """A cap on dollars or on seconds: what is left of it, and its name for a sentence."""

    left: float
    name: str


@dataclass(frozen=True)
class Cut:
    """A limit may end the night early."""

    by: str
    fewest: int
    most: int
    """Of the tasks, how many would be done by then."""


@dataclass(frozen=True)
class Forecast:
    samples: int
    other_agent: bool
    """The night's agent has finished no task here, so the samples are of others."""
    cost_estimated: bool
    cost: Range
    seconds: Range
    cuts: list[Cut]


def total_of(count: int, values: Sequence[float]) -> Range:
    """What `count` more values like these may add up to."""
    if len(values) < FEW:
        return Range(min(values) / 2, max(values) * 2).times(count)
    # The tasks vary, and their mean is itself only known from a sample.
    spread = DEVIATIONS * statistics.stdev(values) * math.sqrt(count + count**2 / len(values))
    middle = count * statistics.mean(values)
    return Range(max(middle - spread, count * min(values) / 2), middle + spread)


def forecast(
    history: Sequence[Sample], agent: str, tasks: int, rounds: int, money: Limit | None, time: Limit | None
) -> Forecast | None:
    """None with no history or no task. `rounds` is fewer than `tasks` where tasks run side by side."""
    if not history or not tasks:
        return None
    own = [sample for sample in history if sample.agent == agent]
    samples = (own or history)[-LATEST:]
    cost = total_of(tasks, [sample.cost for sample in samples])
    seconds = total_of(tasks, [sample.seconds for sample in samples]).times(rounds / tasks)
    cuts = [
        Cut(limit.name, *(int(tasks * _share(limit, end)) for end in (total.high, total.low)))
        for limit, total in ((money, cost), (time, seconds))
        if limit and total.high > limit.left
    ]
    return Forecast(
        samples=len(samples),
        other_agent=not own,
        cost_estimated=any(sample.cost_estimated for sample in samples),
        cost=_until(cost, money, time, seconds),
        seconds=_until(seconds, time, money, cost),
        cuts=cuts,
    )


def _share(limit: Limit | None, total: float) -> float:
    """How much of a total fits within a limit."""
    return 1 if limit is None or total <= limit.left else limit.left / total


def _until(total: Range, own: Limit | None, other: Limit | None, other_total: Range) -> Range:
    """The night ends at whichever limit comes first: the one on this total, or the one on the other."""
    low, high = total.low * _share(other, other_total.high), total.high * _share(other, other_total.low)
    return Range(low, high) if own is None else Range(min(low, own.left), min(high, own.left))
