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


class Setbacks:
    """How the parts of a run have ended so far, where it works through plans or branches in turn."""

    def __init__(self) -> None:
        self._messages: list[str] = []

    def add(self, part: Result, *, keep_going: bool) -> Result | None:
        """Returns the run's result, if this part ends it."""
        if part.cause is Cause.DONE:
            return None
        self._messages.append(part.message)
        if part.cause is Cause.BLOCKED and keep_going:
            return None
        exit_code = Exit.TASKS_LEFT if len(self._messages) > 1 else part.exit_code
        return Result(exit_code, part.cause, "\n".join(self._messages))

    def at_the_end(self) -> Result | None:
        """None if every part was done."""
        if not self._messages:
            return None
        return Result(Exit.TASKS_LEFT, Cause.BLOCKED, "\n".join(self._messages))
