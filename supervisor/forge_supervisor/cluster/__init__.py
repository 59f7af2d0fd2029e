"""Sessions and checks on other machines: Temporal hands out the orders, and a git remote carries the files."""

import importlib.util

from forge_supervisor.errors import ConfigError


def require_extra() -> None:
    """Before any other module of this package is imported."""
    if importlib.util.find_spec("temporalio") is None:
        fix = 'In a clone, install it with `pip install ".[cluster]"`.'
        raise ConfigError("Workers need the `cluster` extra.", fix)
