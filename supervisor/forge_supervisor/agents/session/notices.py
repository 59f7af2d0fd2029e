"""What we say to the model between its calls. Each notice is metered as it is made."""

from collections.abc import Callable, Sequence

from forge_supervisor.agents.session.edits import Edits
from forge_supervisor.agents.spec import SessionSpec
from forge_supervisor.context.transcript import Message
from forge_supervisor.guard import Action, Guard


class Notices:
    def __init__(self, spec: SessionSpec, guard: Guard, edits: Edits, measure: Callable[[str], int]) -> None:
        self._spec = spec
        self._guard = guard
        self._edits = edits
        self._measure = measure
        self._extras = 0
        self._warned = False
        self._gauged = 0
        """The number of the last call whose results had the gauge."""

    def meter(self, text: str) -> None:
        if text:
            self._extras += 1
            self._guard.meter.add(f"+{self._extras}", self._measure(text))

    def reserve_gauge(self, call: int) -> bool:
        """Whether the gauge is due. It is metered before the other notices, and read after them."""
        if not self._spec.limits.enforce or self._gauged >= call:
            return False
        self._gauged = call
        self.meter(self._guard.gauge())
        return True

    def has_room_for(self, text: str) -> bool:
        """With room left for the wrap-up, which the text may bring on."""
        wrap_ups = () if self._warned else (self._spec.wrap_up, self._spec.wrap_up_unedited)
        return self._guard.has_room_for(self._measure(text) + max(map(self._measure, wrap_ups), default=0))

    def warning(self, messages: Sequence[Message], *, asked_for: bool) -> str:
        """The wrap-up, the one time that it is due."""
        if self._warned or not (asked_for or self._guard.decide() is Action.WARN):
            return ""
        self._warned = True
        warning = self._spec.wrap_up
        if self._spec.wrap_up_unedited and not self._edits.made(messages):
            warning = self._spec.wrap_up_unedited
        self.meter(warning)
        return warning
