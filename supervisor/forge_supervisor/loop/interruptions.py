"""The ways in which work on a task ends without a tick."""


class Interruption(Exception):
    pass


class Blocked(Interruption):
    """The task needs a person. The argument is the reason."""


class Withdrawn(Interruption):
    """The task was ticked or skipped by a person."""


class Vanished(Withdrawn):
    """The task was taken out of the plan, perhaps by its own agent. That is no success."""


class Stopped(Interruption):
    """The supervisor was told to stop."""


class OverBudget(Interruption):
    """A cap is spent. The argument says which."""
