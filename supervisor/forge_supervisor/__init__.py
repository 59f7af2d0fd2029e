"""Works through a markdown task list with one fresh coding agent a task."""

__version__ = "0.1.0"
