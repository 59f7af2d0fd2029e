"""A session's spend: one `usage` event for each model call, and what they add up to."""

from forge_supervisor import events
from forge_supervisor.agents.prices import CallUsage, price


class Tally:
    def __init__(self, emit: events.Emit, model: str, *, price_each_call: bool) -> None:
        self.model = model
        self.calls = 0
        self._closed_peak = 0
        self.reported_cost: float | None = None
        self._emit = emit
        self._price_each_call = price_each_call
        self._spent: list[tuple[CallUsage, int]] = []
        self._open: tuple[CallUsage, events.Usage] | None = None

    @property
    def peak(self) -> int:
        if self._open is None:
            return self._closed_peak
        return max(self._closed_peak, self._open[1].tokens)

    def open(self, usage: CallUsage, *, tokens: int, overhead: int, estimated: bool) -> None:
        self.close(0)
        self.calls += 1
        self.amend(usage, tokens=tokens, overhead=overhead, estimated=estimated)

    def amend(self, usage: CallUsage, *, tokens: int, overhead: int, estimated: bool) -> None:
        """Other figures for the call that is open."""
        self._open = (
            usage,
            events.Usage(
                tokens=tokens,
                context=usage.context,
                overhead=overhead,
                input_tokens=usage.context,
                output_tokens=0,
                cost=0.0,
                estimated=estimated,
            ),
        )

    def close(self, output: int) -> None:
        if self._open is not None:
            self._closed_peak = self.peak
            (usage, event), self._open = self._open, None
            self._spent.append((usage, output))
            event.output_tokens = output
            if self._price_each_call:
                event.cost = round(price(self.model, usage, output), 6)
            self._emit(event)

    def cost(self) -> float:
        """The agent's own figure, or else an estimate."""
        if self.reported_cost:
            return round(self.reported_cost, 6)
        return round(sum(price(self.model, usage, output) for usage, output in self._spent), 6)
