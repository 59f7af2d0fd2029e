"""The state of Codex's one turn, which its stream and its hooks share.

They come by different channels, so each hook waits here until the stream has caught up with it.
"""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Callable

from forge_supervisor.agents.adapter import Json, counts
from forge_supervisor.agents.clis.codex import tools
from forge_supervisor.agents.clis.shapes import as_text
from forge_supervisor.agents.prices import CallUsage
from forge_supervisor.agents.session.monitor import Monitor
from forge_supervisor.agents.spec import Ending
from forge_supervisor.context.transcript import Call

PATIENCE = 30.0
"""Seconds for one channel to catch up with the other."""
REPLY_PATIENCE = 5.0
"""A reply that breaks off never completes, and Codex then waits for the tools that it has started."""
_CALLS = ("function_call", "custom_tool_call")
_RESULTS = ("function_call_output", "custom_tool_call_output")


class Turn:
    def __init__(self, monitor: Monitor) -> None:
        self.last_message = ""
        self.direct: set[str] = set()
        """The calls that the model made itself. Any other comes from a script."""
        self.awaited: set[str] = set()
        self.commands: dict[str, Json] = {}
        """Commands that have ended, with the status and the whole output, which hooks are not told."""
        self.notes: set[str] = set()
        self.inject: Callable[[str], None] = lambda _: None
        """Asks Codex to add a message. The stream sets this, and sets `injected` once Codex has answered."""
        self.injected = asyncio.Event()
        self._monitor = monitor
        self._reply: list[Json] = []
        self._announced: Counter[str] = Counter()
        self._heard: Counter[str] = Counter()
        self._gate_open = self._gated = False
        self._changed = asyncio.Event()
        self._watchdog: asyncio.TimerHandle | None = None

    def close(self) -> None:
        if self._watchdog is not None:
            self._watchdog.cancel()

    def item(self, item: Json) -> None:
        """Something has entered the context."""
        monitor = self._monitor
        if item["type"] in _RESULTS:
            self.settle()
            call_id = item["call_id"]
            self.awaited.discard(call_id)
            text = as_text(item["output"])
            # A script can send more than one result.
            if call_id in self.direct:
                self.direct.remove(call_id)
                monitor.tool_finished(call_id, text)
            else:
                monitor.added(text)
            if not self._gated:
                monitor.unhooked()
        elif item["type"] in (*_CALLS, "reasoning") or item.get("role") == "assistant":
            # The call's usage comes after its reply, and the meter needs it first.
            self._reply.append(item)
        elif monitor.calls and (text := as_text(item.get("content", item))) not in self.notes:
            monitor.added(text)

    def replied(self, usage: Json) -> None:
        monitor = self._monitor
        reply, self._reply = self._reply, []
        self._gated, self._gate_open = self._gate_open, False
        names = ("inputTokens", "cachedInputTokens", "cacheWriteInputTokens", "outputTokens")
        context, read, written, output = counts(usage, *names)
        monitor.call_started(CallUsage(context, read, written))
        self.last_message = ""
        for item in reply:
            if item["type"] in _CALLS:
                self.direct.add(item["call_id"])
                self.awaited.add(item["call_id"])
                self.begin(tools.from_item(item))
            elif item["type"] == "reasoning":
                monitor.said(as_text(item.get("summary") or ""), thinking=True)
            else:
                self.last_message = as_text(item["content"])
                monitor.said(self.last_message)
        monitor.call_finished(output, int(usage.get("reasoningOutputTokens") or 0))
        self._changed.set()

    def settle(self) -> None:
        """A reply that broke off has no usage, but it stays in the context."""
        if self._reply:
            self.replied({})

    def begin(self, calls: list[Call]) -> str | None:
        """Returns the reason, if one of the calls must be refused."""
        reasons = [self._monitor.tool_started(call) for call in calls]
        for call in calls[1:]:
            self._monitor.stop_waiting_for_tool(call.id)
        return next(filter(None, reasons), None)

    def announce(self, event: str) -> None:
        """The stream has told of everything that came before one of our hooks."""
        self._announced[event] += 1
        self._changed.set()
        if event == "premodelrequest" and self._announced[event] > self._heard[event]:
            self.close()
            self._watchdog = asyncio.get_running_loop().call_later(
                min(PATIENCE, self._monitor.spec.settings.timeouts.idle / 2),
                self._monitor.kill,
                "Codex's hook could not reach the guard.",
                Ending.FAILED,
            )

    async def catch_up(self, event: str) -> None:
        """Raises TimeoutError if the stream never tells of this hook."""
        self._heard[event] += 1
        count = self._heard[event]
        if event == "premodelrequest":
            self.close()
            self._gate_open = True
        await self._until(lambda: self._announced[event] >= count, PATIENCE)
        if event == "pretooluse":
            # A tool can start while the rest of its reply is still on the way.
            with contextlib.suppress(TimeoutError):
                await self._until(lambda: not self._reply, REPLY_PATIENCE)

    async def tell(self, text: str) -> None:
        """Put a message after this reply's results. Once its last tool has ended, that would be a call late."""
        self.notes.add(text)
        self.injected.clear()
        self.inject(text)
        await asyncio.wait_for(self.injected.wait(), PATIENCE)

    def is_direct(self, call_id: str) -> bool:
        return call_id in self.direct or any(item.get("call_id") == call_id for item in self._reply)

    async def _until(self, condition: Callable[[], bool], seconds: float) -> None:
        async with asyncio.timeout(seconds):
            while not condition():
                self._changed.clear()
                await self._changed.wait()
