"""Works through a markdown task list with one fresh coding agent a task."""

from typing import TYPE_CHECKING

from forge_supervisor.version import __version__

if TYPE_CHECKING:
    from forge_supervisor.api import Supervisor

__all__ = ["Supervisor", "__version__"]


def __getattr__(name: str) -> "type[Supervisor]":
    """Loaded on first use, so that importing any one module does not load the rest."""
    if name != "Supervisor":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from forge_supervisor.api import Supervisor

    return Supervisor
