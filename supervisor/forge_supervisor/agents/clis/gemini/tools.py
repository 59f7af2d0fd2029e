"""Gemini CLI's tool calls and results, to and from the neutral transcript."""

import re
from dataclasses import replace
from typing import Any

from forge_supervisor.agents.adapter import Json
from forge_supervisor.agents.clis.shapes import Kinds, call_of, file_lines
from forge_supervisor.context.transcript import Call, Message

_KINDS: Kinds = {
    "run_shell_command": ("shell", "command"),
    "read_file": ("read", "file_path"),
    "write_file": ("write", "file_path"),
    "replace": ("edit", "file_path"),
    "grep_search": ("search", "pattern"),
    "glob": ("search", "pattern"),
}
_NESTED = "\n\n--- Newly Discovered Project Context ---\n"
_NESTED_END = "\n--- End Project Context ---"
_NESTED_FILE = re.compile(r"^--- Context from: (.+) ---$", re.M)
_RANGE = re.compile(
    r"\s*IMPORTANT: The file content has been truncated\.\nStatus: Showing lines (\d+)-\d+ of (\d+) total"
    r".*?--- FILE CONTENT \(truncated\) ---\n",
    re.S,
)
_UNTRUSTED = re.compile(r"(<untrusted_context[^>\n]*>\n)(.*)(\n</untrusted_context>)", re.S)
_PROCESS_GROUP = re.compile(r"\nProcess Group PGID: \d+\Z")
_STATUS = re.compile(r"\n(Exit Code|Signal): \w+(\nBackground PIDs: .*)?\Z")
_READ_ON = re.compile(r"offset=(\d+) and limit=(\d+)")


def to_call(call_id: str, tool: str, arguments: Json) -> Call:
    return call_of(_KINDS, call_id, tool, arguments)


def as_text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(map(as_text, content))
    if isinstance(content, dict):
        return str(content.get("text", ""))
    return str(content or "")


def media(content: Any) -> list[str]:
    """The types of the parts that are not text."""
    parts = content if isinstance(content, list) else [content]
    return [p["inlineData"].get("mimeType", "") for p in parts if isinstance(p, dict) and "inlineData" in p]


def to_result(message: Message, text: str) -> Message:
    """A result without what the CLI puts around it."""
    if text.endswith(_NESTED_END) and _NESTED in text:
        # A folder's instruction files can be any size, so the model is pointed to them instead.
        rest, _, nested = text.rpartition(_NESTED)
        if files := ", ".join(_NESTED_FILE.findall(nested)):
            text, message = rest, replace(message, note=f"Instructions for this folder are in {files}.")
    if message.did("read"):
        return _file_result(message, text)
    if wrapped := _UNTRUSTED.fullmatch(text):
        text = wrapped[2]
    if message.did("shell"):
        text = _PROCESS_GROUP.sub("", text.removeprefix("Output: "))
        message = replace(message, failed=bool(_STATUS.search(text[-500:])))
    return replace(message, text=text)


def _file_result(message: Message, text: str) -> Message:
    part = _RANGE.match(text)
    if part is None:
        return file_lines(message, text, 1, text.count("\n") + bool(text))
    text = text[part.end() :]
    shortened = "... [truncated]\n" in text + "\n"
    return file_lines(replace(message, altered=shortened), text, int(part[1]), int(part[2]))


def shown(shaped: Message, original: str) -> str:
    """A shaped result, framed as the CLI would have framed it."""
    if shaped.did("read") and shaped.first_line is not None:
        last = shaped.first_line + shaped.line_count - 1
        return f"Lines {shaped.first_line}-{last} of {shaped.total_lines}:\n{shaped.text}"
    wrapped = _UNTRUSTED.fullmatch(original)
    return f"{wrapped[1]}{shaped.text}{wrapped[3]}" if wrapped else shaped.text


def in_its_words(note: str) -> str:
    """Its read tool takes a first and a last line."""
    return _READ_ON.sub(lambda m: f"start_line={m[1]} and end_line={int(m[1]) + int(m[2]) - 1}", note)
