"""The guard: which zone a session is in, how much a result may take, and whether the next call may go."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal

from forge_supervisor.guard.meter import Meter

BATCH_SHARE = 0.65
"""Of the room left, for all the results of one reply. The rest absorbs an estimate that was too low."""
RESULT_SHARE = 0.65
"""Of what the batch has left, for one result."""
TIGHT_SHARE = 0.3
LEAST_ALLOWANCE = 160


class Zone(StrEnum):
    PEAK = "peak"
    WARNING = "warning"
    CRITICAL = "critical"
    BREACH = "breach"


class Action(StrEnum):
    PASS = "pass"
    WARN = "warn"
    HALT = "halt"


_ACTIONS = {
    Zone.PEAK: Action.PASS,
    Zone.WARNING: Action.WARN,
    Zone.CRITICAL: Action.HALT,
    Zone.BREACH: Action.HALT,
}


@dataclass(frozen=True)
class Limits:
    ceiling: int
    critical: int
    warning: int
    target: int
    max_context: int
    count: Literal["task", "context"] = "task"
    enforce: bool = True
    lowered_by: int = 0
    """How far the three lines are under those of the settings."""

    def shortfall(self, overhead: int) -> int:
        """How far the lines come down when `max_context` is the nearer limit."""
        most = self.max_context
        if self.count == "task":
            most -= overhead
        return max(0, self.ceiling - most)

    @property
    def configured(self) -> "Limits":
        return self._moved(self.lowered_by)

    def under(self, overhead: int) -> "Limits":
        """The true lines of a session with this overhead. They stay above zero."""
        limits = self.configured
        lowered = limits._moved(-min(limits.shortfall(overhead), limits.warning - 1))
        return replace(lowered, target=min(lowered.target, lowered.warning))

    def _moved(self, up: int) -> "Limits":
        return replace(
            self,
            ceiling=self.ceiling + up,
            critical=self.critical + up,
            warning=self.warning + up,
            lowered_by=self.lowered_by - up,
        )


def _thousands(tokens: int) -> str:
    """Rounded down, so that no more room is named than there is."""
    return f"{max(0, tokens) // 100 / 10:g}K"


class Guard:
    def __init__(self, limits: Limits, meter: Meter) -> None:
        self.limits = limits
        self.meter = meter
        self.tight = False

    def counted(self, context: int) -> int:
        """The part of a context that the ceiling counts."""
        if self.limits.count == "context":
            return context
        return context - (self.meter.overhead or 0)

    def line(self, name: Literal["warning", "critical", "ceiling"]) -> int:
        """A threshold in counted tokens. All three come down when `max_context` is the nearer limit."""
        return int(getattr(self.limits, name)) - self.limits.shortfall(self.meter.overhead or 0)

    def zone(self, context: int) -> Zone:
        tokens = self.counted(context)
        if tokens > self.line("ceiling"):
            return Zone.BREACH
        if tokens >= self.line("critical"):
            return Zone.CRITICAL
        if tokens >= self.line("warning"):
            return Zone.WARNING
        return Zone.PEAK

    def allowance(self) -> int:
        """How many of our tokens the next tool result may take."""
        meter = self.meter
        room = self.line("critical") - self.counted(meter.settled)
        left = room * BATCH_SHARE - (meter.projected - meter.settled)
        share = TIGHT_SHARE if self.tight else RESULT_SHARE
        return max(LEAST_ALLOWANCE, int(left * share / meter.factor))

    def has_room_for(self, tokens: int) -> bool:
        """Whether the next call could still go with this many more of our tokens, none of which may be cut."""
        room = self.line("critical") - self.counted(self.meter.projected)
        return not self.limits.enforce or tokens * self.meter.factor <= room * BATCH_SHARE

    def gauge(self) -> str:
        """Tells the model how near its next call is to the line at which it is stopped."""
        used = _thousands(self.counted(self.meter.projected))
        return f"[{used} of {_thousands(self.line('critical'))} tokens used]"

    def decide(self) -> Action:
        """Made after a reply's tool results, before the next model call."""
        if not self.limits.enforce:
            return Action.PASS
        return _ACTIONS[self.zone(self.meter.projected)]
