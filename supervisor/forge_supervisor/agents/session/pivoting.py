"""A live session's pivots: watching the matrix, and saying when one is due."""

from collections.abc import Sequence

from forge_supervisor import events
from forge_supervisor.agents.spec import SessionSpec
from forge_supervisor.context import degradation
from forge_supervisor.context.transcript import Message
from forge_supervisor.guard import Guard
from forge_supervisor.guard.pivots import Strategy, choose


class Pivoting:
    def __init__(self, spec: SessionSpec, guard: Guard, emit: events.Emit) -> None:
        self.made: list[events.PivotBegun] = []
        self._spec = spec
        self._guard = guard
        self._emit = emit

    def _where(self) -> tuple[int, float]:
        tokens = self._guard.counted(self._guard.meter.projected)
        return tokens, round(tokens / max(1, self._guard.line("ceiling")), 2)

    def due(self, messages: Sequence[Message]) -> tuple[Strategy, str] | None:
        """The matrix's pivot and its reason. Each is made by itself at most once a session."""
        spec, (tokens, share) = self._spec, self._where()
        signs = degradation.signs(messages, spec.targets)
        strategy = choose(share, signs, spec.task_kind)
        self._emit(events.Outlook(tokens=tokens, share=share, signs=sorted(signs), strategy=strategy))
        automatic = spec.kind == "work" and spec.settings.pivots.auto and spec.limits.enforce
        spent = strategy in (pivot.strategy for pivot in self.made) or (
            strategy is Strategy.CHUNK and not spec.may_chunk
        )
        if not automatic or spent or strategy is Strategy.CONTINUE:
            return None
        reason = f"It was at {share:.0%} of the ceiling"
        if signs:
            reason += f", and {' and '.join(sorted(signs))}"
        return strategy, f"{reason}."

    def begin(self, strategy: Strategy, reason: str) -> None:
        tokens, share = self._where()
        self._guard.tight |= strategy is Strategy.COMPRESS
        self.made.append(events.PivotBegun(strategy=strategy, reason=reason, tokens=tokens, share=share))
        self._emit(self.made[-1])
