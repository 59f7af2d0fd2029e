"""Every command and query, with or without a running supervisor."""

from forge_supervisor.api.supervisor import Supervisor

__all__ = ["Supervisor"]
