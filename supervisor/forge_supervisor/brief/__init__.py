"""What a session is told: gather candidates, rank them, pack them into a budget. Start at `Briefer.brief`.

Only `files` touches the disk or git. `gather`, `specs` and `locate` read through it, and the rest is pure.
"""

from forge_supervisor.brief.model import Assignment, Brief, Exchange, Finished, Memory
from forge_supervisor.brief.prompt import Briefer, NoRoomError, handoff_budget

__all__ = [
    "Assignment",
    "Brief",
    "Briefer",
    "Exchange",
    "Finished",
    "Memory",
    "NoRoomError",
    "handoff_budget",
]
