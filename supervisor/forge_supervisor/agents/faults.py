"""Telling the provider's faults from the task's. Only an agent's own error reports come here."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from forge_supervisor.agents.reset_times import reset_time
from forge_supervisor.text import one_line


class Kind(StrEnum):
    LIMIT = "usage_limit"
    OVERLOAD = "overload"
    LOGIN = "login"
    CREDIT = "credit"
    SETUP = "setup"


@dataclass(frozen=True)
class Fault:
    kind: Kind
    message: str
    until: float | None = None
    """When a limit ends, in seconds since the epoch."""

    @property
    def needs_person(self) -> bool:
        return self.kind not in (Kind.LIMIT, Kind.OVERLOAD)


# The first to match wins.
_WORDINGS = (
    (Kind.OVERLOAD, r"not your usage limit"),
    (Kind.SETUP, r"sandbox.{0,40}(unavailable|not available|failed to (start|init))"),
    (Kind.CREDIT, r"credit balance|out of credits?|insufficient[ _](quota|credits?|funds)|payment required"),
    (
        Kind.LIMIT,
        r"usage limit|\b(hour|daily|weekly|monthly|session) limit|hit your .{0,30}limit|limit will reset"
        r"|rate[ _]limit(_error|[ _](reached|exceeded))|too many requests|quota exceeded|resource_exhausted",
    ),
    (
        Kind.LOGIN,
        r"not logged in|run /login|invalid[ _](x-)?api[ _-]key|api key (is )?not valid|authentication_(error|failed)"
        r"|oauth token .{0,20}(expired|revoked)|401 unauthorized|no api key|no authentication information",
    ),
    (
        Kind.OVERLOAD,
        r"overloaded(_error|\W*$)|api error: 5\d\d|unable to connect to api|api error: connection",
    ),
)
_BY_STATUS = {
    401: Kind.LOGIN,
    403: Kind.LOGIN,
    402: Kind.CREDIT,
    404: Kind.SETUP,
    408: Kind.OVERLOAD,
    429: Kind.LIMIT,
}


_TEST_FAILURE = re.compile(r"^\W*(FAIL(ED)?\b|not ok\b|assert |Assertion|E {2,})|\btest_\w|::\w*test")


def complaint(lines: Sequence[str]) -> str:
    """An agent's last lines, less those of a failing test: the project may itself be about limits or logins."""
    return "\n".join(line for line in lines if not _TEST_FAILURE.search(line))


def classify(
    message: str, *, status: int | None = None, hint: Kind | None = None, patterns: Sequence[str] = ()
) -> Fault | None:
    """None if the failure is not the provider's. `hint` is the agent's own word for what went wrong."""
    message = message[-4000:]
    wordings = [*((Kind.LIMIT, pattern) for pattern in patterns), *_WORDINGS]
    worded = next((kind for kind, pattern in wordings if re.search(pattern, message, re.I | re.M)), None)
    kind = _BY_STATUS.get(status or 0, hint)
    if status and status >= 500:
        kind = Kind.OVERLOAD
    # A 429 stands for three things, and only its words tell them apart.
    if kind in (None, Kind.LIMIT):
        kind = worded or kind
    if kind is None:
        return None
    if kind is Kind.LIMIT:
        return Fault(kind, one_line(message, 400), reset_time(message, time.time()))
    return Fault(kind, one_line(message, 400))
