"""What `forked` imports before it forks."""

import importlib
import pkgutil

import forge_supervisor
from forge_supervisor.config import Settings

for module in pkgutil.walk_packages(forge_supervisor.__path__, "forge_supervisor."):
    if not module.name.endswith(("__main__", "relay", "terminal")):
        importlib.import_module(module.name)
Settings()
