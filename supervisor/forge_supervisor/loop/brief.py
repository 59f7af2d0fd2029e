"""The checks that a task is held to, and the names of `brief` that the loop has always had here."""

from collections.abc import Sequence

from forge_supervisor.brief import Memory, NoRoomError, handoff_budget
from forge_supervisor.config import Settings
from forge_supervisor.plan import Check

__all__ = ["Memory", "NoRoomError", "all_checks", "handoff_budget"]


def all_checks(settings: Settings, from_plan: Sequence[Check]) -> list[Check]:
    return list(dict.fromkeys([*map(Check, settings.verify), *from_plan]))
