"""How a round of work ended."""

from dataclasses import dataclass
from enum import StrEnum

from forge_supervisor.errors import Exit


class Cause(StrEnum):
    DONE = "done"
    MAX_TASKS = "max_tasks"
    BLOCKED = "blocked"
    BREAKER = "breaker"
    BUDGET = "budget"
    STOPPED = "stopped"
    TIME = "time"


@dataclass(frozen=True)
class Result:
    exit_code: Exit
    cause: Cause
    message: str
