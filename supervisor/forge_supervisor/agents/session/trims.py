"""Whether a session's trims take. An agent can accept a shorter result, and send the model the whole."""

from dataclasses import dataclass

from forge_supervisor import events
from forge_supervisor.guard.meter import LEAST_SAMPLE, Growth


@dataclass(frozen=True)
class Trim:
    kept: int
    claims: list[events.ResultTrimmed]

    @property
    def cut(self) -> int:
        return sum(claim.saved for claim in self.claims)


def _is_missed(kept: int, cut: int, arrived: float) -> bool:
    """Less than all that was cut may arrive, since an agent has its own cap on a result."""
    return arrived - kept > max(LEAST_SAMPLE, min(cut / 2, kept))


class Trims:
    """A trim is claimed only once the next call has had the chance to refute it."""

    def __init__(self, emit: events.Emit, *, trusted: bool) -> None:
        self.trusted = trusted
        self._emit = emit
        self._pending: dict[str, Trim] = {}
        self._sent: list[Trim] = []
        """Those that the call in flight carries. Its tools may end before its figure comes."""
        self._metered_whole = False

    def made(self, call_id: str, trim: Trim) -> None:
        if trim.claims:
            self._pending[call_id] = trim

    def to_meter(self, call_id: str, tokens: int) -> int:
        """While trims are not to be trusted, a result counts at its whole size."""
        trim = self._pending.get(call_id)
        if trim is None or self.trusted:
            return tokens
        return max(tokens, trim.kept + trim.cut)

    def refuted_by_result(self, call_id: str, tokens: int) -> bool:
        """`tokens` is our count of what the agent says went in."""
        trim = self._pending.get(call_id)
        if trim is None or trim.cut < LEAST_SAMPLE or not _is_missed(trim.kept, trim.cut, tokens):
            return False
        del self._pending[call_id]
        self._judge(False, trim.kept, tokens)
        return True

    def sent(self) -> None:
        self._sent = list(self._pending.values())
        self._pending.clear()
        self._metered_whole = not self.trusted

    def check(self, growth: Growth | None) -> None:
        """Against the provider's figure for the call that carried the results. None if that shows nothing."""
        cut = sum(trim.cut for trim in self._sent)
        if growth is not None:
            kept = growth.counted
            if self._metered_whole:
                kept = max(kept - cut, sum(trim.kept for trim in self._sent))
            # A smaller cut cannot be told from text that the provider counts more densely than we do.
            if cut >= max(LEAST_SAMPLE, kept):
                self._judge(not _is_missed(kept, cut, growth.arrived), kept, round(growth.arrived))
        self._claim()

    def close(self) -> None:
        """No call will carry what is left."""
        self.sent()
        self._claim()

    def _claim(self) -> None:
        sent, self._sent = self._sent, []
        if self.trusted:
            for trim in sent:
                for claim in trim.claims:
                    self._emit(claim)

    def _judge(self, took: bool, kept: int, arrived: int) -> None:
        if self.trusted and not took:
            message = (
                f"A trim did not take: about {arrived:,} tokens went in where {kept:,} were kept. Results now "
                "count at their whole size, so sessions will be halted sooner. Upgrade the agent, or remove "
                "any hook that rewrites tool results, and run `forge-supervisor doctor --call`."
            )
            self._emit(events.Caution(message=message))
        self.trusted = took
        self._emit(events.TrimChecked(took=took, kept=kept, arrived=arrived))
