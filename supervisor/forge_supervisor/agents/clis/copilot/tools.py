"""Copilot's tool calls and results, as the neutral transcript holds them."""

import contextlib
import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from forge_supervisor.agents.clis.shapes import Kinds, call_of
from forge_supervisor.agents.session.results import LARGEST_OUTPUT, read_output
from forge_supervisor.agents.window import as_seen, open_as_seen
from forge_supervisor.context.transcript import Call, Message

_KINDS: Kinds = {
    "bash": ("shell", "command"),
    "view": ("read", "path"),
    "create": ("write", "path"),
    "edit": ("edit", "path"),
    "grep": ("search", "pattern"),
    "rg": ("search", "pattern"),
    "glob": ("search", "pattern"),
}
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_PATCHED = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)$", re.M)
_STATUS = re.compile(r"\n?<shellId: \S+ completed with exit code (-?\d+)>\s*\Z")
_TRUNCATED = re.compile(r"\n[^\n]*\n\n\[Output truncated\. [^\n]*\]\Z")
_INSTRUCTIONS = (
    "AGENTS.md",
    "CLAUDE.md",
    "GEMINI.md",
    ".claude/CLAUDE.md",
    ".github/copilot-instructions.md",
)
_TOO_LARGE = "File too large to read at once"
_READ_ON = re.compile(r"offset=(\d+) and limit=(\d+)")
_SPILLED = re.compile(r"Output too large to read at once \(.*?\)\. Saved to: (.*copilot-tool-output.*)")


def parsed(arguments: Any) -> Any:
    """Arguments come as an object, as JSON text, or for a patch as plain text."""
    with contextlib.suppress(ValueError, TypeError):
        return json.loads(arguments)
    return arguments or {}


def to_call(call_id: str, tool: str, arguments: Any) -> Call:
    if not isinstance(arguments, dict):
        arguments = {"input": arguments}
    patch = "\n".join(map(str, arguments.values()))
    if tool == "apply_patch" and (file := _PATCHED.search(patch)):
        return Call(call_id, tool, "write" if file[1] == "Add" else "edit", file[2].strip(), after=patch)
    return call_of(_KINDS, call_id, tool, arguments)


def shows_picture(call: Call) -> bool:
    return call.kind == "read" and call.target.lower().endswith(_PICTURES)


def nested_instructions(path: str, cwd: Path) -> dict[Path, str]:
    """What Copilot may add to the context, past every hook, once this path in the project is viewed."""
    if Path(path).is_absolute():
        return {}
    found = {}
    for folder in (Path(path), *Path(path).parents)[:-1]:
        for file in (cwd / folder / name for name in _INSTRUCTIONS):
            with contextlib.suppress(OSError, ValueError):
                if file.is_file():
                    found[file] = read_output(str(file))
    return found


def to_result(message: Message, text: str, arguments: Any, cwd: Path, *, guarded: bool) -> Message:
    """Blocks on the file system."""
    if call := message.did("read"):
        if guarded and text.startswith(_TOO_LARGE):
            # The guard gives it an outline and the lines that fit.
            with contextlib.suppress(OSError):
                text = read_output(str(cwd / call.target))
        whole_lines = _TRUNCATED.sub("", text)
        result = _file_result(replace(message, text=whole_lines), cwd / call.target, arguments)
        if whole_lines != text and result.first_line:
            last = result.first_line + result.line_count - 1
            return replace(result, cut=True, note=f"One view reaches no further than line {last}.")
        return replace(result, text=text)
    status = message.did("shell") and _STATUS.search(text, max(0, len(text) - 200))
    if status:
        text = text[: status.start()]
    if spilled := _SPILLED.match(text):
        with contextlib.suppress(OSError):
            text = read_output(spilled[1])
    if status and int(status[1]):
        return replace(message, text=f"{text.rstrip()}\nExit code {status[1]}".lstrip("\n"), failed=True)
    return replace(message, text=text)


def _file_result(message: Message, path: Path, arguments: Any) -> Message:
    """Only the file itself tells its lines from a notice that it is too large, or from any other."""
    try:
        with as_seen(path) as seen:
            if not seen.is_file():
                return message
        with open_as_seen(path) as file:
            lines = _lines(file.read(LARGEST_OUTPUT).decode("utf-8-sig", errors="replace"))
        first = max(1, int((arguments.get("view_range") or [1])[0]))
    except (OSError, ValueError, TypeError, LookupError, AttributeError):
        return replace(message, cut=True)
    shown = _lines(message.text)
    true = lines[first - 1 : first - 1 + len(shown)]
    # A line may have been given a number.
    if lines and (len(true) < len(shown) or not all(map(str.endswith, shown, true))):
        return replace(message, cut=True)
    return replace(message, first_line=first, line_count=len(true), total_lines=len(lines))


def _lines(text: str) -> list[str]:
    return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")] if text else []


def in_view_terms(note: str) -> str:
    """Advice on how to read on, with the arguments that Copilot's `view` takes."""
    return _READ_ON.sub(lambda found: f"view_range=[{found[1]}, {int(found[1]) + int(found[2]) - 1}]", note)


def runs_on(result: str) -> bool:
    """A command's result gives no exit status while the command is still running."""
    return _STATUS.search(result[-200:]) is None
