"""Which pivot suits a session. The warning and critical lines apply on top of this."""

import math
from collections.abc import Set
from enum import StrEnum


class Strategy(StrEnum):
    CONTINUE = "continue"
    COMPRESS = "compress"
    EXPORT = "export"
    SPAWN = "spawn"
    CHUNK = "chunk"


LOST = frozenset({"circling", "rereading"})
DISTRACTED = frozenset({"circling", "wandering"})
ANY = None

# From and to what share of the ceiling, one of which signs, what kind of task. The first row to match wins.
MATRIX = (
    (0.95, math.inf, ANY, ANY, Strategy.SPAWN),
    (0.85, 0.95, ANY, ANY, Strategy.EXPORT),
    (0.70, 0.85, DISTRACTED, ANY, Strategy.COMPRESS),
    (0.70, 0.85, ANY, "research", Strategy.CHUNK),
    (0.50, 0.70, LOST, "complex", Strategy.CHUNK),
)


def choose(share: float, signs: Set[str], kind: str) -> Strategy:
    for low, high, wanted, for_kind, strategy in MATRIX:
        if low <= share < high and (wanted is ANY or wanted & signs) and for_kind in (ANY, kind):
            return strategy
    return Strategy.CONTINUE
