"""Whether a worker takes orders. One that cannot do them goes out for a time, so that others get them."""

import asyncio
import time
from dataclasses import dataclass, field

from forge_supervisor import events
from forge_supervisor.agents.faults import Fault
from forge_supervisor.cluster.messages import Absence
from forge_supervisor.config.model import Backoff
from forge_supervisor.errors import AgentUnusableError, ForgeError
from forge_supervisor.loop.gate import NAP, end_of_wait
from forge_supervisor.text import Redactor, one_line


@dataclass
class Attendance:
    name: str
    backoff: Backoff
    redact: Redactor
    log: events.Emit
    absence: Absence | None = None
    went_out: asyncio.Event = field(default_factory=asyncio.Event)
    leaving: asyncio.Event = field(default_factory=asyncio.Event)
    """Once set, no order is taken, and the worker exits when those in hand are done."""
    _streak: int = 0

    def leave_for(self, cause: Fault | Exception) -> None:
        if self.absence:
            return
        if isinstance(cause, Fault):
            reason, message = str(cause.kind), cause.message
            known_end, needs_person = cause.until, cause.needs_person
        else:
            reason = "agent" if isinstance(cause, AgentUnusableError) else "worker"
            message = str(cause) if isinstance(cause, ForgeError | OSError) else repr(cause)
            known_end, needs_person = None, True
        until = end_of_wait(known_end, self._streak, self.backoff)
        self._streak += 1
        self.absence = Absence(reason, one_line(self.redact(message), 800), until, needs_person)
        self.went_out.set()
        self.log(self.absence.event())

    def all_is_well(self) -> None:
        self._streak = 0

    async def sit_out(self) -> None:
        """By the wall clock, and in naps, since the machine may sleep meanwhile."""
        while self.absence and (left := self.absence.until - time.time()) > 0:
            await asyncio.sleep(min(left, NAP))
        self.absence = None
        self.went_out.clear()
