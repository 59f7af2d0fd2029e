"""What `doctor` and `preflight` say of a supervisor whose sessions and checks run on workers."""

import asyncio
import socket
from pathlib import Path

from forge_supervisor.cluster import require_extra
from forge_supervisor.cluster.remote import REFS, Remote, address_of, queue_for
from forge_supervisor.config.model import ClusterSettings
from forge_supervisor.errors import Exit, ForgeError
from forge_supervisor.git import Repo
from forge_supervisor.onboarding.findings import Finding, fault

THEIRS = "Sessions, checks and billing are the workers', so no agent or check is tried on this machine."
REMOTE_SECONDS = 30


def what_is_missing(settings: ClusterSettings, root: Path) -> list[Finding]:
    """As far as can be told without the network."""
    try:
        require_extra()
        address_of(settings, root)
    except ForgeError as error:
        return [fault("cluster", error)]
    return []


async def examine_cluster(settings: ClusterSettings, root: Path, repo: Repo) -> list[Finding]:
    theirs = Finding("workers", "ok", THEIRS)
    if missing := what_is_missing(settings, root):
        return [theirs, *missing]
    address = address_of(settings, root)
    server = await _server(settings, root, queue_for(settings, address))
    return [theirs, server, await _remote(Remote(repo, address))]


async def _server(settings: ClusterSettings, root: Path, queue: str) -> Finding:
    from forge_supervisor.cluster.server import Server

    try:
        server = Server(settings, root, f"doctor@{socket.gethostname()}")
        if await server.answers(queue):
            return Finding("temporal", "ok", f"Temporal at {server.address} answers. The queue is {queue}.")
    except ForgeError as error:
        return fault("temporal", error)
    cause = f"Temporal at {server.address} cannot be used ({server.trouble})."
    fix = "Start it, or check the address, `cluster.namespace`, the API key and the TLS settings."
    return Finding("temporal", "fault", cause, fix, Exit.BAD_INPUT)


async def _remote(remote: Remote) -> Finding:
    try:
        async with asyncio.timeout(REMOTE_SECONDS):
            await remote.tips(f"{REFS}/*")
    except ForgeError as error:
        return fault("remote", error)
    except TimeoutError:
        cause = f"{remote.name} did not answer in {REMOTE_SECONDS} s."
        return Finding("remote", "fault", cause, "Check `cluster.remote` and the network.", Exit.BAD_INPUT)
    return Finding("remote", "ok", f"{remote.name} answers. Pushing to it was not tried.")
