"""How a `run` is asked to log, and what it comes to."""

from dataclasses import dataclass
from typing import Any, Literal

from forge_supervisor.errors import Exit

Logging = Literal["full", "brief", "none"]
"""On standard error. `brief` keeps to the lines that a live view does not show."""


@dataclass(frozen=True)
class Summary:
    exit_code: Exit
    cause: str
    message: str
    done: int
    tokens: int
    cost: float
    flagged: list[dict[str, Any]]
