"""Opening the host that the settings and the remote name."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from forge_supervisor.config.model import HostSettings
from forge_supervisor.errors import ConfigError
from forge_supervisor.hosts.address import Address, Kind, locate
from forge_supervisor.hosts.model import Host, UnavailableError
from forge_supervisor.hosts.tokens import find_token, for_git
from forge_supervisor.text import Redactor

if TYPE_CHECKING:
    import httpx


@contextlib.asynccontextmanager
async def open_host(
    settings: HostSettings, remote: str | None, environment: Mapping[str, str], redact: Redactor
) -> AsyncIterator[Host]:
    """`remote` is the remote's address, and `environment` one that still has the token."""
    from forge_supervisor.hosts import client, gitea, github

    address = locate(settings, remote)
    async with client.connect(address.url) as http:
        address = replace(address, kind=address.kind or await _ask_kind(http, address))
        if address.kind == "gitlab":
            raise ConfigError(
                f"{address.name} is a GitLab, where only `--branch` and `--push` work.",
                "Pull requests and issues need GitHub, Gitea or Forgejo. Open the merge request yourself.",
            )
        token = await asyncio.to_thread(find_token, address, environment)
        redact.learn({"HOST_TOKEN": token.value}, {"HOST_TOKEN": token.basic})
        # Over ssh, git has the user's key.
        git = for_git(address, token, environment) if (remote or "").startswith("http") else {}
        if address.kind == "github":
            yield github.GitHub(address, client.Client(http, github.api_of(address), token, redact), git)
        else:
            yield gitea.Gitea(address, client.Client(http, f"{address.url}/api/v1", token, redact), git)


async def _ask_kind(http: "httpx.AsyncClient", address: Address) -> Kind:
    """No token is sent: which one the host may see depends on the answer."""
    import httpx

    try:
        gitea, github, gitlab = [
            await http.get(f"{address.url}/api/{path}") for path in ("v1/version", "v3/meta", "v4/version")
        ]
    except httpx.HTTPError as error:
        raise UnavailableError(f"{address.url} did not answer: {str(error) or 'timed out'}.") from None
    if "x-github-request-id" in github.headers or "x-github-enterprise-version" in github.headers:
        return "github"
    if "x-gitlab-meta" in gitlab.headers or gitlab.text == '{"message":"401 Unauthorized"}':
        return "gitlab"
    # One that wants everybody signed in refuses, in its own words.
    if gitea.text.startswith(('{"version":', '{"message":"Only signed in user')):
        return "gitea"
    if gitea.is_server_error:
        raise UnavailableError(f"{address.url} answered {gitea.status_code}.")
    raise ConfigError(
        f"{address.url} does not answer like GitHub, Gitea or Forgejo.",
        "Set `host.url` to its web address, and `host.kind`.",
    )
