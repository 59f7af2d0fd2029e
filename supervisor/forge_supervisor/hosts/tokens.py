"""Finding a host's token, and keeping it from everything that we start."""

import base64
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field

from forge_supervisor.config.model import HostSettings
from forge_supervisor.contain.outside import users_path
from forge_supervisor.hosts.address import Address
from forge_supervisor.hosts.model import AccessError
from forge_supervisor.process.host_tokens import ENTERPRISE, GITEA, GITHUB
from forge_supervisor.process.host_tokens import without_tokens as without_tokens
from forge_supervisor.project import own_environment

GH_SECONDS = 20


@dataclass(frozen=True)
class Token:
    value: str = field(repr=False)
    origin: str
    """Where it was found, for messages."""

    @property
    def basic(self) -> str:
        """As git sends it."""
        return base64.b64encode(f"x-access-token:{self.value}".encode()).decode()


def in_use(settings: HostSettings) -> bool:
    return any((settings.pr, settings.follow, settings.label, settings.kind, settings.url, settings.repo))


def work_environment(settings: HostSettings) -> dict[str, str]:
    """For agents, checks, hooks and set-up commands."""
    environment = own_environment() | users_path()
    return without_tokens(environment) if in_use(settings) else environment


def find_token(address: Address, environment: Mapping[str, str]) -> Token:
    """Only a token of the host's own kind is offered to it."""
    if address.kind != "github":
        token, fix = _from_variables(GITEA, environment), "Set GITEA_TOKEN."
    else:
        names = GITHUB if address.is_github_cloud else ENTERPRISE + GITHUB
        token = _from_variables(names, environment) or _from_gh(address, environment)
        fix = "Set GH_TOKEN or GITHUB_TOKEN, or run `gh auth login`."
    if token is None:
        raise AccessError(f"There is no token for {address.name}.", fix)
    if not all("!" <= character <= "~" for character in token.value):
        raise AccessError(f"The token from {token.origin} holds a character that no token has.", fix)
    return token


def for_git(address: Address, token: Token, environment: Mapping[str, str]) -> dict[str, str]:
    """Settings for one git command, after any that the environment has. Unlike `-c`, `ps` does not show them."""
    scope = f"http.{address.url}/"
    settings = [
        # An empty one drops the headers that other config adds, such as a CI job's own token.
        (f"{scope}.extraHeader", ""),
        (f"{scope}.extraHeader", f"Authorization: Basic {token.basic}"),
        # git would take the header along to another host, and a hook would inherit it.
        (f"{scope}.followRedirects", "false"),
        ("core.hooksPath", "/dev/null"),
    ]
    first = int(environment.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for n, (key, value) in enumerate(settings, first):
        variables |= {f"GIT_CONFIG_KEY_{n}": key, f"GIT_CONFIG_VALUE_{n}": value}
    return variables


def _from_variables(names: tuple[str, ...], environment: Mapping[str, str]) -> Token | None:
    tokens = (Token(environment.get(name, "").strip(), name) for name in names)
    return next((token for token in tokens if token.value), None)


def _from_gh(address: Address, environment: Mapping[str, str]) -> Token | None:
    try:
        done = subprocess.run(
            ["gh", "auth", "token", "--hostname", address.name],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=GH_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    value = done.stdout.decode(errors="replace").strip()
    return Token(value, "`gh auth token`") if value and not done.returncode else None
