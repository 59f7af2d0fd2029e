"""One rule: what is the user's is recorded before any foreign code runs, and compared on every way out."""

from forge_supervisor.workspace.safety.record import Finding, Foreign
from forge_supervisor.workspace.safety.safeguard import Safeguard

__all__ = ["Finding", "Foreign", "Safeguard"]
