"""Which variables a contained process gets."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from forge_supervisor.text import looks_secret

DOORS = (
    *("SSH_AUTH_SOCK", "SSH_AGENT_PID", "GPG_AGENT_INFO", "DBUS_*_BUS_ADDRESS", "XDG_RUNTIME_DIR"),
    *("DOCKER_HOST", "CONTAINER_HOST", "CONTAINERD_ADDRESS", "BUILDKIT_HOST"),
    *("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "TMUX", "VSCODE_*", "*_ASKPASS"),
)
"""They lead to programs outside that would act for whoever asks."""
_ALSO_SECRET = ("*_PASS", "*_PWD", "*PASSPHRASE*", "*_AUTH", "*COOKIE*", "*_DSN", "*WEBHOOK*", "*_JWT")
_SESSIONS = ("OP_SESSION_*", "BW_SESSION")
# A proxy's address may hold a password, and nothing reaches the network without it.
_NEEDED = ("*_PROXY", "*_proxy", "TOKENIZERS_PARALLELISM")
_GIT_SETTINGS = ("GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_*", "GIT_CONFIG_VALUE_*", "GIT_CONFIG_PARAMETERS")
"""They often carry a header with a token, and git fails if only some of them are set."""
_CACHES = {
    "XDG_CACHE_HOME": "",
    "PIP_CACHE_DIR": "pip",
    "UV_CACHE_DIR": "uv",
    "npm_config_cache": "npm",
    "YARN_CACHE_FOLDER": "yarn",
    "BUN_INSTALL_CACHE_DIR": "bun",
    "DENO_DIR": "deno",
    "CARGO_HOME": "cargo",
    "GOCACHE": "go-build",
    "GOMODCACHE": "go-mod",
    "GRADLE_USER_HOME": "gradle",
    "NUGET_PACKAGES": "nuget",
    "COMPOSER_CACHE_DIR": "composer",
}


def _among(name: str, globs: Sequence[str]) -> bool:
    return any(fnmatchcase(name, glob) for glob in globs)


def _is_withheld(name: str, value: str) -> bool:
    if _among(name, _NEEDED):
        return False
    return looks_secret(name, value) or _among(name.upper(), DOORS + _ALSO_SECRET + _SESSIONS + _GIT_SETTINGS)


def passed_on(env: Mapping[str, str], kept: Sequence[str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if _among(name, kept) or not _is_withheld(name, value)}


def private_places(cache: Path, kept: Sequence[str]) -> dict[str, str]:
    """Where tools are to keep their caches and temporary files. A `kept` variable has its own value."""
    places = {"TMPDIR": "/tmp"} | {name: str(cache / folder) for name, folder in _CACHES.items()}
    return {name: place for name, place in places.items() if not _among(name, kept)}
