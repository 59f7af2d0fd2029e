"""An order in, a report out. It runs sessions and checks, and never ticks or commits."""

from forge_supervisor.work.local import LocalWorker, task_environment
from forge_supervisor.work.orders import SessionOrder, Worker, WorkOrder, WorkReport

__all__ = ["LocalWorker", "SessionOrder", "WorkOrder", "WorkReport", "Worker", "task_environment"]
