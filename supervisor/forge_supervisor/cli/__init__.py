"""Parse arguments, call the API, print. What is slow to load is imported by the commands that use it."""

import gc

from typer.models import CommandInfo

from forge_supervisor.cli import (
    checkpoint,
    limits,
    memory,
    plan,
    planning,
    preflight,
    report,
    review,
    service,
    setup,
    steer,
    streams,
    sync,
    undo,
    web,
    work,
    worker,
)
from forge_supervisor.cli.app import app, fail
from forge_supervisor.errors import Exit, ForgeError

__all__ = [
    "app",
    "checkpoint",
    "limits",
    "main",
    "memory",
    "plan",
    "planning",
    "preflight",
    "report",
    "review",
    "service",
    "setup",
    "steer",
    "sync",
    "undo",
    "web",
    "work",
    "worker",
]

_FIRST = (
    "demo",
    "init",
    "plan",
    "sync",
    "doctor",
    "preflight",
    "run",
    "serve",
    "worker",
    "status",
    "logs",
    "report",
    "show",
    "accept",
    "web",
    "tasks",
    "lint",
    "answer",
    "tell",
    "undo",
    "retry",
    "skip",
    "done",
)
"""The order of `--help`, which would otherwise be that of the imports."""


def _rank(command: CommandInfo) -> int:
    name = getattr(command.callback, "__name__", "")
    return _FIRST.index(name) if name in _FIRST else len(_FIRST)


def main() -> None:
    # At the stock threshold, `status` spends an eighth of its time collecting while the libraries load.
    gc.set_threshold(20_000)
    streams.install()
    app.registered_commands.sort(key=_rank)
    try:
        app(prog_name="forge-supervisor")
    except ForgeError as error:
        fail(str(error), error.exit_code)
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        fail(f"{error.strerror or error}{where}. Mend that, then run again.", Exit.BAD_INPUT)
