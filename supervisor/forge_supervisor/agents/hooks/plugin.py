"""The guard's side of a JavaScript plugin that sees an agent's messages before each model call.

Results are shaped there, and not as each tool ends: by then the provider's figure for the reply is known, and
the results of failed calls, which pass no other hook, are among them.
"""

import asyncio
import contextlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from forge_supervisor.agents.adapter import Json
from forge_supervisor.agents.prices import CallUsage
from forge_supervisor.agents.session.monitor import Monitor
from forge_supervisor.agents.session.results import read_output
from forge_supervisor.context.transcript import Call, Message

MCP_SERVERS = "FORGE_MCP_SERVERS"
"""The variable that tells a plugin, as JSON, which of the user's servers to keep."""
PICTURE_TOKENS = 3000
"""Neither agent gives a picture's size, and providers scale a large one down to about this."""


@dataclass(frozen=True)
class Result:
    key: str
    """How the plugin finds it among the agent's messages."""
    call: Call
    text: str
    failed: bool
    media: tuple[str, ...] = ()
    """The types of the files that are attached to it."""
    details: Json = field(default_factory=dict)


@dataclass(frozen=True)
class Turn:
    """One reply of the model, with the results of its tool calls."""

    id: str
    usage: CallUsage
    output: int
    cost: float
    text: str
    thinking: str
    results: tuple[Result, ...]
    thinking_tokens: int = 0


def whole_output(path: str | None) -> str | None:
    """What a command printed, if the agent cut it and the file with all of it is still there."""
    with contextlib.suppress(OSError):
        if path:
            return read_output(path)
    return None


def lines_shown(shaped: Message) -> str:
    """Stands in for the agent's own word on where a read stopped."""
    if not shaped.did("read"):
        return ""
    following = (shaped.first_line or 1) + shaped.line_count
    if shaped.cut or shaped.repeat or not shaped.line_count or following > shaped.total_lines:
        return ""
    return f"[The file goes on. Use offset={following} to continue.]"


class Plugin(ABC):
    """A turn comes both from the hook and on standard output, in either order, and counts once."""

    def __init__(self, monitor: Monitor) -> None:
        self.monitor = monitor
        self._gated: dict[str, bool] = {}
        """For each reply so far, whether its call passed the gate."""
        self._answered: set[str] = set()
        self._call_is_out = False
        self._cost = 0.0
        self._read_at: dict[str, int | None] = {}

    @abstractmethod
    def to_call(self, call_id: str, tool: str, arguments: Json) -> Call: ...

    @abstractmethod
    def to_turn(self, given: Any) -> Turn | None:
        """The last turn, from what the plugin sends to the gate."""

    @abstractmethod
    def unwrap(self, message: Message, result: Result) -> Message:
        """Fill in a result without the agent's own framing and cuts. May block on the file system."""

    def wrap(self, shaped: Message) -> str:
        return shaped.text

    async def answer(self, request: Json) -> Json:
        given = request["input"]
        match request["hook"]:
            case "model":
                self.monitor.uses(model=given.get("id"), window=given.get("window"))
                return {}
            case "tool":
                return {"refusal": self.refusal(self.to_call(given["id"], given["tool"], given["arguments"]))}
            case "gate":
                return await self._gate(self.to_turn(given))
        raise ValueError(f"There is no hook called {request['hook']}")

    def refusal(self, call: Call) -> str | None:
        call = self._numbered(call)
        if call.kind == "read":
            self._read_at[call.id] = self._changed_at(call)
        return self.monitor.tool_started(call, early=self._call_is_out)

    def replied(self, turn: Turn) -> None:
        if turn.id in self._gated:
            return
        monitor = self.monitor
        self._gated[turn.id] = self._call_is_out
        self._call_is_out = False
        monitor.call_started(turn.usage)
        if turn.thinking:
            monitor.said(turn.thinking, thinking=True)
        monitor.said(turn.text)
        monitor.call_finished(turn.output, turn.thinking_tokens)
        self._cost += turn.cost
        monitor.billed(self._cost)

    def streamed(self, turn: Turn) -> None:
        """A whole turn on standard output. Its results are left to the gate, unless that is being missed."""
        self.replied(turn)
        if not self._gated[turn.id] and turn.results:
            for result in self._unanswered(turn):
                self.monitor.tool_finished(result.call.id, result.text, failed=result.failed)
            self.monitor.unhooked()

    def _changed_at(self, call: Call) -> int | None:
        try:
            return (self.monitor.spec.cwd / call.target).stat().st_ctime_ns
        except (OSError, ValueError):
            return None

    def _numbered(self, call: Call) -> Call:
        """Some providers number their tool calls afresh in each reply."""
        return replace(call, id=f"{len(self._answered)}.{call.id}")

    def _unanswered(self, turn: Turn) -> Iterator[Result]:
        if turn.id not in self._answered:
            results = [replace(result, call=self._numbered(result.call)) for result in turn.results]
            self._answered.add(turn.id)
            for result in results:
                self.monitor.tool_started(result.call)
                yield result

    async def _gate(self, turn: Turn | None) -> Json:
        shown = {}
        if turn is not None:
            self.replied(turn)
            shown = {result.key: await self._shape(result) for result in list(self._unanswered(turn))}
        verdict = self.monitor.gate(gauge=bool(shown))
        self._call_is_out = not verdict.halt
        note = verdict.note
        if note and shown:
            # A message of its own would start a new turn, at which providers drop thinking from their cache.
            last = list(shown.values())[-1]
            last["text"] += f"\n\n{note}"
            note = ""
        return {"halt": verdict.halt, "note": note, "results": shown}

    async def _shape(self, result: Result) -> Json:
        monitor = self.monitor
        message = replace(monitor.result_for(result.call.id), text=result.text, failed=result.failed)
        pictures = len(result.media) * PICTURE_TOKENS
        media = not monitor.spec.limits.enforce or (
            monitor.spec.settings.session.images
            and all(kind.startswith("image/") for kind in result.media)
            and pictures <= monitor.allowance()
        )
        if result.media and not media:
            withheld = monitor.withheld("cannot be shown here")
            message, pictures = replace(message, text=withheld, cut=True), 0
        elif not result.media:
            message = await asyncio.to_thread(self.unwrap, message, result)
        if message.did("read") and self._read_at.pop(result.call.id, None) != self._changed_at(result.call):
            # Another call of the same reply changed the file, so these lines do not count as seen.
            message = replace(message, altered=True)
        shaped = await monitor.shape(message)
        text = "\n\n".join(filter(None, (self.wrap(shaped), shaped.note, lines_shown(shaped))))
        if not monitor.spec.limits.enforce:
            text = result.text
        monitor.tool_finished(result.call.id, shaped.text, tokens=monitor.measure(text) + pictures)
        return {"text": text or "(no output)", "media": media}
