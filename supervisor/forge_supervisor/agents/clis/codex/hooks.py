"""Answering Codex's hooks."""

import asyncio
import json
import re
import shlex
from dataclasses import replace

from forge_supervisor.agents.adapter import Json
from forge_supervisor.agents.clis.codex import lent, tools
from forge_supervisor.agents.clis.codex.turn import Turn
from forge_supervisor.agents.clis.shapes import served_text
from forge_supervisor.agents.hooks.relay import SHIMS, shim_command
from forge_supervisor.agents.session.monitor import Monitor
from forge_supervisor.guard import Action

HOOK_TIMEOUT = 86_400
"""Codex goes on when a hook times out, so ours never do."""
STOPPED = "Stopped by forge-supervisor."
_TRUNCATED = re.compile(r"\AWarning: truncated output|…\d+ (tokens|chars) truncated…")


def _denial(reason: str) -> Json:
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}


def _replacement(text: str) -> Json:
    """Despite its name, this stops nothing: the model gets the reason in place of the result."""
    return {"continue": False, "stopReason": text}


def hook_settings() -> list[str]:
    commands = {
        # Codex waits for this hook but ignores its answer, so only never answering holds the call back.
        "PreModelRequest": f"{shim_command('PreModelRequest', '')} | grep -q . || sleep {HOOK_TIMEOUT}",
        "PreToolUse": shim_command("PreToolUse", json.dumps(_denial(STOPPED))),
        "PostToolUse": shim_command("PostToolUse", json.dumps(_replacement(STOPPED))),
    }
    quoted = {event: json.dumps(command, ensure_ascii=False) for event, command in commands.items()}
    return [
        f'hooks.{event}=[{{hooks=[{{type="command",command={command},timeout={HOOK_TIMEOUT}}}]}}]'
        for event, command in quoted.items()
    ]


def is_ours(hook: Json) -> bool:
    relay = shlex.quote(str(SHIMS / "relay.py"))
    return hook["source"] == "sessionFlags" and relay in hook.get("command", "")


class Hooks:
    def __init__(self, monitor: Monitor, turn: Turn) -> None:
        self._monitor = monitor
        self._turn = turn
        self._allowed = tools.allowed(monitor.spec)
        self._held = ""
        """A wrap-up that fell due when no tool was running, which is too late to add a message."""
        self._telling = asyncio.Lock()

    async def answer(self, request: Json) -> Json:
        await self._turn.catch_up(request["hook"].lower())
        match request["hook"]:
            case "PreToolUse":
                return await self._before_tool(request["input"])
            case "PostToolUse":
                return await self._after_tool(request["input"])
        return await self._before_call()

    async def _settled(self, call_id: str) -> None:
        """A call's result is metered. The last of a reply brings the gauge."""
        monitor, turn = self._monitor, self._turn
        turn.awaited.discard(call_id)
        notes = [self._held]
        # It has left the meter since.
        monitor.added(self._held)
        self._held = ""
        if not turn.awaited or monitor.next_action is Action.WARN:
            notes.append(monitor.gate(gauge=not turn.awaited, last=False).note)
        if text := "\n".join(filter(None, notes)):
            async with self._telling:
                await turn.tell(text)

    async def _before_call(self) -> Json:
        self._turn.settle()
        verdict = self._monitor.gate(gauge=False)
        self._held += verdict.note
        if verdict.halt:
            self._monitor.kill("")
            # The hook must stay unanswered until Codex is gone. The end of the session cancels this.
            await asyncio.Event().wait()
        return {}

    async def _before_tool(self, data: Json) -> Json:
        calls = tools.from_hook(data)
        call, reason = calls[0], self._turn.begin(calls)
        if call.tool in (tools.SHELL, tools.PATCH) and call.tool not in self._allowed:
            reason = f"This session may not use {call.tool}."
            self._monitor.denied(call)
        if not self._turn.is_direct(call.id):
            # The script that made this call is on the clock already.
            self._monitor.stop_waiting_for_tool(call.id)
        if reason is None:
            if call.tool == tools.PATCH:
                # A patch that fails passes no later hook, and the result of any patch is short.
                await self._settled(call.id)
            return {}
        for refused in calls:
            self._monitor.tool_finished(refused.id, reason, failed=True)
        await self._settled(call.id)
        return _denial(reason)

    async def _after_tool(self, data: Json) -> Json:
        answer: Json = {}
        note = ""
        if data["tool_name"] not in lent.TOOLS:
            answer, note = await self._shape(data)
        await self._settled(data["tool_use_id"])
        if note:
            self._turn.notes.add(note)
            answer |= {"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": note}}
        return answer

    async def _shape(self, data: Json) -> tuple[Json, str]:
        monitor, call_id = self._monitor, data["tool_use_id"]
        command = self._turn.commands.pop(call_id, {})
        text, status = served_text(data["tool_response"]), command.get("exitCode")
        ending = f"\nExit code {status}" if status else ""
        message = monitor.result_for(call_id)
        # A command that outlasted its call ends under the same id, during a later one.
        if not self._turn.is_direct(call_id) and not message.text:
            # It goes to a script, and only what the script prints enters the context.
            monitor.tool_finished(call_id, text + ending, failed=bool(status), tokens=0)
            return {}, ""
        result = replace(message, text=text + ending, failed=bool(status), note="")
        if _TRUNCATED.search(text):
            # Where we must cut it again, we cut and save the whole.
            whole = command.get("aggregatedOutput")
            if whole and monitor.spec.limits.enforce and monitor.measure(text) > monitor.allowance():
                result = replace(result, text=f"{whole}{ending}")
            else:
                result = replace(result, cut=True)
        shaped = await monitor.shape(result)
        # A server's result may hold more than its text, and only the text was measured.
        served = data["tool_name"].startswith("mcp__") and monitor.spec.limits.enforce
        if shaped.text == text + ending and not served:
            return {}, shaped.note
        if not shaped.text.strip():
            return _replacement("[No output.]"), shaped.note
        return _replacement(shaped.text), shaped.note
