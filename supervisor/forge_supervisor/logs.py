"""Writing events as structlog lines: text or JSON on standard error, and JSON in a rotating file."""

import contextlib
import json
import logging
import logging.handlers
import os
import sys
from collections.abc import MutableMapping
from datetime import datetime
from pathlib import Path
from typing import Any

import structlog

from forge_supervisor.events import Event
from forge_supervisor.text import Redactor, one_line

FILE_BYTES = 10_000_000
OLD_FILES = 5
_PRIORITIES = {"debug": 7, "info": 6, "warning": 4, "error": 3}
_DRAWN = (
    "task_started",
    "session_started",
    "session_ended",
    "result_trimmed",
    "zone_changed",
    "check_passed",
)
"""What the live view shows by itself."""
_PROSE = ("message", "title", "reason", "action", "detail")


def as_text(line: MutableMapping[str, Any]) -> str:
    """One log line for people."""
    rest = dict(line)
    clock = datetime.fromisoformat(rest.pop("timestamp")).astimezone().strftime("%H:%M:%S")
    level = rest.pop("level")
    words = [clock]
    if level in ("warning", "error"):
        words.append(level.upper())
    words.append(rest.pop("event"))
    where = [f"{sign}{rest.pop(key)}" for key, sign in (("task", ""), ("session", "#")) if key in rest]
    if worker := rest.pop("worker", None):
        where.append(f"on {one_line(str(worker), 80)}")
    if where:
        words.append(f"[{' '.join(where)}]")
    words += [one_line(str(rest.pop(key)), 1000) for key in _PROSE if key in rest]
    output = rest.pop("output") if "\n" in str(rest.get("output")) else ""
    words += [f"{key}={_value(value)}" for key, value in rest.items() if value != "" and value is not False]
    return "\n    ".join([" ".join(words), *(one_line(row) for row in output.strip().splitlines()[-8:])])


def _value(value: object) -> str:
    text = one_line(str(value), 400)
    return f'"{text}"' if " " in text else text


def _under_journald() -> bool:
    with contextlib.suppress(OSError, ValueError):
        stream = os.fstat(sys.stderr.fileno())
        return os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"
    return False


class _QuietFile(logging.handlers.RotatingFileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """A full disk is reported once, by the ledger, not by every log line."""


class Log:
    """A listener for the bus. `style` is for standard error: `json`, `text`, `brief`, or None for silence."""

    def __init__(self, path: Path, style: str | None, redact: Redactor) -> None:
        self.redact = redact
        self._style = style
        self._journald = _under_journald()
        self._file = _QuietFile(
            path, maxBytes=FILE_BYTES, backupCount=OLD_FILES, encoding="utf-8", delay=True
        )
        self._logger = structlog.wrap_logger(
            None,
            wrapper_class=structlog.make_filtering_bound_logger(logging.DEBUG),
            processors=[
                structlog.processors.add_log_level,
                structlog.processors.TimeStamper(fmt="iso", utc=True),
                self._write,
            ],
        ).bind()

    def __call__(self, event: Event) -> None:
        if event.logged:
            getattr(self._logger, event.level)(event.name, **event.fields())

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._file.close()

    def _write(self, _logger: object, _method: str, line: MutableMapping[str, Any]) -> str:
        line = {key: line[key] for key in ("timestamp", "level", "event")} | self.redact.scrub(line)
        encoded = json.dumps(line, ensure_ascii=False)
        self._file.emit(logging.makeLogRecord({"msg": encoded}))
        told = line["level"] != "debug" and (self._style == "text" or line["event"] not in _DRAWN)
        if self._style == "json" or (self._style and told):
            prefix = f"<{_PRIORITIES[line['level']]}>" if self._journald else ""
            shown = encoded if self._style == "json" else as_text(line)
            # A closed terminal or pipe must not end the night's work.
            with contextlib.suppress(OSError):
                print(prefix + shown.replace("\n", "\n" + prefix) + "\n", end="", file=sys.stderr, flush=True)
        raise structlog.DropEvent
