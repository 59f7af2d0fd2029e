"""The meter, the zones and the pivot choice. No I/O, no clock."""

from forge_supervisor.guard.meter import START_FACTOR, Meter
from forge_supervisor.guard.zones import Action, Guard, Limits, Zone

__all__ = ["START_FACTOR", "Action", "Guard", "Limits", "Meter", "Zone"]
