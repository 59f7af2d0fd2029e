"""What a session tells the user about its ceiling. Each thing is said once."""

from forge_supervisor import events
from forge_supervisor.guard import Guard, Zone

_ALERTS = {
    Zone.WARNING: ("SessionTokenWarning", "warning"),
    Zone.CRITICAL: ("SessionTokenCritical", "critical"),
    Zone.BREACH: ("SessionTokenBreach", "page"),
}
_ZONES = list(Zone)


class Alarms:
    def __init__(self, guard: Guard, emit: events.Emit) -> None:
        self._guard = guard
        self._emit = emit
        self._zone = Zone.PEAK
        self._lines_overhead: int | None = None
        self._cautions: set[str] = set()

    def called(self, context: int) -> None:
        """A model call carried this much."""
        guard, overhead = self._guard, self._guard.meter.overhead
        if overhead is not None and overhead != self._lines_overhead:
            self._lines_overhead = overhead
            lines = guard.limits.under(overhead)
            self._emit(
                events.LinesMeasured(
                    overhead=overhead, warning=lines.warning, critical=lines.critical, ceiling=lines.ceiling
                )
            )
        self._enter(guard.zone(context), guard.counted(context))

    def projected(self, context: int) -> None:
        """The call is stopped, so a projection past the ceiling is no breach."""
        zone = min(self._guard.zone(context), Zone.CRITICAL, key=_ZONES.index)
        self._enter(zone, self._guard.counted(context))

    def degrade(self, what: str) -> None:
        if self._guard.limits.enforce:
            self.caution(f"{what}. The ceiling is now held only by estimate and kill.")

    def caution(self, message: str) -> None:
        if message not in self._cautions:
            self._cautions.add(message)
            self._emit(events.Caution(message=message))

    def _enter(self, zone: Zone, tokens: int) -> None:
        if _ZONES.index(zone) > _ZONES.index(self._zone):
            self._zone = zone
            self._emit(events.ZoneChanged(zone=zone, tokens=tokens))
            alert, severity = _ALERTS[zone]
            message = (
                f"The session is at {tokens:,} tokens, against a ceiling of {self._guard.line('ceiling'):,}."
            )
            self._emit(events.Alert(alert=alert, severity=severity, message=message))

    def no_room(self, context: int) -> str:
        limits, overhead = self._guard.limits, self._guard.meter.overhead or 0
        if limits.count == "context" and limits.ceiling <= limits.max_context:
            limit = f"the ceiling of {limits.ceiling:,}, which counts the whole context"
            change = "use `--count task` or a higher --ceiling"
        else:
            limit, change = f"session.max_context ({limits.max_context:,})", "raise session.max_context"
        return (
            f"The first model call took {context:,} tokens, which leaves no room under {limit}. Our prompt is "
            f"about {context - overhead:,} of them. The other {overhead:,} are the agent's overhead: its system "
            f"prompt, its tool definitions and instruction files such as CLAUDE.md or AGENTS.md. "
            f"Shorten those files, give the agent fewer tools, or {change}."
        )
