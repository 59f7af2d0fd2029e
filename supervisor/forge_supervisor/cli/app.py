"""The command group, and what all commands share."""

import contextlib
import json
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, NoReturn, TextIO

import typer

import forge_supervisor
from forge_supervisor.events import Emit
from forge_supervisor.text import Redactor, printable

EXAMPLES = """\b
Examples:
  forge-supervisor demo                       see it work, with no account
  forge-supervisor init                       find the plan and the checks, and write a config
  forge-supervisor run epic-4 --verify 'make test'
  forge-supervisor -C ~/code/shop status
"""


def group(description: str, **options: Any) -> typer.Typer:
    return typer.Typer(
        help=description,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        **options,
    )


app = group(
    "Work through a markdown task list, one fresh coding agent a task, under a token ceiling that holds.",
    epilog=EXAMPLES,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
PlanOption = Annotated[
    list[str] | None,
    typer.Option(
        "--plan", metavar="PATH", help="A task file, a folder or a glob. Repeatable. Default: progress.md."
    ),
]
ContainOption = Annotated[
    bool, typer.Option("--contain", help="Run the agent and the checks under bubblewrap.")
]
BranchOption = Annotated[
    str | None,
    typer.Option("--branch", metavar="NAME", help="The branch that tasks land on. Default: the last run's."),
]
UnitOption = Annotated[
    str | None,
    typer.Option("--unit", metavar="leaf|parent|auto", help="What one session gets. Default: leaf."),
]
ReadAsOption = Annotated[
    str | None,
    typer.Option("--read-as", metavar="NAME", help="For a plan that reads in two ways."),
]
EpicArgument = Annotated[str | None, typer.Argument(metavar="[EPIC]", help="Only this epic, such as epic-4.")]
TaskArgument = Annotated[str, typer.Argument(metavar="ID", help="A task's id, as `tasks` lists it.")]


@dataclass
class _Invocation:
    folder: Path = Path()
    json_logs: bool = False


invocation = _Invocation()


def _version(asked: bool) -> None:
    if asked:
        print(f"forge-supervisor {forge_supervisor.__version__}")
        raise typer.Exit


@app.callback()
def options(
    folder: Annotated[Path, typer.Option("-C", metavar="DIR", help="Act as if started in DIR.")] = Path(),
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    invocation.folder = folder


def supervisor(**flags: Any) -> "forge_supervisor.Supervisor":
    """A switch that is off was not given, and so leaves the setting alone."""
    given = {name: value for name, value in flags.items() if value is not False}
    return forge_supervisor.Supervisor(invocation.folder, **given)


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM", "dumb") != "dumb"


@contextlib.contextmanager
def live_view(
    wanted: bool = True, steered: "forge_supervisor.Supervisor | None" = None
) -> Iterator[list[Emit]]:
    """The listener that draws a run on the terminal, if there is one. Its keys act on `steered`."""
    if not (wanted and is_terminal(sys.stderr)):
        yield []
        return
    from forge_supervisor.views.screen import following

    with following(steered, Redactor(os.environ), steered.request.state if steered else None) as tracker:
        yield [tracker]


def say(text: str) -> None:
    if text:
        print(Redactor(os.environ)(printable(text)), flush=True)


def note(text: str) -> None:
    """On standard error, which keeps JSON whole."""
    print(f"note: {Redactor(os.environ)(printable(text))}", file=sys.stderr)


def show(value: Any, text: str, as_json: bool) -> None:
    if as_json:
        print(json.dumps(Redactor(os.environ).scrub(value), indent=2), flush=True)
    else:
        say(text)


def fail(message: str, exit_code: int) -> NoReturn:
    message = Redactor(os.environ)(printable(message))
    if invocation.json_logs:
        line = {
            "timestamp": datetime.now(UTC).isoformat(),
            "level": "error",
            "event": "error",
            "message": message,
        }
        print(json.dumps(line), file=sys.stderr)
    else:
        print(f"error: {message}", file=sys.stderr)
    sys.exit(exit_code)
