"""The ways in which work on a task ends with neither a tick nor a block."""

from forge_supervisor.errors import UnfinishedError


class Interruption(Exception):
    pass


class Withdrawn(Interruption):
    """The task was ticked or skipped by a person."""


class Vanished(Withdrawn):
    """The task was taken out of the plan, perhaps by its own agent. That is no success."""


class Stopped(Interruption):
    """The supervisor was told to stop."""


class OverBudget(Interruption, UnfinishedError):
    """A cap is spent. The argument says which."""


class Outdated(Exception):
    """A check in the merge queue is of no account, since a task ahead will not land as was expected."""


class StageChanged(Exception):
    """While a step waited, its task went to another stage."""
