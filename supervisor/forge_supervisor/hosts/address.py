"""Which host a remote is on, and which repository it is there."""

import ipaddress
import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import SplitResult, urlsplit

from forge_supervisor.config.model import HostSettings
from forge_supervisor.errors import ConfigError

Kind = Literal["github", "gitea", "forgejo", "gitlab"]

_KIND_BY_WORD: dict[str, Kind] = {
    "github": "github",
    "gitea": "gitea",
    "forgejo": "forgejo",
    "codeberg": "forgejo",
    "gitlab": "gitlab",
}
_WEB_NAMES = {"ssh.github.com": "github.com", "www.github.com": "github.com"}
_SCP_FORM = re.compile(r"((?:[^/@:]+@)?(?:\[[^]/]+\]|[^/:]+)):(?!//)/?(.*)")
_REPO = re.compile(r"(?!\.+/)[\w.-]+/(?!\.+$)[\w.-]+", re.ASCII)


@dataclass(frozen=True)
class Address:
    kind: Kind | None
    """None if the name does not tell. An open host's kind is known."""
    url: str
    """Of the host's web pages, with any sub-path and no final slash."""
    repo: str

    @property
    def name(self) -> str:
        return urlsplit(self.url).netloc

    @property
    def is_github_cloud(self) -> bool:
        return self.name == "github.com" or self.name.endswith(".ghe.com")


def locate(settings: HostSettings, remote: str | None) -> Address:
    url, repo = _from_remote(remote or "")
    if settings.url:
        url = _from_setting(settings.url)
    elif url.startswith("http:") and not _is_loopback(url):
        raise ConfigError(
            f"The remote is on {url}, where the token would travel unencrypted.",
            f"Use https, or accept that with `host.url: {url}`.",
        )
    repo = settings.repo or repo
    if not (url and repo):
        raise ConfigError(
            "The remote's address names no host and repository." if remote else "There is no such remote.",
            "Add one, name another with `commit.remote`, or set `host.url` and `host.repo`.",
        )
    kind = settings.kind or _kind_by_name(urlsplit(url).hostname or "")
    if kind != "gitlab" and not _REPO.fullmatch(repo):
        raise ConfigError(f"`{repo}` is not a repository's name.", "Set `host.repo` to owner/name.")
    return Address(kind, url, repo)


def _from_remote(remote: str) -> tuple[str, str]:
    """The web address and the repository. Either is empty if the remote does not tell it."""
    scp = _SCP_FORM.fullmatch(remote)
    parts = _split(f"ssh://{scp[1]}/{scp[2]}" if scp else remote)
    if parts is None:
        return "", ""
    folders = parts.path.strip("/").removesuffix(".git").split("/")
    repo = "/".join(folders[-2:]) if len(folders) > 1 else ""
    if parts.scheme in ("http", "https"):
        return "/".join([_origin(parts.scheme, parts, parts.port), *folders[:-2]]), repo
    return _origin("https", parts, None), repo


def _from_setting(url: str) -> str:
    parts = _split(url if "://" in url else f"https://{url}")
    if parts is None or parts.scheme not in ("http", "https"):
        raise ConfigError("`host.url` is not a web address.", "Write it like https://git.example.com.")
    return _origin(parts.scheme, parts, parts.port) + re.sub(r"(/api/v\d)?/*$", "", parts.path)


def _split(url: str) -> SplitResult | None:
    try:
        parts = urlsplit(url)
        return parts if parts.hostname and parts.port != 0 else None
    except ValueError:
        return None


def _origin(scheme: str, parts: SplitResult, port: int | None) -> str:
    """Without the name and password that the address may hold."""
    name = parts.hostname or ""
    name = f"[{name}]" if ":" in name else _WEB_NAMES.get(name, name)
    usual = port in (None, 443 if scheme == "https" else 80)
    return f"{scheme}://{name}" if usual else f"{scheme}://{name}:{port}"


def _is_loopback(url: str) -> bool:
    name = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


def _kind_by_name(name: str) -> Kind | None:
    return "github" if name.endswith(".ghe.com") else _KIND_BY_WORD.get(name.split(".")[0])
