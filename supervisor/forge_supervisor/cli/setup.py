"""The commands for a first visit."""

import functools
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from forge_supervisor.cli.app import (
    AsJson,
    ContainOption,
    PlanOption,
    app,
    invocation,
    live_view,
    say,
    show,
    supervisor,
)


@app.command(epilog="Example: forge-supervisor init --plan docs/tasks.md")
def init(
    plan: PlanOption = None,
    no_check: Annotated[bool, typer.Option("--no-check", help="Run none of the project's commands.")] = False,
    offline: Annotated[
        bool, typer.Option("--offline", help="Do not download tiktoken's vocabulary.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Find the plan and the checks, write them into a config, and run the checks once."""
    from forge_supervisor.onboarding.init import initialise

    steps = initialise(
        supervisor(plan=plan).request,
        download=not offline,
        check=not no_check,
        ask=_ask_which if sys.stdin.isatty() and sys.stdout.isatty() and not as_json else None,
        tell=(lambda _: None) if as_json else say,
    )
    show({"steps": steps}, "", as_json)


def _ask_which(names: Sequence[str]) -> int | None:
    answers = {str(index + 1): index for index in range(len(names))} | {"": None}
    while True:
        answer = typer.prompt("Which is the plan? (its number, or Enter for none)", "", show_default=False)
        if answer.strip() in answers:
            return answers[answer.strip()]


@app.command(epilog="Example: forge-supervisor doctor --fix")
def doctor(
    plan: PlanOption = None,
    agent: Annotated[str | None, typer.Option(metavar="NAME", help="Examine this agent.")] = None,
    fix: Annotated[
        bool, typer.Option("--fix", help="Download tiktoken's vocabulary if it is missing.")
    ] = False,
    call: Annotated[bool, typer.Option("--call", help="Make one small, paid model call too.")] = False,
    contain: ContainOption = False,
    as_json: AsJson = False,
) -> None:
    """Examine the set-up, and give a fix for each fault."""
    import asyncio

    from forge_supervisor.onboarding.doctor import examine

    flags = {"plan": plan, "agent": agent, "contain": contain or None}
    findings = asyncio.run(examine(invocation.folder, flags, fix=fix, call=call))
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
    web: Annotated[
        bool, typer.Option("--web", help="Show the web page too, with a question to answer, until Ctrl+C.")
    ] = False,
) -> None:
    """Watch it work, with a scripted model. It needs no account."""
    from forge_supervisor.onboarding.demo import run_demo
    from forge_supervisor.web import in_passing, require_extra

    if web:
        require_extra()
    page = functools.partial(in_passing, port=0) if web else None
    raise typer.Exit(run_demo(keep, say, live_view, page))


@app.command(epilog="Example: forge-supervisor schema > .forge/config.schema.json")
def schema() -> None:
    """Print the JSON Schema of .forge/config.yaml, for an editor."""
    from forge_supervisor.config import Settings

    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    show(dialect | Settings.model_json_schema(), "", as_json=True)
