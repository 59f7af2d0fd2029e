"""All that passes through Temporal. It is small: prompts, code and transcripts go by git."""

from dataclasses import dataclass
from typing import Any

from forge_supervisor import events
from forge_supervisor.text import Redactor, clip, iso

LONGEST_FIELD = 4000
WEIGHED = "weighed"
"""A command whose reason is how many of the session's calls have been weighed against the caps."""
_EVENTS = {kind.name: kind for kind in events.Event.__subclasses__()}


@dataclass(frozen=True)
class Ticket:
    """It points to an order on the git remote. Every release must be able to read it, so as to refuse it."""

    id: str
    ref: str
    remote: str
    """The supervisor's name for it, without credentials."""
    queue: str
    release: str
    urgent: bool
    """Checks go before sessions, since other work waits for them."""


@dataclass(frozen=True)
class News:
    """From the worker. The first, which may hold no event, says that it has taken the order."""

    number: int
    """Counts from 1. One that is sent twice is heard once."""
    worker: str
    events: list[dict[str, Any]]


@dataclass(frozen=True)
class Command:
    """To a running session."""

    id: str
    order: str
    reason: str


@dataclass(frozen=True)
class Absence:
    """Why a worker takes no orders for a time."""

    reason: str
    message: str
    until: float
    needs_person: bool

    def event(self, worker: str | None = None) -> events.WorkerOut:
        return events.WorkerOut(
            worker=worker,
            reason=self.reason,
            message=self.message,
            until=iso(self.until),
            needs_person=self.needs_person,
        )


@dataclass(frozen=True)
class Closing:
    """How an order's workflow ended. Whether there is a report, the remote says."""

    worker: str | None = None
    """None if nobody closed it: its worker fell silent, or it was called off."""
    absence: Absence | None = None
    declined: str | None = None
    """Why the worker cannot do this order, though it can do others."""


def encoded(event: events.Event, redact: Redactor) -> dict[str, Any]:
    fields = redact.scrub(vars(event))
    clipped = {name: clip(value, LONGEST_FIELD) for name, value in fields.items() if isinstance(value, str)}
    return {"name": event.name, "fields": fields | clipped}


def decoded(event: dict[str, Any], worker: str) -> events.Event:
    return _EVENTS[event["name"]](**event["fields"] | {"worker": worker})
