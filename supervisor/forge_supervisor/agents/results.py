"""A session's tool results: shaping them, saving what is cut, and knowing what the model has seen."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from forge_supervisor.agents.spec import SessionSpec
from forge_supervisor.context.coverage import Coverage, catted, overwritten_by
from forge_supervisor.context.live import LIVE
from forge_supervisor.context.pipeline import Saving, Scope, shape
from forge_supervisor.context.tokens import Counter
from forge_supervisor.context.transcript import Call, Message
from forge_supervisor.text import Redactor

LARGEST_OUTPUT = 16 << 20


def read_output(path: str) -> str:
    """A result that the agent put in a file. Past the limit, its head and its tail."""
    with Path(path).open("rb") as file:
        data = file.read(LARGEST_OUTPUT // 2)
        if (excess := os.fstat(file.fileno()).st_size - LARGEST_OUTPUT) > 0:
            file.seek(excess, os.SEEK_CUR)
            data += b"\n[%d bytes dropped]\n" % excess
        return (data + file.read(LARGEST_OUTPUT // 2)).decode(errors="replace")


class Results:
    def __init__(self, spec: SessionSpec, count: Counter, redact: Redactor) -> None:
        self._spec = spec
        self._count = count
        self._redact = redact
        self._coverage = Coverage()
        self._saved = 0

    def relative(self, path: str) -> str:
        """A path as the transcript holds it."""
        whole = Path(os.path.normpath(self._spec.cwd / path))
        return str(whole.relative_to(self._spec.cwd) if whole.is_relative_to(self._spec.cwd) else whole)

    def refusal(self, call: Call) -> str | None:
        """Why a call must not run: it would replace a file of which the model has seen only a part."""
        targets = {"write": [call.target], "shell": overwritten_by(call.target)}.get(call.kind, [])
        for path in map(self.relative, targets):
            if self._coverage.partly_seen(path) and (self._spec.cwd / path).is_file():
                return f"You have seen only part of {path}, so writing it whole would lose the rest. Edit it instead."
        return None

    def shape(self, result: Message, budget: int, history: Sequence[Message]) -> tuple[Message, list[Saving]]:
        """Blocks on the file system, so it runs off the event loop."""
        before = self._saved
        if call := result.did("read"):
            result = replace(result, version=self._version(call.target))
        scope = Scope(budget, self._count, history, self._coverage, cache(lambda: self._save(result)))
        shaped, savings = shape(result, scope, LIVE if self._spec.limits.enforce else ())
        if self._saved > before:
            shaped = replace(shaped, saved=f"{self._spec.session}.{self._saved}")
        if call:
            self._coverage.saw(call.target, shaped)
        elif (call := result.did("shell")) and (path := catted(call.target)) and not result.failed:
            self._coverage.saw(self.relative(path), replace(shaped, version=self._version(path)))
        return shaped, savings

    def _version(self, path: str) -> str:
        try:
            status = (self._spec.cwd / path).stat()
        except (OSError, ValueError):
            return ""
        return f"{status.st_ino}:{status.st_size}:{status.st_ctime_ns}"

    def _save(self, result: Message) -> Path:
        self._saved += 1
        path = self._spec.folder / f"{self._saved}.txt"
        # Blank lines stand for those before a file's range, so that line numbers hold in the copy too.
        padding = "\n" * ((result.first_line or 1) - 1)
        path.write_text(padding + self._redact(result.text), "utf-8", errors="replace", newline="")
        return path
