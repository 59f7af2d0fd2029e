"""The web page's server. Only the modules that `serve` loads need the `web` extra."""

from forge_supervisor.web.door import LOOPBACK, Door, open_door, require_extra
from forge_supervisor.web.passing import in_passing

__all__ = ["LOOPBACK", "Door", "in_passing", "open_door", "require_extra"]
