"""One line of what `doctor` says."""

from dataclasses import dataclass
from typing import Literal

from forge_supervisor.errors import Exit, ForgeError


@dataclass(frozen=True)
class Finding:
    check: str
    status: Literal["ok", "warning", "fault"]
    message: str
    fix: str = ""
    exit_code: Exit = Exit.OK


def fault(check: str, error: ForgeError) -> Finding:
    return Finding(check, "fault", error.cause, error.fix, error.exit_code)
