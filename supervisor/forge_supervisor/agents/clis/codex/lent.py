"""The tools that we lend to Codex, which by itself reads and searches only through its shell."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from forge_supervisor.agents.adapter import Json
from forge_supervisor.agents.session.results import read_output
from forge_supervisor.agents.window import as_seen
from forge_supervisor.context.transcript import Message

READ, SEARCH = "read_file", "search_files"
MOST_MATCHES, LONGEST_MATCH = 200, 200
NOT_SEARCHED = (".git", ".venv", "venv", "node_modules", "__pycache__", "target", "dist")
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
SEARCH_TOOL: Json = {
    "type": "function",
    "name": SEARCH,
    "description": "Find the lines that hold a plain text, in any case.",
    "inputSchema": {
        "type": "object",
        "properties": {
            "text": {"type": "string"},
            "path": {"type": "string", "description": "A file or a folder. Default: the project."},
        },
        "required": ["text"],
    },
}
TOOLS = {READ: READ_TOOL, SEARCH: SEARCH_TOOL}


def run(tool: str, message: Message, cwd: Path, arguments: Json) -> Message:
    """Blocks on the file system."""
    try:
        if tool == READ:
            return _read(message, cwd / arguments["path"], arguments)
        found = _matches(arguments["text"].lower(), cwd / (arguments.get("path") or ""), cwd)
        lines = list(islice(found, MOST_MATCHES + 1))
    except FileNotFoundError:
        return replace(message, text="There is no such file.", failed=True)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        return replace(message, text=f"It cannot be read: {error!r}.", failed=True)
    if len(lines) > MOST_MATCHES:
        lines[-1] = "[There are more matches.]"
    return replace(message, text="\n".join(lines) or "Nothing matches.")


def _read(message: Message, path: Path, arguments: Json) -> Message:
    with as_seen(path) as seen:
        if seen.is_dir():
            names = sorted(entry.name + "/" * entry.is_dir() for entry in seen.iterdir())
            return replace(message, text="\n".join(names))
        if not seen.is_file():
            raise FileNotFoundError
    text = read_output(str(path))
    lines = text.removesuffix("\n").split("\n") if text else []
    first = max(1, int(arguments.get("offset") or 1))
    shown = lines[first - 1 :][: max(0, int(arguments.get("limit") or 0)) or None]
    text = "\n".join(shown)
    return replace(message, text=text, first_line=first, line_count=len(shown), total_lines=len(lines))


def _matches(wanted: str, top: Path, cwd: Path) -> Iterator[str]:
    for path in _files(top):
        text = ""
        with contextlib.suppress(OSError):
            text = read_output(str(path))
        if "\0" in text or wanted not in text.lower():
            continue
        for number, line in enumerate(text.split("\n"), 1):
            if wanted in line.lower():
                yield f"{os.path.relpath(path, cwd)}:{number}: {line.strip()[:LONGEST_MATCH]}"


def _files(top: Path) -> Iterator[Path]:
    with as_seen(top) as seen:
        if seen.is_file():
            yield top
        for folder, folders, names in os.walk(seen):
            folders[:] = sorted(name for name in folders if name not in NOT_SEARCHED)
            paths = (Path(folder, name) for name in sorted(names) if not name.startswith(".env"))
            yield from (top / path.relative_to(seen) for path in paths if not path.is_symlink())


def response(shaped: Message) -> Json:
    text = shaped.text
    if shaped.first_line and shaped.line_count:
        lines = text.split("\n")[: shaped.line_count]
        text = "\n".join(f"{number}\t{line}" for number, line in enumerate(lines, shaped.first_line))
    content = [{"type": "inputText", "text": f"{text}\n{shaped.note}".rstrip()}]
    return {"contentItems": content, "success": not shaped.failed}
