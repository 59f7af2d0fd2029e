"""Answering Copilot's hooks. They name no call, so each is matched with one that the stream has announced."""

import asyncio
import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from forge_supervisor.agents.adapter import Json
from forge_supervisor.agents.clis.copilot import tools
from forge_supervisor.agents.hooks.relay import shim_command
from forge_supervisor.agents.session.monitor import Monitor
from forge_supervisor.context.transcript import Call

EVENTS = ("userPromptSubmitted", "preToolUse", "postToolUse", "postToolUseFailure")
HOOK_TIMEOUT = 86_400
"""A hook that times out lets the whole result through, so ours never do."""
HALT: Json = {"error": "Stopped by forge-supervisor."}
"""The relay prints nothing for an error."""
PATIENCE = 15.0
FAILURE_TOKENS = 100
"""The model is told more about a failed call than the hook is."""
PICTURE_TOKENS = 2000


def plugin_hooks() -> Json:
    """No answer stops Copilot. A hook that gets none kills it while it is still waiting for that hook."""

    def hook(event: str) -> Json:
        relay = shim_command(event, "")
        script = f'answer=$({relay}); [ -n "$answer" ] || kill -KILL $PPID; printf %s "$answer"'
        return {"type": "command", "bash": script, "timeoutSec": HOOK_TIMEOUT}

    return {"version": 1, "hooks": {event: [hook(event)] for event in EVENTS}}


@dataclass
class Pending:
    """A call whose result has not been metered."""

    call: Call
    arguments: Any
    asked: bool = False


class Hooks:
    def __init__(self, monitor: Monitor) -> None:
        self.pending: dict[str, Pending] = {}
        self.halting = False
        self._monitor = monitor
        self._instructions: set[Path] = set()
        self._announced = asyncio.Event()
        self._one_at_a_time = asyncio.Lock()

    def announce(self, call_id: str, tool: str, arguments: Any) -> None:
        arguments = tools.parsed(arguments)
        self.pending[call_id] = Pending(tools.to_call(call_id, tool, arguments), arguments)
        self._monitor.tool_started(self.pending[call_id].call)
        self._announced.set()

    async def answer(self, request: Json) -> Json:
        if request["hook"] == "userPromptSubmitted":
            self._monitor.hooked()
            return {}
        data, before = request["input"], request["hook"] == "preToolUse"
        async with self._one_at_a_time:
            pending = await self._match(data["toolName"], tools.parsed(data.get("toolArgs")), before=before)
            if pending is None:
                return {}
            if before:
                return await self._before(pending)
            if request["hook"] == "postToolUse":
                return await self._after(pending, data["toolResult"])
            error = str(data.get("error") or "")
            tokens = self._monitor.measure(error + pending.call.target) + FAILURE_TOKENS
            self._monitor.tool_finished(pending.call.id, error, failed=True, tokens=tokens)
            return self._settle(pending, {}, "additionalContext")

    async def _match(self, tool: str, arguments: Any, *, before: bool) -> Pending | None:
        """Waiting for the stream also keeps a call's results behind its usage figure."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE if before else 0):
                while not self._candidates(tool, before=before):
                    self._announced.clear()
                    await self._announced.wait()
                free = self._candidates(tool, before=before)
                # Another hook may have changed the arguments.
                return next((pending for pending in free if pending.arguments == arguments), free[0])
        return None

    def _candidates(self, tool: str, *, before: bool) -> list[Pending]:
        alike = [pending for pending in self.pending.values() if pending.call.tool == tool]
        return [pending for pending in alike if not (before and pending.asked)]

    async def _before(self, pending: Pending) -> Json:
        monitor, call = self._monitor, pending.call
        pending.asked = True
        reason = monitor.tool_started(call)
        if call.kind == "read" and monitor.spec.limits.enforce:
            reason = await self._make_room(call)
        if reason is None:
            return {}
        monitor.tool_finished(call.id, reason, failed=True)
        refusal = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return self._settle(pending, refusal, "permissionDecisionReason")

    async def _make_room(self, call: Call) -> str | None:
        """Meters what a view brings in that cannot be trimmed. Returns a refusal if that does not fit."""
        monitor, room = self._monitor, self._monitor.allowance()
        if tools.shows_picture(call) and not (
            monitor.spec.settings.session.images and room >= PICTURE_TOKENS
        ):
            return "A picture cannot be shown in this session."
        path = monitor.relative(call.target)
        found = await asyncio.to_thread(tools.nested_instructions, path, monitor.spec.cwd)
        new = {file: text for file, text in found.items() if file not in self._instructions}
        text = "\n".join(new.values())
        if monitor.measure(text) > room:
            names = ", ".join(monitor.relative(str(file)) for file in new)
            return (
                f"Viewing this would also load {names}, for which there is no room. Read with another tool."
            )
        self._instructions.update(new)
        monitor.added(text)
        return None

    async def _after(self, pending: Pending, given: Json) -> Json:
        monitor, call, text = self._monitor, pending.call, given["textResultForLlm"]
        message, spec = monitor.result_for(call.id), monitor.spec
        result = await asyncio.to_thread(
            tools.to_result, message, text, pending.arguments, spec.cwd, guarded=spec.limits.enforce
        )
        shaped = await monitor.shape(result)
        if call.kind == "shell" and tools.runs_on(text):
            # Nothing tells us when it ends.
            monitor.command_started(call.id)
        answer: Json = {}
        if shaped.note:
            answer["additionalContext"] = tools.in_view_terms(shaped.note)
        if tools.shows_picture(call):
            monitor.tool_finished(call.id, "", tokens=PICTURE_TOKENS)
        elif shaped.text != text and monitor.spec.limits.enforce:
            answer["modifiedResult"] = given | {"textResultForLlm": shaped.text or "(no output)"}
        return self._settle(pending, answer, "additionalContext")

    def _settle(self, pending: Pending, answer: Json, note_field: str) -> Json:
        """The hook of a reply's last result is the last before the next model call."""
        self.pending.pop(pending.call.id, None)
        if self.pending:
            return answer
        verdict = self._monitor.gate()
        if verdict.halt:
            self.halting = True
            return HALT
        if verdict.note:
            answer[note_field] = f"{answer.get(note_field, '')}\n{verdict.note}".lstrip()
        return answer
