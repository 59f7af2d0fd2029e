"""How a session ends. The first cause stands."""

from collections.abc import Callable
from dataclasses import replace

from forge_supervisor.agents.faults import Fault, complaint, last_lines
from forge_supervisor.agents.spec import Ending, Outcome
from forge_supervisor.context.markers import promise_in
from forge_supervisor.text import Redactor, clip, one_line, printable


class Closing:
    def __init__(self, redact: Redactor) -> None:
        self.cause: tuple[Ending, str] | None = None
        self.last_message: str | None = None
        self.wrap_up = ""
        """Why it was asked to end soon, if it was."""
        self.spent_limit: Fault | None = None
        """Set once calls are charged for, if the user does not want that."""
        self.ended_by_us = False
        self._fault: Fault | None = None
        self._redact = redact

    @property
    def decided(self) -> bool:
        """No further model call is wanted."""
        return self.cause is not None or self.last_message is not None

    def fail(self, message: str, fault: Fault | None) -> None:
        if self.cause is None:
            self._fault = fault and replace(fault, message=self._redact(fault.message))
            self.cause = Ending.PROVIDER if fault else Ending.FAILED, message

    def outcome(self, status: int, chatter: str, fault_in: Callable[[str], Fault | None]) -> Outcome:
        last = self._redact(printable(clip(self.last_message or "", 20_000)))
        if self.cause is None and (self.last_message is None or (status and not self.ended_by_us)):
            # Only the last lines are the agent's own complaint. Those above may quote anything.
            said = self._redact("\n".join(last.strip().splitlines()[-1:] + last_lines(chatter, 4)))
            how = f"with status {status}" if status else "without finishing its turn"
            self.fail(f"The agent exited {how}. {said[-500:]}", fault_in(complaint(said.splitlines())))
        ending, detail = self.cause or (Ending.FINISHED, "")
        promise = None
        if ending is Ending.FINISHED:
            promise = promise_in(last)
        if self.wrap_up and not promise and ending in (Ending.FINISHED, Ending.HALTED):
            ending, detail = Ending.INTERRUPTED, self.wrap_up
        return Outcome(
            ending=ending,
            detail=one_line(self._redact(detail), 800),
            promise=promise,
            last_message=last,
            fault=self._fault or self.spent_limit,
        )
