"""The handoff: fixed sections that each session updates, and that code fills whatever the model said."""

from forge_supervisor.context.handoff.commands import TEST_COMMAND, runs_tests
from forge_supervisor.context.handoff.record import Handoff, Step
from forge_supervisor.context.handoff.sections import essentials, fenced, must_survive, overflows, render

__all__ = [
    "TEST_COMMAND",
    "Handoff",
    "Step",
    "essentials",
    "fenced",
    "must_survive",
    "overflows",
    "render",
    "runs_tests",
]
