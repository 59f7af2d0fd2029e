"""A session's tool results: shaping them, saving what is cut, and knowing what the model has seen."""

import contextlib
import os
import stat
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from forge_supervisor.agents.spec import SessionSpec
from forge_supervisor.agents.window import open_as_seen
from forge_supervisor.context.compaction import file_read
from forge_supervisor.context.coverage import Coverage, overwritten_by
from forge_supervisor.context.pipeline import Audit, Means, Saved, Scope, shape
from forge_supervisor.context.printing import is_log, located, only_printed
from forge_supervisor.context.shaping.processors import processors
from forge_supervisor.context.tokens import Counter
from forge_supervisor.context.transcript import Call, Message
from forge_supervisor.globs import matches
from forge_supervisor.text import Redactor

LARGEST_OUTPUT = 16 << 20


def read_output(path: str) -> str:
    """A result that the agent put in a file. Past the limit, its head and its tail."""
    with open_as_seen(Path(path)) as file:
        data = file.read(LARGEST_OUTPUT // 2)
        if (excess := os.fstat(file.fileno()).st_size - LARGEST_OUTPUT) > 0:
            file.seek(excess, os.SEEK_CUR)
            data += b"\n[%d bytes dropped]\n" % excess
        return (data + file.read(LARGEST_OUTPUT // 2)).decode(errors="replace")


class Results:
    def __init__(self, spec: SessionSpec, count: Counter, redact: Redactor, means: Means) -> None:
        self._spec = spec
        self._count = count
        self._redact = redact
        self._coverage = Coverage()
        self._means = means
        self._saved = 0
        self._processors = processors(spec.settings.pruning.disable) if spec.limits.enforce else []
        for shown in spec.shown:
            self._coverage.prompted(self.relative(shown.path), self.version(shown.path), shown)

    def relative(self, path: str) -> str:
        """A path as the transcript holds it."""
        whole = Path(os.path.normpath(self._spec.cwd / path))
        if whole.is_relative_to(self._spec.cwd):
            whole = whole.relative_to(self._spec.cwd)
        return str(whole)

    def refusal(self, call: Call) -> str | None:
        """Why a call must not run: it would replace a file of which the model has seen only a part."""
        targets = {"write": [call.target], "shell": overwritten_by(call.target)}.get(call.kind, [])
        for path in map(self.relative, targets):
            if self._coverage.partly_seen(path) and (self._spec.cwd / path).is_file():
                return f"You have seen only part of {path}, so writing it whole would lose the rest. Edit it instead."
        return None

    def shape(self, result: Message, budget: int, history: Sequence[Message]) -> tuple[Message, Audit]:
        """Blocks on the file system, so it runs off the event loop."""
        before = self._saved
        result, path = self._as_read(result)
        result = replace(
            result,
            version=self.version(path) if path else "",
            digest=f"{len(result.text)}:{hash(result.text):x}",
            protected=self._protects(result, file_read(result)),
        )
        save = cache(lambda: self._save(result))
        scope = Scope(
            budget, self._count, history, self._coverage, save, self._means, self._source, self.relative
        )
        shaped, audit = shape(result, scope, self._processors)
        if self._saved > before:
            shaped = replace(shaped, saved=f"{self._spec.session}.{self._saved}")
        if path and not result.failed:
            self._coverage.saw(self.relative(path), shaped)
        return shaped, audit

    def withheld(self, why: str) -> str:
        """Stands in for a file that is not text."""
        advice = " Pull out the part that you need with the shell." if self._means.shell else ""
        return f"[This file {why}.{advice}]"

    def _as_read(self, result: Message) -> tuple[Message, str | None]:
        """A result and the file that it shows. A command that printed a file's lines has read them."""
        call = result.did("shell")
        if call is None:
            return result, file_read(result)
        file = only_printed(call.target)
        if file is None or result.failed:
            return result, None
        if not is_log(file.path):
            result = located(result, file.first, self._source(file.path))
        if file.whole or result.first_line is not None:
            return result, file.path
        return result, None

    def _source(self, path: str) -> str:
        with contextlib.suppress(OSError, ValueError):
            return read_output(str(self._spec.cwd / path))
        return ""

    def _protects(self, result: Message, path: str | None) -> bool:
        pruning = self._spec.settings.pruning
        by_tool = result.call is not None and result.call.tool in pruning.protected_tools
        return by_tool or (path is not None and matches(self.relative(path), pruning.protected_paths))

    def version(self, path: str) -> str:
        """Differs whenever a file has changed. Empty for what is no file."""
        try:
            status = (self._spec.cwd / path).stat()
        except (OSError, ValueError):
            return ""
        if not stat.S_ISREG(status.st_mode):
            return ""
        return f"{status.st_ino}:{status.st_size}:{status.st_ctime_ns}"

    def _save(self, result: Message) -> Saved:
        self._saved += 1
        path = self._spec.folder / f"{self._saved}.txt"
        # Blank lines stand for those before a file's range, so that line numbers hold in the copy too.
        padding = "\n" * ((result.first_line or 1) - 1)
        path.write_text(padding + self._redact(result.text), "utf-8", errors="replace", newline="")
        return Saved(f"{self._spec.session}.{self._saved}", path)
