"""The commands for a first visit."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from forge_supervisor.cli.app import (
    AsJson,
    PlanOption,
    app,
    invocation,
    live_view,
    say,
    show,
    supervisor,
)


@app.command()
def init(
    offline: Annotated[
        bool, typer.Option("--offline", help="Do not download tiktoken's vocabulary.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write a commented config and a starter plan. Nothing is overwritten."""
    from forge_supervisor.onboarding.init import initialise

    steps = initialise(supervisor().project, download=not offline)
    show({"steps": steps}, "\n".join(steps), as_json)


@app.command(epilog="Example: forge-supervisor doctor --fix")
def doctor(
    plan: PlanOption = None,
    agent: Annotated[str | None, typer.Option(metavar="NAME", help="Examine this agent.")] = None,
    fix: Annotated[
        bool, typer.Option("--fix", help="Download tiktoken's vocabulary if it is missing.")
    ] = False,
    call: Annotated[bool, typer.Option("--call", help="Make one small, paid model call too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Examine the set-up, and give a fix for each fault."""
    import asyncio

    from forge_supervisor.onboarding.doctor import examine

    findings = asyncio.run(examine(invocation.folder, {"plan": plan, "agent": agent}, fix=fix, call=call))
    lines = []
    for finding in findings:
        lines.append(f"{finding.status:8} {finding.check}: {finding.message}")
        if finding.fix:
            lines.append(f"{'':8} Fix: {finding.fix}")
    show(list(map(asdict, findings)), "\n".join(lines), as_json)
    raise typer.Exit(next((finding.exit_code for finding in findings if finding.exit_code), 0))


@app.command(epilog="Example: forge-supervisor demo --keep /tmp/logstat")
def demo(
    keep: Annotated[Path | None, typer.Option(metavar="DIR", help="Work in DIR, and leave it there.")] = None,
) -> None:
    """Watch it work, with a scripted model. It needs no account."""
    from forge_supervisor.onboarding.demo import run_demo

    raise typer.Exit(run_demo(keep, say, live_view))


@app.command(epilog="Example: forge-supervisor schema > .forge/config.schema.json")
def schema() -> None:
    """Print the JSON Schema of .forge/config.yaml, for an editor."""
    from forge_supervisor.config import Settings

    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    show(dialect | Settings.model_json_schema(), "", as_json=True)
