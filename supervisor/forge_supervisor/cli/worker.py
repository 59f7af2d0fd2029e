"""`worker`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from forge_supervisor.cli.app import ContainOption, app, invocation
from forge_supervisor.cli.cluster import (
    NamespaceOption,
    RemoteOption,
    TaskQueueOption,
    TemporalOption,
    TlsOption,
)
from forge_supervisor.cli.managed import EnvFile, managed
from forge_supervisor.errors import ConfigError

if TYPE_CHECKING:
    from forge_supervisor.config import Settings

WORKER_FLAGS = ("temporal", "remote", "jobs", "namespace", "task_queue", "tls", "contain", "log_format")
"""The options of `run` that `worker` has too."""


def worker_settings(folder: Path, environment: Mapping[str, str], flags: Mapping[str, Any]) -> "Settings":
    """Raises if no worker could start with them."""
    from forge_supervisor import config
    from forge_supervisor.cluster import require_extra

    if not folder.is_dir():
        raise ConfigError(f"{folder} is not a folder.", "Give -C the folder for the worker to start in.")
    settings = config.load(folder, environment, flags).settings
    if settings.cluster.temporal is None:
        raise ConfigError("A worker needs a Temporal server.", "Give --temporal HOST:PORT.")
    require_extra()
    return settings


@app.command(
    epilog="Example: forge-supervisor worker --temporal build-1:7233 --remote git@host:shop.git --jobs 4"
)
def worker(
    temporal: TemporalOption = None,
    remote: RemoteOption = None,
    jobs: Annotated[int | None, Option(metavar="N", help="Sessions and checks at once. Default: 1.")] = None,
    name: Annotated[str | None, Option("--name", metavar="NAME", help="Default: this machine's.")] = None,
    namespace: NamespaceOption = None,
    task_queue: TaskQueueOption = None,
    tls: TlsOption = False,
    contain: ContainOption = False,
    env_file: EnvFile = None,
    log_format: Annotated[
        str | None, Option(metavar="text|json", help="For the log on standard error.")
    ] = None,
) -> None:
    """Run sessions and checks for a supervisor on another machine."""
    import asyncio

    folder = invocation.folder.resolve()
    flags = {
        "temporal": temporal,
        "remote": remote,
        "jobs": jobs,
        "namespace": namespace,
        "task_queue": task_queue,
    }
    flags |= {"tls": tls or None, "contain": contain or None, "log_format": log_format}
    invocation.json_logs = log_format == "json"
    with managed(env_file):
        settings = worker_settings(folder, os.environ, flags)
        invocation.json_logs = settings.log_format == "json"
        from forge_supervisor.daemon.worker import work

        asyncio.run(work(folder, settings, name))
