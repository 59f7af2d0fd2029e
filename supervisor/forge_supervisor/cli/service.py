"""`serve`, and the `service` commands."""

import contextlib
import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from forge_supervisor.cli.app import AsJson, app, fail, group, invocation, show, supervisor
from forge_supervisor.cli.web import WebPort, page_beside
from forge_supervisor.cli.work import DryRun, LoopOptions, show_preview, with_loop_options
from forge_supervisor.errors import Exit, ForgeError, NoMatchError

if TYPE_CHECKING:
    from forge_supervisor.daemon.units import Service
    from forge_supervisor.loop.request import Request

commands = group("Run `serve` under systemd or launchd, one service a project.")
app.add_typer(commands, name="service")

Metrics = Annotated[
    str | None, Option(metavar="HOST:PORT", help="Serve Prometheus metrics. A bare port is on loopback.")
]
EnvFile = Annotated[
    Path | None, Option(metavar="FILE", help="Keys and other variables, one NAME=value a line.")
]
Manager = Annotated[Literal["systemd", "launchd"] | None, Option(help="Default: this system's.")]


@app.command(epilog="Example: forge-supervisor serve --keep-going --metrics 9464")
@with_loop_options
def serve(
    options: LoopOptions,
    metrics: Metrics = None,
    web: WebPort = None,
    env_file: EnvFile = None,
    land_on: Annotated[
        str | None, Option(metavar="NAME", help="Land tasks on this branch, whatever is checked out.")
    ] = None,
    billing: Annotated[str | None, Option(hidden=True)] = None,
    dry_run: DryRun = False,
) -> None:
    """Run as a daemon, which waits when no task is open.

    Here a plain --branch NAME, with no --push, --pr or commit.branch, means: work only while NAME is checked out.
    """
    from forge_supervisor.config.sources import read_env_file
    from forge_supervisor.daemon.units import UNDER_LAUNCHD

    try:
        if env_file:
            os.environ.update(read_env_file(invocation.folder / env_file))
        pinned = None
        if options.branch and not land_on:
            pinned, land_on = _meaning_of_branch(options, options.branch, installed=billing is not None)
        project = replace(options, branch=land_on).supervisor(metrics)
        if dry_run:
            show_preview(project.preview(options.epic), as_json=False)
        else:
            with page_beside(project, web):
                project.serve(options.epic, branch=pinned, billing=billing)
    except ForgeError as error:
        if UNDER_LAUNCHD in os.environ and error.exit_code in (Exit.BAD_INPUT, Exit.LOCKED):
            fail(str(error), Exit.OK)
        raise


def _meaning_of_branch(options: LoopOptions, name: str, *, installed: bool) -> tuple[str | None, str | None]:
    """The branch that must be checked out, or else the one to land on. A service file always means the first."""
    from forge_supervisor.loop.branches.names import is_template

    commit = replace(options, branch=None).supervisor().request.load().settings.commit
    if installed:
        return None if commit.branch else name, None
    return (None, name) if is_template(name) or commit.branch or commit.push else (name, None)


def _describe(
    options: LoopOptions, metrics: str | None, web: int | None, env_file: Path | None
) -> tuple["Request", "Service"]:
    from forge_supervisor.daemon import service
    from forge_supervisor.web import require_extra

    request = replace(options.supervisor(metrics).request, epic=options.epic)
    arguments = [options.epic] if options.epic else []
    for name, value in request.flags.items():
        flag = "--land-on" if name == "branch" else f"--{name.replace('_', '-')}"
        if value is True:
            arguments.append(flag)
        elif isinstance(value, list):
            arguments += [word for each in value for word in (flag, each)]
        else:
            arguments += [flag, str(value)]
    if web is not None:
        require_extra()
        arguments += ["--web", str(web)]
    env_file = env_file and (invocation.folder / env_file).resolve()
    return request, service.describe(request.project, request.load().settings, arguments, env_file)


@commands.command(epilog="Example: forge-supervisor service install epic-4 --max-cost 50")
@with_loop_options
def install(
    options: LoopOptions,
    metrics: Metrics = None,
    web: WebPort = None,
    env_file: EnvFile = None,
    manager: Manager = None,
    start: Annotated[bool, Option(help="Enable and start it now.")] = True,
    as_json: AsJson = False,
) -> None:
    """Install and start the service, for this branch and this billing source."""
    from forge_supervisor.contain import containment_for
    from forge_supervisor.daemon import service
    from forge_supervisor.loop.opening import refuse_bad_input

    request, described = _describe(options, metrics, web, env_file)
    settings = request.load().settings
    # A service waits for a folder or a glob to hold a plan.
    with contextlib.suppress(NoMatchError):
        refuse_bad_input(request, settings, need_agent=False)
    containment_for(settings, request.project, os.environ)
    steps = service.install(request.project, settings, described, manager or service.NATIVE, start=start)
    show({"name": described.name, "steps": steps}, "\n".join(steps), as_json)


@commands.command("print")
@with_loop_options
def print_service(
    options: LoopOptions,
    metrics: Metrics = None,
    web: WebPort = None,
    env_file: EnvFile = None,
    manager: Manager = None,
) -> None:
    """Print the file that `install` would write."""
    from forge_supervisor.daemon import service

    print(service.render(_describe(options, metrics, web, env_file)[1], manager or service.NATIVE), end="")


@commands.command()
def uninstall(manager: Manager = None, as_json: AsJson = False) -> None:
    """Stop the service and remove it."""
    from forge_supervisor.daemon import service

    steps = service.uninstall(supervisor().project, manager)
    show({"steps": steps}, "\n".join(steps), as_json)
