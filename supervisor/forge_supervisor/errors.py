"""Faults that a person can mend. Each names its cause, its fix and its exit code."""

from enum import IntEnum


class Exit(IntEnum):
    OK = 0
    TASKS_LEFT = 1
    BAD_INPUT = 2
    AGENT_UNUSABLE = 3
    LOCKED = 4
    INTERRUPTED = 130
    TERMINATED = 143


class Blocked(Exception):
    """The task needs a person. The argument is the reason."""


class ForgeError(Exception):
    """Printed as one message, never as a traceback."""

    exit_code = Exit.BAD_INPUT

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(f"{cause} {fix}".strip())
        self.cause = cause
        self.fix = fix


class PlanError(ForgeError):
    """The plan is missing, unreadable, broken, or cannot be written."""


class NoTasksError(PlanError):
    """The file is sound, and is no plan. Among the files of a folder or a glob, it is passed over."""


class NoMatchError(PlanError):
    """A folder or a glob holds no plan, for now."""


class ConfigError(ForgeError):
    """A flag, a variable or the config file holds something unusable."""


class ContainmentError(ConfigError):
    """Containment is on and cannot be had, so nothing was run."""


class GitError(ForgeError):
    """The repository is not in a state that we can work in."""


class StorageError(ForgeError):
    """Our own state cannot be read or written."""


class DependantsError(ForgeError):
    """Later tasks build on one that was to be undone. Each has an `id`, a `title` and a `why`."""

    def __init__(self, cause: str, dependants: list[dict[str, str]]) -> None:
        super().__init__(cause)
        self.dependants = dependants


class AgentUnusableError(ForgeError):
    exit_code = Exit.AGENT_UNUSABLE


class LockedError(ForgeError):
    exit_code = Exit.LOCKED


class UnfinishedError(ForgeError):
    exit_code = Exit.TASKS_LEFT
