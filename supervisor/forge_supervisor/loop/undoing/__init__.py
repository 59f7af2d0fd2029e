"""Undoing a task: at once, or as soon as the work that is in its way has ended."""

from forge_supervisor.loop.undoing.turns import ask, between_tasks, is_waiting, recover

__all__ = ["ask", "between_tasks", "is_waiting", "recover"]
