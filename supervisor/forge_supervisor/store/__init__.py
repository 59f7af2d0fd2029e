"""The ledger and the state folder. `store.checkpoints` is imported by name, since it loads YAML."""

from forge_supervisor.store.ledger import BY_HAND, Ledger, Spend, TaskRow
from forge_supervisor.store.state import StateFolder, storing

__all__ = ["BY_HAND", "Ledger", "Spend", "StateFolder", "TaskRow", "storing"]
