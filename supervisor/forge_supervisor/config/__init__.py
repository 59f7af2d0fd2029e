"""Settings: flags, then FORGE_* variables, then .forge/config.yaml, then defaults."""

from forge_supervisor.config.loading import CONFIG_FILE, Loaded, load
from forge_supervisor.config.model import AgentSettings, Constraint, SessionSettings, Settings, Timeouts

__all__ = [
    "CONFIG_FILE",
    "AgentSettings",
    "Constraint",
    "Loaded",
    "SessionSettings",
    "Settings",
    "Timeouts",
    "load",
]
