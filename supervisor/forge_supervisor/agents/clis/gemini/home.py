"""A private home for one session: links to the user's entries, and their settings merged with ours.

Nothing else can carry our hooks. Gemini CLI has no flag for settings, and skips a system settings file
that root does not own.
"""

import contextlib
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from forge_supervisor.agents.adapter import Json
from forge_supervisor.agents.clis import providers, user_files
from forge_supervisor.agents.clis.shapes import merged
from forge_supervisor.agents.needs import Login, Needs, entries
from forge_supervisor.errors import AgentUnusableError

SETTINGS = "settings.json"
UNLINKED = (SETTINGS, "tmp", "history", "projects.json", "extensions")
"""The CLI writes to these as it runs, or would load more from them."""
SHOWN = (
    *(".env", "*.md", "gemini-credentials.json", "google_accounts.json", "installation_id"),
    *("hooks", "policies", "skills"),
)
"""What it has of the user's folder when it is contained."""
DROPPED = ("mcpServers", "mcp", "ui")
PLAIN = ("security", "model", "context", "general")
"""Sections that have no place for a secret."""
_LITERAL = re.compile(r"(\$\w+|\$\{[^}]+\})|(?:(?!\$\w|\$\{[^}]+\}).)+", re.S)


def _users_home(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("GEMINI_CLI_HOME") or environment.get("HOME") or Path.home()).absolute()


def settings_file(environment: Mapping[str, str]) -> Path:
    return _users_home(environment) / ".gemini" / SETTINGS


def _users_settings(environment: Mapping[str, str]) -> Json:
    path = settings_file(environment)
    try:
        return {**user_files.loose_json(path.read_text("utf-8"))}
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, TypeError) as error:
        cause = f"Gemini CLI's settings in {path} cannot be read: {error}."
        raise AgentUnusableError(cause, "Correct that file.") from None


def chosen_login(environment: Mapping[str, str]) -> str:
    with contextlib.suppress(AgentUnusableError, KeyError, TypeError):
        return str(_users_settings(environment)["security"]["auth"]["selectedType"])
    return ""


def needs(environment: Mapping[str, str]) -> Needs:
    folder = settings_file(environment).parent
    settings = (*entries(folder, *SHOWN), _users_home(environment) / ".agents/skills")
    login = Login(folder / "oauth_creds.json", ("access_token", "refresh_token", "id_token", "expiry_date"))
    own = Needs((folder,), settings, (login,), ("GEMINI_*", "GOOGLE_API_KEY"))
    by_variable = environment.get("GOOGLE_GENAI_USE_VERTEXAI") == "true"
    if by_variable or chosen_login(environment) == "vertex-ai":
        return own | providers.google_cloud(environment)
    return own


def servers(environment: Mapping[str, str], root: Path) -> set[str]:
    files = [folder / ".gemini" / SETTINGS for folder in (_users_home(environment), root)]
    return user_files.names_under("mcpServers", files)


def _veiled(value: Any, variables: dict[str, str]) -> Any:
    """Moves text into variables, which the CLI expands as it loads, so that no secret reaches the disk."""

    def refer(found: re.Match[str]) -> str:
        if found[1]:
            return found[1]
        name = f"FORGE_GEMINI_TEXT_{len(variables)}"
        variables[name] = found[0]
        return f"${{{name}}}"

    if isinstance(value, dict):
        return {key: _veiled(inner, variables) for key, inner in value.items()}
    if isinstance(value, list):
        return [_veiled(inner, variables) for inner in value]
    return _LITERAL.sub(refer, value) if isinstance(value, str) else value


def merged_settings(
    environment: Mapping[str, str], ours: Json, kept: tuple[str, ...]
) -> tuple[bytes, dict[str, str]]:
    """The session's settings file, and the variables that it refers to. Blocks on the file system."""
    variables: dict[str, str] = {}
    given = _users_settings(environment)
    wanted = {key: value for key, value in given.items() if key not in DROPPED}
    defined = user_files.section(given, "mcpServers")
    wanted["mcpServers"] = {name: server for name, server in defined.items() if name in kept}
    theirs = {key: value if key in PLAIN else _veiled(value, variables) for key, value in wanted.items()}
    for section, key in (("tools", "core"), ("model", "summarizeToolOutput")):
        if isinstance(theirs.get(section), dict):
            theirs[section].pop(key, None)
    if isinstance(switch := theirs.get("hooksConfig"), dict) and switch.get("enabled") is False:
        # Turning hooks on for ours must not turn theirs on.
        theirs.pop("hooks", None)
    return json.dumps(merged(theirs, ours)).encode(), variables


def build(folder: Path, environment: Mapping[str, str], settings: bytes) -> dict[str, str]:
    """Returns the variable that makes the CLI use it. Blocks on the file system."""
    source = _users_home(environment)
    (folder / ".gemini").mkdir(mode=0o700, parents=True)
    for entry in (source / ".env", source / ".agents", *source.glob(".gemini/*")):
        if entry.name not in UNLINKED and entry.exists():
            (folder / entry.relative_to(source)).symlink_to(entry)
    (folder / ".gemini" / SETTINGS).write_bytes(settings)
    return {"GEMINI_CLI_HOME": str(folder)}
