"""opencode's events and message parts, as reports to the monitor."""

import contextlib
import re
import time
from dataclasses import replace

from forge_supervisor.agents import faults
from forge_supervisor.agents.adapter import MALFORMED, Json, counts
from forge_supervisor.agents.clis.shapes import Kinds, call_of
from forge_supervisor.agents.hooks.plugin import Plugin, Result, Turn, whole_output
from forge_supervisor.agents.prices import CallUsage
from forge_supervisor.agents.session.monitor import Monitor
from forge_supervisor.context.transcript import Call, Message

MOST_RETRIES, LONGEST_RETRY = 2, 60
"""Past either, the wait is the supervisor's, which shows it and holds no process through it."""
SPILL_BYTES = 1_000_000
"""Where opencode moves a running command's output to a file. At its own 50 KB, a command that prints a burst and exits
before the file is open loses the start of its output."""
_KINDS: Kinds = {
    "bash": ("shell", "command"),
    "read": ("read", "filePath"),
    "write": ("write", "filePath"),
    "edit": ("edit", "filePath"),
    "grep": ("search", "pattern"),
    "glob": ("search", "pattern"),
}
_PATCHED = re.compile(r"^\*\*\* \w+ File: (.+)$", re.M)
_SHELL_REMARK = re.compile(r"\n\n<shell_metadata>\n.*\n</shell_metadata>\Z")
_DENIED = "The user has specified a rule which prevents you"


class Stream(Plugin):
    def __init__(self, monitor: Monitor, tools: tuple[str, ...], *, mcp: bool) -> None:
        super().__init__(monitor)
        self._tools = tools
        self._mcp = mcp
        self._parts: list[Json] = []

    def to_call(self, call_id: str, tool: str, arguments: Json) -> Call:
        patch = str(arguments.get("patchText"))
        if tool == "apply_patch" and (file := _PATCHED.search(patch)):
            return Call(call_id, tool, "edit", file[1].strip(), after=patch)
        return call_of(_KINDS, call_id, tool, arguments)

    def to_turn(self, given: list[Json]) -> Turn | None:
        if not given:
            return None
        step = next((part for part in reversed(given) if part["type"] == "step-finish"), {})
        tokens = step.get("tokens") or {}
        fresh, output, reasoning = counts(tokens, "input", "output", "reasoning")
        read, written = counts(tokens.get("cache"), "read", "write")
        return Turn(
            id=given[-1]["messageID"],
            usage=CallUsage(fresh + read + written, read, written),
            output=output + reasoning,
            thinking_tokens=reasoning,
            cost=float(step.get("cost") or 0),
            text="\n".join(part["text"] for part in given if part["type"] == "text"),
            thinking="\n".join(part["text"] for part in given if part["type"] == "reasoning"),
            results=tuple(self._result(part) for part in given if part["type"] == "tool"),
        )

    def _result(self, part: Json) -> Result:
        state = part["state"]
        return Result(
            key=part["id"],
            call=self.to_call(part["callID"], part["tool"], state.get("input") or {}),
            text=state.get("output") or state.get("error") or "",
            failed=state["status"] != "completed",
            media=tuple(file["mime"] for file in state.get("attachments") or ()),
            details=state.get("metadata") or {},
        )

    def unwrap(self, message: Message, result: Result) -> Message:
        details = result.details
        if result.failed:
            return message
        if message.did("shell"):
            text, status = result.text, details.get("exit", 0)
            if whole := whole_output(details.get("outputPath")):
                text = whole + "".join(_SHELL_REMARK.findall(text))
            if status:
                text = f"{text.rstrip()}\nExit code {status}"
            return replace(message, text=text, failed=status != 0)
        if message.did("read") and (file := details.get("display", {})).get("type") == "file":
            # opencode appends nested instruction files whole, however long they are.
            nested = ", ".join(map(self.monitor.relative, details.get("loaded") or ()))
            # When it stops at its cap on bytes, it has not counted the lines that follow.
            total = max(file["totalLines"], file["lineEnd"] + bool(file.get("truncated")))
            return replace(
                message,
                text=file["text"],
                first_line=file["lineStart"],
                line_count=file["lineEnd"] - file["lineStart"] + 1,
                total_lines=total,
                altered="... (line truncated to " in file["text"],
                note=nested and f"Instructions for this folder are in {nested}.",
            )
        return message

    def wrap(self, shaped: Message) -> str:
        if not shaped.did("read") or shaped.first_line is None or not shaped.line_count:
            return shaped.text
        lines = shaped.text.split("\n")[: shaped.line_count]
        return "\n".join(f"{number}: {line}" for number, line in enumerate(lines, shaped.first_line))

    def refusal(self, call: Call) -> str | None:
        reason = super().refusal(call)
        # Our denials name only the built-in tools, and the user's config can add others.
        if self.monitor.spec.access != "write" and call.tool not in self._tools:
            return f"This session may not use {call.tool}."
        return reason

    async def answer(self, request: Json) -> Json:
        match request["hook"]:
            case "config":
                return self._config()
            case "retry":
                self._retrying(request["input"])
                return {}
        return await super().answer(request)

    def _config(self) -> Json:
        """What is set only once the plugin has loaded, and so is there to trim."""
        config: Json = {}
        if not self._mcp:
            config["mcp"] = {}
        # A subagent's results do not pass the guard, so it needs opencode's own cut.
        if "task" not in self._tools:
            config["tool_output"] = {"max_bytes": SPILL_BYTES}
        return config

    def _retrying(self, status: Json) -> None:
        """Standard output says nothing of retries, and this report has no HTTP status."""
        monitor, message, due = self.monitor, status["message"], status["next"] / 1000
        wait = due - time.time()
        monitor.silent_for(wait)
        fault = monitor.fault_in(message) or faults.classify(message, hint=faults.Kind.OVERLOAD)
        assert fault is not None
        if wait > LONGEST_RETRY:
            fault = replace(fault, until=due)
        if fault.needs_person or wait > LONGEST_RETRY or status["attempt"] > MOST_RETRIES:
            monitor.failed(message, fault)
            monitor.dismiss()

    def take(self, event: Json) -> None:
        # An event of a new shape is passed over.
        with contextlib.suppress(*MALFORMED):
            if event["type"] == "error":
                self._failed(event["error"])
                return
            part = event["part"]
            self._parts.append(part)
            if part["type"] == "tool" and part["state"].get("error", "").startswith(_DENIED):
                self.monitor.denied(self._result(part).call)
            elif part["type"] == "step-finish":
                parts, self._parts = self._parts, []
                self._step_ended(parts, part["reason"])

    def _step_ended(self, parts: list[Json], reason: str) -> None:
        if turn := self.to_turn(parts):
            self.streamed(turn)
            if not turn.results and reason not in ("tool-calls", "unknown"):
                self.monitor.finished(turn.text)

    def _failed(self, error: Json) -> None:
        data = error.get("data") or {}
        message = str(data.get("message") or error.get("name"))
        hint = faults.Kind.LOGIN if error.get("name") == "ProviderAuthError" else None
        self.monitor.failed(message, self.monitor.call_fault(message, data.get("statusCode"), hint))
