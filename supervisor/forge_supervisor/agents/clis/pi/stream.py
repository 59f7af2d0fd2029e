"""pi's events and messages, as reports to the monitor."""

import contextlib
import json
import re
from dataclasses import replace

from forge_supervisor.agents.adapter import MALFORMED, Json, counts
from forge_supervisor.agents.clis.shapes import Kinds
from forge_supervisor.agents.hooks.plugin import Plugin, Result, Turn, whole_output
from forge_supervisor.agents.prices import CallUsage
from forge_supervisor.agents.session.monitor import Monitor
from forge_supervisor.context.transcript import Call, Message

_KINDS: Kinds = {
    "bash": ("shell", "command"),
    "read": ("read", "path"),
    "write": ("write", "path"),
    "edit": ("edit", "path"),
    "grep": ("search", "pattern"),
    "find": ("search", "pattern"),
    "ls": ("search", "path"),
}
_SHELL_CUT = re.compile(r"\n\n\[Showing [^\n]*Full output: ([^\n]+)\](\n\nCommand [^\n]+)?\Z")
_READ_CUT = re.compile(
    r"\n\n\[(?:Showing lines \d+-\d+ of (\d+)[^\n]*|(\d+) more lines in file)\. Use offset=\d+ to continue\.\]\Z"
)
_STATUS = re.compile(r"(?:[\w ]*error \(?)?([45]\d\d)\b", re.I)


def _joined(message: Json, kind: str) -> str:
    return "\n".join(block[kind] for block in message["content"] if block["type"] == kind)


def _file(message: Message, result: Result) -> Message:
    text, first = result.text, max(1, int(result.details["arguments"].get("offset") or 1))
    if cut := _READ_CUT.search(text):
        text = text[: cut.start()]
        lines = text.count("\n") + 1
        total = int(cut[1]) if cut[1] else first - 1 + lines + int(cut[2])
    else:
        lines = text.removesuffix("\n").count("\n") + 1 if text else 0
        total = first - 1 + lines
    return replace(message, text=text, first_line=first, line_count=lines, total_lines=total)


class Stream(Plugin):
    def __init__(self, monitor: Monitor) -> None:
        super().__init__(monitor)
        self._last: Json = {}
        self._error: str | None = None

    def to_call(self, call_id: str, tool: str, arguments: Json) -> Call:
        kind, key = _KINDS.get(tool, ("other", ""))
        target = str(arguments.get(key) or json.dumps(arguments))
        if key == "path":
            # pi takes `@path` for `path`.
            target = target.removeprefix("@")
        edits = [arguments]
        if isinstance(arguments.get("edits"), list):
            edits = [edit for edit in arguments["edits"] if isinstance(edit, dict)]
        before, after = ("\n".join(str(e.get(name, "")) for e in edits) for name in ("oldText", "newText"))
        return Call(call_id, tool, kind, target, before, str(arguments.get("content") or after))

    def to_turn(self, given: Json) -> Turn | None:
        if not given["messages"]:
            return None
        return self._turn(given["messages"], given["start"])

    def _turn(self, messages: list[Json], start: int = 0) -> Turn:
        """`messages` is a reply and what follows it."""
        reply = messages[0]
        usage = reply.get("usage") or {}
        fresh, read, written, output = counts(usage, "input", "cacheRead", "cacheWrite", "output")
        asked = {block["id"]: block["arguments"] for block in reply["content"] if block["type"] == "toolCall"}
        return Turn(
            id=f"{reply['timestamp']} {reply.get('responseId')}",
            usage=CallUsage(fresh + read + written, read, written),
            output=output,
            cost=float(usage.get("cost", {}).get("total") or 0),
            text=_joined(reply, "text"),
            thinking=_joined(reply, "thinking"),
            results=tuple(
                self._result(at, message, asked.get(message["toolCallId"]))
                for at, message in enumerate(messages, start)
                if message["role"] == "toolResult"
            ),
        )

    def _result(self, at: int, message: Json, arguments: object) -> Result:
        arguments = arguments if isinstance(arguments, dict) else {}
        details = message.get("details")
        return Result(
            key=str(at),
            call=self.to_call(message["toolCallId"], message["toolName"], arguments),
            text=_joined(message, "text"),
            failed=bool(message.get("isError")),
            media=tuple(block.get("mimeType", "") for block in message["content"] if block["type"] != "text"),
            details=(details if isinstance(details, dict) else {}) | {"arguments": arguments},
        )

    def unwrap(self, message: Message, result: Result) -> Message:
        # A failed command has no details, so only its text says where its whole output is.
        cut = _SHELL_CUT.search(result.text)
        if message.did("shell") and cut and re.search(r"/pi-bash-\w+\.log\Z", cut[1]):
            whole = whole_output(cut[1])
            if whole:
                return replace(message, text=whole + (cut[2] or ""))
        if message.did("read") and not result.failed:
            if result.details.get("truncation", {}).get("firstLineExceedsLimit"):
                return replace(message, cut=True)
            return _file(message, result)
        return message

    def take(self, event: Json) -> None:
        # An event of a new shape is passed over.
        with contextlib.suppress(*MALFORMED):
            match event["type"]:
                case "message_end" if event["message"]["role"] == "assistant":
                    self._reply_ended(event["message"])
                case "turn_end" if self._error is None:
                    self.streamed(self._turn([event["message"], *event["toolResults"]]))
                case "auto_retry_start":
                    self.monitor.silent_for(event["delayMs"] / 1000)
                case "agent_end" if self._error is None:
                    self.monitor.finished(_joined(self._last, "text"))

    def _reply_ended(self, message: Json) -> None:
        self._last, turn = message, self._turn([message])
        if message["stopReason"] in ("error", "aborted"):
            self._error = message.get("errorMessage") or "The model call was aborted."
        else:
            self._error = None
        if self._error is None or turn.usage.context:
            self.replied(turn)

    def close(self) -> None:
        """Only its exit tells that pi will not retry an error, and it then exits 0."""
        if self._error is None:
            return
        status = None
        if found := _STATUS.match(self._error):
            status = int(found[1])
        self.monitor.failed(self._error, self.monitor.call_fault(self._error, status))
