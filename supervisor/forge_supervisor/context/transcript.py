"""The agent-neutral transcript: a flat list of messages, and its file."""

import contextlib
import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from forge_supervisor.errors import StorageError
from forge_supervisor.text import Redactor, clip, printable

VERSION = 1
LONGEST_TEXT = 64_000

Kind = Literal["shell", "read", "write", "edit", "search", "other"]


@dataclass(frozen=True)
class Call:
    id: str
    tool: str
    """The agent's own name for the tool."""
    kind: Kind
    target: str
    """The command, the pattern, or the path (relative to the project, if it is inside)."""
    before: str = ""
    """For an edit, the text that is replaced."""
    after: str = ""
    """For an edit or a write, the new text."""

    @property
    def on_file(self) -> bool:
        """Its target is a path."""
        return self.kind in ("read", "write", "edit")


@dataclass(frozen=True)
class Message:
    """A tool's call and its result are one message, so nothing can part them."""

    role: Literal["prompt", "say", "think", "tool", "told"]
    """`told` is a person's words to the running session."""
    text: str
    call: Call | None = None
    failed: bool = False
    note: str = ""
    """What the supervisor told the model about this result."""
    first_line: int | None = None
    """Set when `text` is lines of a file, to the number of the first."""
    line_count: int = 0
    total_lines: int = 0
    lines_cut: int = 0
    """How many more lines of the file were asked for than `text` holds."""
    version: str = ""
    """Differs whenever the file that was read has changed."""
    saved: str | None = None
    """The id under which the whole result was saved, if it was cut."""
    cut: bool = False
    altered: bool = False
    """Something inside its lines was taken out, so the model has not seen them as they are."""
    digest: str = ""
    """Of the result as the tool gave it. It compares only within one session."""
    repeat: bool = False
    """It held nothing new, and was replaced with a pointer."""
    protected: bool = False
    discarded: bool = False

    def did(self, *kinds: Kind) -> Call | None:
        return self.call if self.call is not None and self.call.kind in kinds else None


class Transcript:
    """Each message reaches the file as it is added, so a crash loses none. Secrets reach neither."""

    def __init__(self, path: Path, redact: Redactor) -> None:
        self.messages: list[Message] = []
        self._places: dict[str, int] = {}
        self._redact = redact
        self._file = path.open("ab", buffering=0)
        self._write({"version": VERSION})

    def add(self, message: Message) -> None:
        """A message for a call that is already there takes its place."""
        message = replace(message, text=self._clean(message.text))
        if call := message.call:
            texts = {"target": call.target, "before": call.before, "after": call.after}
            target, before, after = map(self._clean, texts.values())
            message = replace(message, call=replace(call, target=target, before=before, after=after))
        _place(self.messages, self._places, message)
        self._write(vars(message) | {"call": message.call and vars(message.call)})

    def close(self) -> None:
        self._file.close()

    def _clean(self, text: str) -> str:
        return self._redact(printable(clip(self._redact(text), LONGEST_TEXT)))

    def _write(self, record: object) -> None:
        self._file.write(json.dumps(record).encode() + b"\n")


def _place(messages: list[Message], places: dict[str, int], message: Message) -> None:
    at = len(messages)
    if message.call:
        at = places.setdefault(message.call.id, at)
    messages[at : at + 1] = [message]


def read_transcript(path: Path) -> list[Message]:
    """As much as is there: a crash may have cut the last line."""
    messages: list[Message] = []
    places: dict[str, int] = {}
    with contextlib.suppress(OSError, ValueError), path.open("rb") as file:
        for record in map(json.loads, file):
            if "role" not in record and record.get("version", VERSION) > VERSION:
                cause = f"The transcript {path} has format {record['version']}, from a newer release."
                raise StorageError(cause, "Upgrade forge-supervisor.")
            if "role" in record:
                _place(
                    messages, places, Message(**record | {"call": record["call"] and Call(**record["call"])})
                )
    return messages
