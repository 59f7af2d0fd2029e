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
    UNKNOWN = "unknown_fault"
    """Nothing says that waiting will end it, so it is tried only a few times."""


@dataclass(frozen=True)
class Fault:
    kind: Kind
    message: str
    until: float | None = None
    """When a limit ends, in seconds since the epoch."""

    @property
    def needs_person(self) -> bool:
        return self.kind in (Kind.LOGIN, Kind.CREDIT, Kind.SETUP)


# The first to match wins.
_WORDINGS = (
    (Kind.OVERLOAD, r"not your usage limit"),
    (Kind.SETUP, r"sandbox.{0,40}(unavailable|not available|failed to (start|init))"),
    (
        Kind.CREDIT,
        r"credit balance|out of credits?|insufficient[ _](quota|credits?|funds)|payment required"
        r"|quota exceeded\. check your plan",
    ),
    (
        Kind.LIMIT,
        r"usage limit|\b(hour|daily|weekly|monthly|session) limit|hit your .{0,30}limit|limit will reset"
        r"|rate[ _]limit(_error|[ _](reached|exceeded))|too many requests|quota exceeded|resource_exhausted",
    ),
    (
        Kind.LOGIN,
        r"not logged in|run /login|invalid[ _](x-)?api[ _-]key|api key (is )?not valid|authentication_(error|failed)"
        r"|oauth token .{0,20}(expired|revoked)|401 unauthorized|no api key|no authentication information"
        r"|(no longer supported|not eligible) for\s+gemini code assist",
    ),
    (
        Kind.OVERLOAD,
        r"overloaded(_error|\W*$)|api error: 5\d\d|unable to connect to api|api error: connection",
    ),
)
_UNREACHABLE = re.compile(
    r"fetch failed|ECONN(REFUSED|RESET)|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|timed out|idle timeout|socket|network error"
    r"|connection (error|refused|reset|closed|lost)|error sending request|error decoding response|stream closed"
    r"|^terminated$",
    re.I,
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


_STACK_TRACE = re.compile(r"^\s+at .*:\d+.*\{\n(?:\s.*\n)*?\}$|^\s+at .*$", re.M)
"""Node's, with the fields of the error that it prints after one."""


def last_lines(output: str, most: int) -> list[str]:
    """What an agent printed last, less the stack traces that would push its words out of sight."""
    return [line for line in _STACK_TRACE.sub("", output).splitlines() if line.strip()][-most:]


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
    elif status and status >= 400 and status not in _BY_STATUS and hint is Kind.OVERLOAD:
        # The provider is up, and has refused this very request, however the agent files that.
        kind = None
    # A 429 stands for three things, and only its words tell them apart.
    if kind in (None, Kind.LIMIT):
        kind = worded or kind
    if kind is None:
        return None
    if kind is Kind.LIMIT:
        return Fault(kind, one_line(message, 400), reset_time(message, time.time()))
    return Fault(kind, one_line(message, 400))


def unrecognised(message: str, status: int | None) -> Fault:
    """For an error of a model call that `classify` does not know.

    The network's wordings count only here, since a program's last lines may use them of anything.
    """
    if not status and _UNREACHABLE.search(message):
        return Fault(Kind.OVERLOAD, one_line(message, 400))
    return Fault(Kind.UNKNOWN, one_line(message, 400))
