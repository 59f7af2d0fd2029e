"""Telling the live view what command is running, and what it last printed."""

import contextlib
import secrets
from collections.abc import Iterator

from forge_supervisor import events
from forge_supervisor.process import Tail, overhearing
from forge_supervisor.text import Redactor, one_line


@contextlib.contextmanager
def shown(
    kind: events.CheckKind,
    command: str,
    emit: events.Emit,
    redact: Redactor,
    task: str | None = None,
) -> Iterator[None]:
    """Shows `command` as running for the length of the block, with the output of what the block runs."""
    check = secrets.token_hex(4)
    tail = Tail(redact, lambda lines: emit(events.CheckOutput(task=task, check=check, lines=lines)))
    emit(events.CheckStarted(task=task, check=check, kind=kind, command=one_line(redact(command))))
    try:
        with overhearing(tail.add):
            yield
    finally:
        tail.close()
        emit(events.CheckEnded(task=task, check=check))
