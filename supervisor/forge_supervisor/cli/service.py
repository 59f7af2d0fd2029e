"""`serve`, and the `service` commands."""

import contextlib
import os
import tempfile
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from forge_supervisor.cli.app import AsJson, app, group, invocation, show, supervisor
from forge_supervisor.cli.managed import EnvFile, managed
from forge_supervisor.cli.web import WebPort, page_beside
from forge_supervisor.cli.work import DryRun, LoopOptions, show_preview, with_loop_options
from forge_supervisor.cli.worker import WORKER_FLAGS, worker_settings
from forge_supervisor.errors import ConfigError, NoMatchError

if TYPE_CHECKING:
    from forge_supervisor.config import Settings
    from forge_supervisor.daemon.units import Service
    from forge_supervisor.loop.request import Request

commands = group("Run `serve` or `worker` under systemd or launchd, one of each a folder.")
app.add_typer(commands, name="service")

Metrics = Annotated[
    str | None, Option(metavar="HOST:PORT", help="Serve Prometheus metrics. A bare port is on loopback.")
]
AsWorker = Annotated[bool, Option("--worker", help="The service of `worker` in this folder, not of `serve`.")]
WorkerName = Annotated[
    str | None, Option("--name", metavar="NAME", help="With --worker: its name. Default: this machine's.")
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
    with managed(env_file):
        pinned = None
        if options.branch and not land_on:
            pinned, land_on = _meaning_of_branch(options, options.branch, installed=billing is not None)
        project = replace(options, branch=land_on).supervisor(metrics)
        if dry_run:
            show_preview(project.preview(options.epic), as_json=False)
        else:
            with page_beside(project, web):
                project.serve(options.epic, branch=pinned, billing=billing)


def _meaning_of_branch(options: LoopOptions, name: str, *, installed: bool) -> tuple[str | None, str | None]:
    """The branch that must be checked out, or else the one to land on. A service file always means the first."""
    from forge_supervisor.loop.branches.names import is_template

    commit = replace(options, branch=None).supervisor().request.load().settings.commit
    if installed:
        return None if commit.branch else name, None
    return (None, name) if is_template(name) or commit.branch or commit.push else (name, None)


@dataclass(frozen=True)
class _Described:
    service: "Service"
    settings: "Settings"
    request: "Request | None" = None
    """A worker has none."""
    bills_here: bool = True


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _words(flags: Mapping[str, Any]) -> list[str]:
    words = []
    for name, value in flags.items():
        flag = "--land-on" if name == "branch" else _flag(name)
        if value is True:
            words.append(flag)
        elif isinstance(value, list):
            words += [word for each in value for word in (flag, each)]
        else:
            words += [flag, str(value)]
    return words


def _describe(
    options: LoopOptions,
    metrics: str | None,
    web: int | None,
    env_file: Path | None,
    worker: bool,
    name: str | None,
) -> _Described:
    env_file = env_file and (invocation.folder / env_file).resolve()
    if worker:
        return _describe_worker(asdict(options) | {"metrics": metrics, "web": web}, name, env_file)
    if name is not None:
        raise ConfigError("--name is a worker's name.", "Add --worker, or leave it out.")
    return _describe_supervisor(options, metrics, web, env_file)


def _describe_supervisor(
    options: LoopOptions, metrics: str | None, web: int | None, env_file: Path | None
) -> _Described:
    from forge_supervisor.daemon import service
    from forge_supervisor.web import require_extra

    request = replace(options.supervisor(metrics).request, epic=options.epic)
    root, settings = request.project.root, request.load().settings
    env_file = env_file or service.default_env_file(root, "supervisor")
    service.refuse_credentials("--remote", options.remote or "", env_file)
    arguments = [options.epic] if options.epic else []
    arguments += _words(request.flags)
    if web is not None:
        require_extra()
        arguments += ["--web", str(web)]
    bills_here = not service.has_workers(root, request.flags, env_file)
    if not bills_here:
        _cluster_settings(root, request.flags, env_file)
    described = service.for_supervisor(root, settings, arguments, env_file, bills_here=bills_here)
    return _Described(described, settings, request, bills_here)


def _describe_worker(options: Mapping[str, Any], name: str | None, env_file: Path | None) -> _Described:
    from forge_supervisor.daemon import service

    flags = {key: value for key, value in options.items() if value is not False and value not in (None, [])}
    if strange := ["EPIC" if key == "epic" else _flag(key) for key in flags if key not in WORKER_FLAGS]:
        raise ConfigError(f"A worker has no use for {', '.join(strange)}.", "Give that to the supervisor.")
    root = invocation.folder.resolve()
    env_file = env_file or service.default_env_file(root, "worker")
    given = flags | ({"name": name} if name else {})
    for key, value in given.items():
        service.refuse_credentials(_flag(key), str(value), env_file)
    settings = _cluster_settings(root, flags, env_file)
    return _Described(service.for_worker(root, settings, _words(given), env_file), settings)


def _cluster_settings(root: Path, flags: Mapping[str, Any], env_file: Path) -> "Settings":
    """The settings as the service will have them. Raises unless they name a server and a remote."""
    from forge_supervisor.config.sources import read_env_file

    settings = worker_settings(root, read_env_file(env_file), flags)
    from forge_supervisor.cluster.remote import address_of

    address_of(settings.cluster, root)
    return settings


def _refuse_what_cannot_start(described: _Described) -> None:
    from forge_supervisor.contain import containment_for
    from forge_supervisor.loop.opening import refuse_bad_input
    from forge_supervisor.project import Project

    request, settings = described.request, described.settings
    if request:
        # A service waits for a folder or a glob to hold a plan.
        with contextlib.suppress(NoMatchError):
            refuse_bad_input(request, settings, need_agent=False)
        containment_for(settings, request.project, os.environ)
    elif settings.contain.enabled:
        # A worker has no repository until it starts.
        with tempfile.TemporaryDirectory() as scratch:
            top = Path(scratch).resolve()
            (top / ".git").mkdir()
            containment_for(settings, Project(top, top, top / ".git", top / ".git"), os.environ)


@commands.command(epilog="Example: forge-supervisor service install epic-4 --max-cost 50")
@with_loop_options
def install(
    options: LoopOptions,
    metrics: Metrics = None,
    web: WebPort = None,
    env_file: EnvFile = None,
    worker: AsWorker = False,
    name: WorkerName = None,
    manager: Manager = None,
    start: Annotated[bool, Option(help="Enable and start it now.")] = True,
    as_json: AsJson = False,
) -> None:
    """Install and start the service, for this branch and this billing source.

    With --worker it takes the options of `worker`, and needs no repository.
    """
    from forge_supervisor.daemon import service

    described = _describe(options, metrics, web, env_file, worker, name)
    _refuse_what_cannot_start(described)
    steps = service.install(
        described.service,
        described.settings,
        manager or service.NATIVE,
        start=start,
        bills_here=described.bills_here,
    )
    show({"name": described.service.name, "steps": steps}, "\n".join(steps), as_json)


@commands.command("print")
@with_loop_options
def print_service(
    options: LoopOptions,
    metrics: Metrics = None,
    web: WebPort = None,
    env_file: EnvFile = None,
    worker: AsWorker = False,
    name: WorkerName = None,
    manager: Manager = None,
) -> None:
    """Print the file that `install` would write."""
    from forge_supervisor.daemon import service

    described = _describe(options, metrics, web, env_file, worker, name)
    print(service.render(described.service, manager or service.NATIVE), end="")


@commands.command()
def uninstall(worker: AsWorker = False, manager: Manager = None, as_json: AsJson = False) -> None:
    """Stop the service and remove it."""
    from forge_supervisor.daemon import service

    if worker:
        steps = service.uninstall(invocation.folder.resolve(), "worker", manager)
    else:
        steps = service.uninstall(supervisor().project.root, "supervisor", manager)
    show({"steps": steps}, "\n".join(steps), as_json)
