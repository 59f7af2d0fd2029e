"""Running agents, checks and hooks under bubblewrap.

A `Containment` belongs to a run, and is None when containment is off. It gives a `Cage` for each work tree.
A caller adds what its launch needs, and passes the result as `cage=` to `Reaper.start` or `Reaper.run`.
"""

from forge_supervisor.contain.advice import advice_on
from forge_supervisor.contain.cage import Cage
from forge_supervisor.contain.containment import Containment
from forge_supervisor.contain.mounts import Access, Mount
from forge_supervisor.contain.probe import containment_for

__all__ = ["Access", "Cage", "Containment", "Mount", "advice_on", "containment_for"]
