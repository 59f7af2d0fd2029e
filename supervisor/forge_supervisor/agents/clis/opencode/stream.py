"""opencode's events and message parts, as reports to the monitor."""

import contextlib
import json
import re
import time
from dataclasses import replace

from forge_supervisor.agents import faults
from forge_supervisor.agents.adapter import Json
from forge_supervisor.agents.hooks.plugin import MALFORMED, Plugin, Result, Turn, whole_output
from forge_supervisor.agents.prices import CallUsage
from forge_supervisor.agents.session.monitor import Monitor
from forge_supervisor.agents.spec import Denial
from forge_supervisor.context.transcript import Call, Kind, Message

MOST_RETRIES, LONGEST_RETRY = 2, 60
"""Past either, the wait is the supervisor's, which shows it and holds no process through it."""
SPILL_BYTES = 1_000_000
"""Where opencode moves a running command's output to a file. At its own 50 KB, a command that prints a burst and exits
before the file is open loses the start of its output."""
_KINDS: dict[str, tuple[Kind, str]] = {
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
        if tool == "apply_patch" and (file := _PATCHED.search(patch := str(arguments.get("patchText")))):
            return Call(call_id, tool, "edit", file[1].strip(), after=patch)
        kind, key = _KINDS.get(tool, ("other", ""))
        target = str(arguments.get(key) or json.dumps(arguments))
        after = arguments.get("newString") or arguments.get("content") or ""
        return Call(call_id, tool, kind, target, str(arguments.get("oldString") or ""), str(after))

    def to_turn(self, given: list[Json]) -> Turn | None:
        if not given:
            return None
        step = next((part for part in reversed(given) if part["type"] == "step-finish"), {})
        tokens = step.get("tokens") or {}
        read, written = (int(tokens.get("cache", {}).get(name) or 0) for name in ("read", "write"))
        return Turn(
            id=given[-1]["messageID"],
            usage=CallUsage(int(tokens.get("input") or 0) + read + written, read, written),
            output=int(tokens.get("output") or 0) + int(tokens.get("reasoning") or 0),
            thinking_tokens=int(tokens.get("reasoning") or 0),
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
            text = f"{text.rstrip()}\nExit code {status}" if status else text
            return replace(message, text=text, failed=status != 0)
        if message.did("read") and (file := details.get("display", {})).get("type") == "file":
            # opencode appends nested instruction files whole, however long they are.
            nested = ", ".join(map(self.monitor.results.relative, details.get("loaded") or ()))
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
        config: Json = {} if self._mcp else {"mcp": {}}
        # A subagent's results do not pass the guard, so it needs opencode's own cut.
        if "task" not in self._tools:
            config["tool_output"] = {"max_bytes": SPILL_BYTES}
        return config

    def _retrying(self, status: Json) -> None:
        """Standard output says nothing of retries, and this report has no HTTP status."""
        monitor, message, due = self.monitor, status["message"], status["next"] / 1000
        wait = due - time.time()
        monitor.clock.excuse(wait)
        fault = faults.classify(message, patterns=monitor.spec.settings.limit_patterns)
        fault = fault or faults.classify(message, hint=faults.Kind.OVERLOAD)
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
            self._parts.append(part := event["part"])
            if part["type"] == "tool" and part["state"].get("error", "").startswith(_DENIED):
                self._denied(self._result(part).call)
            elif part["type"] == "step-finish":
                parts, self._parts = self._parts, []
                self._step_ended(parts, part["reason"])

    def _step_ended(self, parts: list[Json], reason: str) -> None:
        if turn := self.to_turn(parts):
            self.streamed(turn)
            if not turn.results and reason not in ("tool-calls", "unknown"):
                self.monitor.finished(turn.text)

    def _denied(self, call: Call) -> None:
        is_path = call.kind in ("read", "write", "edit")
        target = self.monitor.results.relative(call.target) if is_path else call.target
        self.monitor.denials.append(Denial(call.tool, target, is_path, call.kind in ("write", "edit")))

    def _failed(self, error: Json) -> None:
        data = error.get("data") or {}
        message = str(data.get("message") or error.get("name"))
        hint = faults.Kind.LOGIN if error.get("name") == "ProviderAuthError" else None
        patterns = self.monitor.spec.settings.limit_patterns
        fault = faults.classify(message, status=data.get("statusCode"), hint=hint, patterns=patterns)
        self.monitor.failed(message, fault)
