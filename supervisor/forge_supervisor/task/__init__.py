"""A task's life: a frozen state, the facts that change it, and one table of transitions. No I/O, no clock."""

from forge_supervisor.task.chain import (
    Chain,
    CheckedTree,
    CommitIntent,
    OldFailure,
    Place,
    Rules,
    Stage,
    digest,
)
from forge_supervisor.task.table import IllegalFactError, advance

__all__ = [
    "Chain",
    "CheckedTree",
    "CommitIntent",
    "IllegalFactError",
    "OldFailure",
    "Place",
    "Rules",
    "Stage",
    "advance",
    "digest",
]
