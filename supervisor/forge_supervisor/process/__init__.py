"""Start, time and end process trees."""

from forge_supervisor.process.child import Child
from forge_supervisor.process.output import Excerpt, drain, lines, overhearing
from forge_supervisor.process.reaper import PULSE, Finished, Reaper
from forge_supervisor.process.stopwatch import TICK, Stopwatch
from forge_supervisor.process.strays import is_in_use
from forge_supervisor.process.tail import Tail

__all__ = [
    "PULSE",
    "TICK",
    "Child",
    "Excerpt",
    "Finished",
    "Reaper",
    "Stopwatch",
    "Tail",
    "drain",
    "is_in_use",
    "lines",
    "overhearing",
]
