"""`worker`."""

import os
from typing import Annotated

from typer import Option

from forge_supervisor.cli.app import ContainOption, app, invocation
from forge_supervisor.cli.cluster import (
    NamespaceOption,
    RemoteOption,
    TaskQueueOption,
    TemporalOption,
    TlsOption,
)
from forge_supervisor.cli.service import EnvFile
from forge_supervisor.errors import ConfigError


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

    from forge_supervisor import config
    from forge_supervisor.cluster import require_extra
    from forge_supervisor.config.sources import read_env_file

    folder = invocation.folder.resolve()
    if env_file:
        os.environ.update(read_env_file(folder / env_file))
    flags = {
        "temporal": temporal,
        "remote": remote,
        "jobs": jobs,
        "namespace": namespace,
        "task_queue": task_queue,
    }
    flags |= {"tls": tls or None, "contain": contain or None, "log_format": log_format}
    settings = config.load(folder, os.environ, flags).settings
    invocation.json_logs = settings.log_format == "json"
    if settings.cluster.temporal is None:
        raise ConfigError("A worker needs a Temporal server.", "Give --temporal HOST:PORT.")
    require_extra()
    from forge_supervisor.daemon.worker import work

    asyncio.run(work(folder, settings, name))
