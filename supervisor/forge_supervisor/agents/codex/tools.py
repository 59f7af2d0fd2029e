"""Codex's tool calls and results, to and from the neutral transcript."""

import contextlib
import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from forge_supervisor.agents.adapter import Json
from forge_supervisor.agents.results import read_output
from forge_supervisor.agents.spec import SessionSpec
from forge_supervisor.context.transcript import Call, Message

SHELL, PATCH, READ = "shell", "apply_patch", "read_file"
READ_TOOL: Json = {
    "type": "function",
    "name": READ,
    "description": "Read a text file, or list a folder.",
    "inputSchema": {
        "type": "object",
        "properties": {
            "path": {"type": "string"},
            "offset": {"type": "integer", "description": "The first line to show, counted from 1."},
            "limit": {"type": "integer", "description": "How many lines to show."},
        },
        "required": ["path"],
    },
}
"""Codex reads only through its shell, so a session that has no shell is lent this."""
_BY_ACCESS = {"write": (SHELL, PATCH), "read": (READ,), "none": ()}
_PATCHED_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)$", re.M)


def allowed(spec: SessionSpec) -> tuple[str, ...]:
    """Our names for Codex's tools, and the names of any MCP servers to keep."""
    chosen = spec.agent.settings.tools if spec.access == "write" else None
    return _BY_ACCESS[spec.access] if chosen is None else chosen


def from_item(item: Json) -> list[Call]:
    """A call as the model made it."""
    given = item.get("arguments") or item.get("input") or ""
    key = {"exec_command": "cmd", READ: "path"}.get(item["name"])
    with contextlib.suppress(ValueError, KeyError, TypeError):
        given = json.loads(given)[key]
    return _calls(item["call_id"], item["name"], str(given))


def from_hook(data: Json) -> list[Call]:
    given = data["tool_input"]
    if isinstance(given, dict):
        given = given.get("path" if data["tool_name"] == READ else "command", given)
    return _calls(data["tool_use_id"], data["tool_name"], as_text(given))


def _calls(call_id: str, tool: str, given: str) -> list[Call]:
    """A patch is one call for each file. The first has the id under which the result comes."""
    if tool in ("Bash", "exec_command"):
        return [Call(call_id, SHELL, "shell", given)]
    _, *found = _PATCHED_FILE.split(given) if tool == PATCH else [""]
    calls = [
        Call(
            f"{call_id}#{index}" if index else call_id,
            tool,
            "write" if verb == "Add" else "edit",
            path.strip(),
            _marked(body, "-"),
            _marked(body, "+"),
        )
        for index, (verb, path, body) in enumerate(zip(found[::3], found[1::3], found[2::3], strict=True))
    ]
    return calls or [Call(call_id, tool, "read" if tool == READ else "other", given)]


def _marked(body: str, sign: str) -> str:
    return "".join(f"{line[1:]}\n" for line in body.split("\n") if line.startswith(sign))


def as_text(content: Any) -> str:
    """All that a result or a message holds, encoded pictures included."""
    if isinstance(content, list):
        return "\n".join(map(as_text, content))
    if isinstance(content, dict) and isinstance(content.get("text"), str):
        return str(content["text"])
    return content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)


def file_result(message: Message, cwd: Path, arguments: Json) -> Message:
    """Blocks on the file system."""
    try:
        path = cwd / arguments["path"]
        if path.is_dir():
            names = sorted(entry.name + "/" * entry.is_dir() for entry in path.iterdir())
            return replace(message, text="\n".join(names))
        if not path.is_file():
            return replace(message, text="There is no such file.", failed=True)
        text = read_output(str(path))
        lines = text.removesuffix("\n").split("\n") if text else []
        first = max(1, int(arguments.get("offset") or 1))
        shown = lines[first - 1 :][: max(0, int(arguments.get("limit") or 0)) or None]
    except (OSError, ValueError, KeyError, TypeError) as error:
        return replace(message, text=f"It cannot be read: {error!r}.", failed=True)
    text = "\n".join(shown)
    return replace(message, text=text, first_line=first, line_count=len(shown), total_lines=len(lines))


def file_response(shaped: Message) -> Json:
    text = shaped.text
    if shaped.first_line and shaped.line_count:
        lines = text.split("\n")[: shaped.line_count]
        text = "\n".join(f"{number}\t{line}" for number, line in enumerate(lines, shaped.first_line))
    content = [{"type": "inputText", "text": f"{text}\n{shaped.note}".rstrip()}]
    return {"contentItems": content, "success": not shaped.failed}
