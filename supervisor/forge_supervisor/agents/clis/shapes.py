"""What the CLIs' tool calls, results and settings have in common."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from forge_supervisor.agents.adapter import Json
from forge_supervisor.context.transcript import Call, Kind, Message

Kinds = Mapping[str, tuple[Kind, str]]
"""For each of a CLI's tools, its kind and the argument that holds its target."""


def call_of(kinds: Kinds, call_id: str, tool: str, arguments: Json) -> Call:
    def text_of(*names: str) -> str:
        return str(next(filter(None, map(arguments.get, names)), ""))

    kind, key = kinds.get(tool, ("other", ""))
    before = text_of("old_string", "oldString", "old_str")
    after = text_of("new_string", "newString", "new_str", "content", "file_text")
    return Call(call_id, tool, kind, text_of(key) or json.dumps(arguments), before, after)


def as_text(content: Any) -> str:
    """All that a result or a message holds, encoded pictures included."""
    match content:
        case str(text) | {"text": str(text)}:
            return text
        case list():
            return "\n".join(map(as_text, content))
    return json.dumps(content, ensure_ascii=False)


def served_text(content: Any) -> str:
    """The text of an MCP server's result, which may come in many blocks. Any other block leaves a notice."""
    match content:
        case {"content": [_, *_] as blocks} | ([*_] as blocks):
            return "\n".join(map(served_text, blocks))
        case {"type": "image" | "audio" | "document" as kind}:
            return f"[The server's {kind} cannot be shown here.]"
    return as_text(content)


def file_lines(message: Message, text: str, first: int, total: int) -> Message:
    """A read's result, from a CLI that counts an empty line after a file's final newline."""
    lines = text.count("\n") + bool(text)
    if text.endswith("\n") and first + lines - 1 == total:
        lines -= 1
        total -= 1
    return replace(message, text=text, first_line=first, line_count=lines, total_lines=total)


def merged(under: Any, over: Any) -> Any:
    """Settings laid over others. Lists are joined."""
    if isinstance(under, dict) and isinstance(over, dict):
        return under | {key: merged(under.get(key), value) for key, value in over.items()}
    if isinstance(under, list) and isinstance(over, list):
        return under + over
    return over
