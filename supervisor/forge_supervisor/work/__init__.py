"""An order in, a report out. It runs sessions and checks, and never ticks or commits."""

from forge_supervisor.work.baseline_copy import baseline_copy
from forge_supervisor.work.failing_tests import failing_tests
from forge_supervisor.work.local import LocalWorker, task_environment
from forge_supervisor.work.orders import Cluster, SessionOrder, Worker, WorkOrder, WorkReport

__all__ = [
    "Cluster",
    "LocalWorker",
    "SessionOrder",
    "WorkOrder",
    "WorkReport",
    "Worker",
    "baseline_copy",
    "failing_tests",
    "task_environment",
]
