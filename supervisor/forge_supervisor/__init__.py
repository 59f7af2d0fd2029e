"""Works through a markdown task list with one fresh coding agent a task."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from forge_supervisor.api import Supervisor
    from forge_supervisor.version import __version__

__all__ = ["Supervisor", "__version__"]
_HOMES = {"Supervisor": "api", "__version__": "version"}


def __getattr__(name: str) -> Any:
    """Loaded on first use, so that importing any one module does not load the rest."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
