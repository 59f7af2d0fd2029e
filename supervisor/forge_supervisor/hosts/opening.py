"""Opening the host that the settings and the remote name."""

import contextlib
from collections.abc import AsyncIterator, Mapping

from forge_supervisor.config.model import HostSettings
from forge_supervisor.hosts.address import locate
from forge_supervisor.hosts.model import Host, HostError
from forge_supervisor.text import Redactor


@contextlib.asynccontextmanager
async def open_host(
    settings: HostSettings, remote: str | None, environment: Mapping[str, str], redact: Redactor
) -> AsyncIterator[Host]:
    """`remote` is the remote's address, and `environment` one that still has the token."""
    hosts: dict[str | None, Host] = {}
    address = locate(settings, remote)
    if address.kind not in hosts:
        raise HostError(f"{address.name} is not a host that we can work with.")
    yield hosts[address.kind]
