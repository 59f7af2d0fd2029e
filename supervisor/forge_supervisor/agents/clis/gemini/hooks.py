"""Answering Gemini CLI's hooks."""

import itertools
from dataclasses import replace

from forge_supervisor.agents.adapter import Json, counts
from forge_supervisor.agents.clis.gemini import tools
from forge_supervisor.agents.prices import CallUsage
from forge_supervisor.agents.session.monitor import Monitor
from forge_supervisor.context.transcript import Call, Message

EVENTS = ("BeforeModel", "AfterModel", "BeforeTool", "AfterTool")
HALT: Json = {"continue": False, "stopReason": "Stopped by forge-supervisor."}
RAN = "[The tool ran. This is its result, not a refusal.]"
"""The only way to replace a result shows it to the model as an error."""
IMAGE_TOKENS = 2100


def _added(note: str) -> Json:
    if not note:
        return {}
    return {"hookSpecificOutput": {"hookEventName": "AfterTool", "additionalContext": note}}


class Reply:
    """The model call in progress. Any chunk may correct its usage, so it is reported once the CLI moves on."""

    def __init__(self, monitor: Monitor) -> None:
        self.open = False
        self.usage: Json = {}
        self.text = ""
        self.last_text = ""
        self._monitor = monitor

    def settle(self) -> None:
        if not self.open:
            return
        context, cached = counts(self.usage, "promptTokenCount", "cachedContentTokenCount")
        output, thoughts = counts(self.usage, "candidatesTokenCount", "thoughtsTokenCount")
        self.open = False
        self.usage = {}
        self.last_text, self.text = self.text, ""
        self._monitor.call_started(CallUsage(context, cached))
        self._monitor.said(self.last_text)
        self._monitor.call_finished(output + thoughts, thoughts)


class Hooks:
    def __init__(self, monitor: Monitor) -> None:
        self.reply = Reply(monitor)
        self.heard = False
        self.refusals: set[str] = set()
        self.awaited = 0
        """How many of the reply's calls are still to end. No hook marks the end of a batch."""
        self._monitor = monitor
        self._serials = itertools.count(1)
        self._running: list[Call] = []
        self._note = ""

    async def answer(self, request: Json) -> Json:
        self.heard, data = True, request["input"]
        if request["hook"] == "AfterModel":
            self.reply.open = True
            self.reply.usage |= data["llm_response"].get("usageMetadata") or {}
            return {}
        self.reply.settle()
        if request["hook"] == "BeforeModel":
            return self._before_model(data)
        if request["hook"] == "BeforeTool":
            return self._before_tool(data)
        return await self._after_tool(data)

    def _before_model(self, data: Json) -> Json:
        """The CLI waits for this answer before every attempt at a model call."""
        monitor = self._monitor
        monitor.uses(model=data["llm_request"].get("model"))
        self.awaited = 0
        while self._running:
            monitor.tool_finished(self._running.pop().id, "", failed=True)
        if not monitor.calls:
            monitor.hooked()
            return HALT if monitor.halted else {}
        verdict = monitor.gate(gauge=False)
        # Text added here would not stay in the history, so it waits for the next result.
        self._note += verdict.note
        return HALT if verdict.halt else {}

    def _before_tool(self, data: Json) -> Json:
        call = tools.to_call(f"call-{next(self._serials)}", data["tool_name"], data["tool_input"])
        reason = self._monitor.tool_started(call)
        access = self._monitor.spec.access
        if access == "none" or (access == "read" and call.kind not in ("read", "search")):
            reason = "This session may not use that tool."
        if not reason:
            self._running.append(call)
            if data["tool_input"].get("is_background"):
                # Nothing tells us when it ends.
                self._monitor.command_started(call.id)
            return {}
        self.refusals.add(reason)
        self._monitor.tool_finished(call.id, reason, failed=True)
        return {"decision": "deny", "reason": f"{reason}\n{self._ended()}".strip()}

    def _ended(self) -> str:
        """Counts a call as ended, and returns the guard's note, which can only travel with a result."""
        self.awaited -= 1
        notes = (self._note, self._monitor.gate(gauge=self.awaited <= 0, last=False).note)
        self._note = ""
        self._monitor.expect_more()
        return "\n".join(filter(None, notes))

    def _claim(self, data: Json) -> Message:
        """Hooks carry no id for a call, and the CLI may rewrite its arguments between them."""
        ended = tools.to_call(f"call-{next(self._serials)}", data["tool_name"], data["tool_input"])
        alike = [call for call in self._running if call.tool == ended.tool]
        path = self._monitor.relative
        same = [call for call in alike if path(call.target) == path(ended.target)]
        if not alike:
            self._monitor.tool_started(ended)
            return self._monitor.result_for(ended.id)
        call = (same or alike)[0]
        self._running.remove(call)
        return self._monitor.result_for(call.id)

    async def _after_tool(self, data: Json) -> Json:
        monitor, message, response = self._monitor, self._claim(data), data["tool_response"]
        assert message.call is not None
        content, error = response.get("llmContent"), response.get("error")
        # Of a failed call, the model is shown only the error's message.
        original = str(error.get("message", "")) if error else tools.as_text(content)
        if kinds := tools.media(content):
            if self._passes(kinds):
                await monitor.shape(replace(message, text=f"[{', '.join(kinds)}]"))
                tokens = IMAGE_TOKENS * len(kinds) + monitor.measure(original)
                monitor.tool_finished(message.call.id, "", tokens=tokens)
                return _added(self._ended())
            result = replace(message, text=monitor.withheld("is too large to show"), cut=True)
        elif error:
            result = replace(message, text=original, failed=True)
        else:
            result = tools.to_result(message, original)
        shaped = await monitor.shape(result)
        changed = bool(kinds or shaped.note) or shaped.text != result.text
        if changed:
            text = tools.shown(shaped, original)
            monitor.tool_finished(message.call.id, f"{RAN}\n{text}")
        else:
            text = original
            monitor.tool_finished(message.call.id, text)
        note = self._ended()
        if not changed and not (error and note):
            return _added(note)
        parts = ("" if error else RAN, text, tools.in_its_words(shaped.note), note)
        return {"decision": "deny", "reason": "\n".join(filter(None, parts))}

    def _passes(self, kinds: list[str]) -> bool:
        """Only for a picture is the cost known beforehand."""
        monitor = self._monitor
        pictures = monitor.spec.settings.session.images and all(k.startswith("image/") for k in kinds)
        fits = pictures and IMAGE_TOKENS * len(kinds) <= monitor.allowance()
        return fits or not monitor.spec.limits.enforce
