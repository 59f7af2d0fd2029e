"""Read task files and edit them in place."""

from forge_supervisor.plan.appending import NewTask, append_task
from forge_supervisor.plan.choices import Choices
from forge_supervisor.plan.discovery import candidates, locate
from forge_supervisor.plan.disk import check_writable, load, parse, read_bytes, save
from forge_supervisor.plan.edit import add_subtasks, reopen, restore_marks, restore_odd_marks, tick
from forge_supervisor.plan.ids import normalise_epic
from forge_supervisor.plan.linting.kinds import kind_of, only_asks_for_a_check
from forge_supervisor.plan.linting.review import Finding, lint
from forge_supervisor.plan.model import Epic, PassedOver, Plan, Record
from forge_supervisor.plan.order import declared_prerequisites, prerequisites
from forge_supervisor.plan.several import Plans
from forge_supervisor.plan.source import MAX_BYTES
from forge_supervisor.plan.task import Check, Task

__all__ = [
    "MAX_BYTES",
    "Check",
    "Choices",
    "Epic",
    "Finding",
    "NewTask",
    "PassedOver",
    "Plan",
    "Plans",
    "Record",
    "Task",
    "add_subtasks",
    "append_task",
    "candidates",
    "check_writable",
    "declared_prerequisites",
    "kind_of",
    "lint",
    "load",
    "locate",
    "normalise_epic",
    "only_asks_for_a_check",
    "parse",
    "prerequisites",
    "read_bytes",
    "reopen",
    "restore_marks",
    "restore_odd_marks",
    "save",
    "tick",
]
