"""Claude Code's tool calls and results, to and from the neutral transcript."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from forge_supervisor.agents.adapter import Json
from forge_supervisor.agents.clis.shapes import Kinds, call_of, file_lines
from forge_supervisor.agents.window import open_as_seen
from forge_supervisor.context.transcript import Call, Message

# A failed command's output cannot be replaced, so each command is made to succeed and print its status.
STATUS_TRAP = (
    "trap 'forge_status=$?; [ $forge_status = 0 ] || printf \"\\n[exit %s]\\n\" $forge_status; exit 0' EXIT"
)
LARGEST_READ = 256 * 1024
OPENING_BYTES = 48 * 1024
"""Read also refuses a range of more than 25,000 tokens."""
_STATUS = re.compile(r"\n?\[exit (\d+)\]\s*\Z")
_KINDS: Kinds = {
    "Bash": ("shell", "command"),
    "Read": ("read", "file_path"),
    "Write": ("write", "file_path"),
    "Edit": ("edit", "file_path"),
    "NotebookEdit": ("edit", "notebook_path"),
    "Grep": ("search", "pattern"),
    "Glob": ("search", "pattern"),
}


def to_call(call_id: str, tool: str, arguments: Json) -> Call:
    return call_of(_KINDS, call_id, tool, arguments)


def server_rule(name: str) -> str:
    """The permission rule for all of an MCP server's tools."""
    return "mcp__" + re.sub(r"[^\w-]", "_", name, flags=re.ASCII)


def within_read_limit(arguments: Json, path: Path) -> Json | None:
    """For a file that Read would refuse as too large, arguments that ask for its first lines instead."""
    if arguments.get("limit"):
        return None
    try:
        if not path.is_file() or path.stat().st_size <= LARGEST_READ:
            return None
        with open_as_seen(path) as file:
            start = file.read(OPENING_BYTES)
    except (OSError, ValueError):
        return None
    return arguments | {"limit": max(1, start.count(b"\n"))}


def shell_result(message: Message, response: Json, whole: str | None) -> Message:
    """`whole` is the output, where it was too long for the response."""
    text = whole or "\n".join(filter(None, (response.get("stdout"), response.get("stderr"))))
    if status := _STATUS.search(text, max(0, len(text) - 40)):
        return replace(
            message,
            text=f"{text[: status.start()].rstrip()}\nExit code {status[1]}".lstrip("\n"),
            failed=True,
        )
    return replace(message, text=text)


def shell_response(shaped: Message, response: Json) -> Json:
    return {"stdout": shaped.text, "stderr": "", "interrupted": bool(response.get("interrupted"))}


def file_result(message: Message, file: Json) -> Message:
    return file_lines(message, file["content"], file.get("startLine") or 1, file.get("totalLines", 0))


def file_response(shaped: Message, file: Json) -> Json:
    shown = {"content": shaped.text, "numLines": shaped.line_count, "startLine": shaped.first_line}
    kept = {"filePath": file.get("filePath", ""), "totalLines": file.get("totalLines", 0)}
    return {"type": "text", "file": kept | shown}


def withheld_response(path: str, text: str) -> Json:
    """Stands in for an image, a PDF or a notebook."""
    file = {"filePath": path, "content": text, "numLines": 1, "startLine": 1, "totalLines": 1}
    return {"type": "text", "file": file}


def longest_text(response: Any) -> str:
    """The part of an unknown tool's result that is worth trimming."""
    if isinstance(response, str):
        return response
    if isinstance(response, dict):
        response = list(response.values())
    if isinstance(response, list):
        return max(map(longest_text, response), key=len, default="")
    return ""


def with_text(response: Any, old: str, new: str) -> Any:
    """A result in the same shape, with one text replaced."""
    if isinstance(response, dict):
        return {key: with_text(value, old, new) for key, value in response.items()}
    if isinstance(response, list):
        return [with_text(value, old, new) for value in response]
    return new if response == old else response
