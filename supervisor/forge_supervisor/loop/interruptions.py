"""The ways in which work on a task ends without a tick."""


class Interruption(Exception):
    pass


class Blocked(Interruption):
    """The task needs a person. The argument is the reason."""


class Withdrawn(Interruption):
    """The task was ticked, skipped or removed by a person."""


class Stopped(Interruption):
    """The supervisor was told to stop."""


class OverBudget(Interruption):
    """A cap is spent. The argument says which."""
