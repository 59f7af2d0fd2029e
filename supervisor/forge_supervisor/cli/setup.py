"""The commands for a first visit."""

from pathlib import Path
from typing import Annotated

import typer

from forge_supervisor.cli.app import AsJson, app, project, say, show


@app.command()
def init(
    offline: Annotated[
        bool, typer.Option("--offline", help="Do not download tiktoken's vocabulary.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write a commented config and a starter plan. Nothing is overwritten."""
    from forge_supervisor.onboarding.init import initialise

    steps = initialise(project(), download=not offline)
    show({"steps": steps}, "\n".join(steps), as_json)


@app.command()
def demo(
    keep: Annotated[Path | None, typer.Option(metavar="DIR", help="Work in DIR, and leave it there.")] = None,
) -> None:
    """Watch the real loop and the real Claude Code, with a scripted model. Needs no account."""
    from forge_supervisor.onboarding.demo import run_demo

    raise typer.Exit(run_demo(keep, say))
