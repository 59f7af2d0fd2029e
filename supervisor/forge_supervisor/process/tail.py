"""The last lines of a child's output while it runs, fit to be shown."""

import asyncio
import re
from collections.abc import Callable

from forge_supervisor.text import Redactor, one_line, printable

LINES = 5
KEPT_BYTES = 1 << 14
SECONDS_BETWEEN = 0.25
_HALF_AN_ESCAPE = re.compile(r"\x1b\[[0-?]*\Z")


def last_lines(output: bytes, redact: Redactor, *, headless: bool = False) -> list[str]:
    """Of output that may go on. If it is `headless`, its start was dropped."""
    rows = _HALF_AN_ESCAPE.sub("", output.decode(errors="ignore")).split("\n")
    # A progress bar draws over itself after a carriage return.
    text = "\n".join(row.rstrip("\r").rpartition("\r")[2] for row in rows)
    text = redact.fragment(printable(text), headless=headless)
    written = [line for line in text.split("\n") if line.strip()]
    return [one_line(line) for line in written[-LINES:]]


class Tail:
    """However much is printed, it holds little and reports a few times a second."""

    def __init__(self, redact: Redactor, report: Callable[[list[str]], None]) -> None:
        self._redact = redact
        self._report = report
        self._room = KEPT_BYTES + redact.longest
        self._output = b""
        self._due: asyncio.TimerHandle | None = None

    def add(self, chunk: bytes) -> None:
        self._output = (self._output + chunk[-self._room :])[-self._room :]
        if self._due is None:
            self._due = asyncio.get_running_loop().call_later(SECONDS_BETWEEN, self._send)

    def _send(self) -> None:
        self._due = None
        self._report(last_lines(self._output, self._redact, headless=len(self._output) == self._room))

    def close(self) -> None:
        if self._due is not None:
            self._due.cancel()
