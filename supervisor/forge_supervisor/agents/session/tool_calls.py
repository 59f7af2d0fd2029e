"""A session's tool calls: each one's message, kept in step with the meter and the transcript."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from forge_supervisor import events
from forge_supervisor.agents.session.helper import Helper
from forge_supervisor.agents.session.results import Results
from forge_supervisor.agents.session.trims import Trim, Trims
from forge_supervisor.context.transcript import Call, Message, Transcript
from forge_supervisor.context.trim import LINE_NUMBER_TOKENS
from forge_supervisor.guard import Guard
from forge_supervisor.text import Redactor


@dataclass
class ToolCalls:
    guard: Guard
    results: Results
    trims: Trims
    helper: Helper
    transcript: Transcript
    record: Callable[[Message], None]
    measure: Callable[[str], int]
    redact: Redactor
    _results: dict[str, Message] = field(default_factory=dict)
    _shaping: asyncio.Lock = field(default_factory=asyncio.Lock)

    def __contains__(self, call_id: str) -> bool:
        return call_id in self._results

    def begin(self, call: Call) -> None:
        self._keep(call.id, Message("tool", "", call))

    def message(self, call_id: str) -> Message:
        return self._results.get(call_id) or Message("tool", "", Call(call_id, "unknown", "other", ""))

    async def shape(self, result: Message) -> tuple[Message, list[str]]:
        """The result as the model should see it, and how any processor failed on it."""
        assert result.call is not None
        async with self._shaping:
            self.take_requests(result.call.id)
            history = list(self.transcript.messages)
            shaped, audit = await asyncio.to_thread(
                self.results.shape, result, self.guard.allowance(), history
            )
            tokens = self.measure(shaped.text + shaped.note)
            if not shaped.did("shell"):
                tokens += shaped.line_count * LINE_NUMBER_TOKENS
            claims = [
                events.ResultTrimmed(
                    processor=saving.processor,
                    saved=saving.tokens,
                    what=self.redact(saving.what),
                    output=shaped.saved,
                )
                for saving in audit.savings
            ]
            self.trims.made(result.call.id, Trim(tokens, claims))
            self.guard.meter.add(result.call.id, self.trims.to_meter(result.call.id, tokens))
            self._keep(result.call.id, shaped)
        return shaped, audit.failures

    def went_in(self, call_id: str, tokens: int) -> bool:
        """Meter what really enters the context. Returns whether it shows that a trim was ignored."""
        untrimmed = self.trims.refuted_by_result(call_id, tokens)
        self.guard.meter.add(call_id, self.trims.to_meter(call_id, tokens))
        return untrimmed

    def finish(self, call_id: str, text: str, *, failed: bool) -> None:
        known = self.message(call_id)
        self._results[call_id] = replace(known, text=known.text or text, failed=known.failed or failed)
        if self._results[call_id] != known:
            self.record(self._results[call_id])

    def take_requests(self, during: str | None = None) -> None:
        """Notes and discards that the agent has made from its shell."""
        for verb, argument in self.helper.requests():
            if verb == "note":
                self.record(Message("say", f"Note: {argument}"))
                continue
            earlier = [
                (key, m)
                for key, m in self._results.items()
                if key != during and m.text and argument in ("", m.saved)
            ]
            for key, message in earlier[-1:]:
                self._keep(key, replace(message, discarded=True))

    def _keep(self, call_id: str, message: Message) -> None:
        self._results[call_id] = message
        self.record(message)
