"""What the user's, the project's and the organisation's settings tell Claude Code."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path

from forge_supervisor.agents.adapter import Json
from forge_supervisor.agents.clis import user_files
from forge_supervisor.agents.clis.user_files import section
from forge_supervisor.agents.needs import Login, Needs, entries

MANAGED = Path("/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code")

SETTINGS = ("settings.json", "CLAUDE.md", "rules", "skills", "hooks", "plugins", "output-styles", "*.sh")
HISTORY = ("projects", "githubRepoPaths")
"""The parts of its state that tell of other projects."""


def _folder(environment: Mapping[str, str]) -> Path:
    return user_files.folder_of(environment, "CLAUDE_CONFIG_DIR", ".claude")


def _state_file(environment: Mapping[str, str]) -> Path:
    return user_files.folder_of(environment, "CLAUDE_CONFIG_DIR", "") / ".claude.json"


def _state(environment: Mapping[str, str]) -> Json:
    return user_files.read(_state_file(environment))


def needs(environment: Mapping[str, str]) -> Needs:
    folder = _folder(environment)
    login = Login(folder / ".credentials.json", ("accessToken", "refreshToken", "expiresAt"))
    keys = ("ANTHROPIC_*", "CLAUDE_CODE_*", "MAX_*_TOKENS")
    return Needs((folder,), entries(folder, *SETTINGS), (login,), keys)


def state_for(environment: Mapping[str, str], root: Path, kept: tuple[str, ...]) -> dict[Path, bytes]:
    """Its state file, less other projects and the MCP servers that are not `kept`, which may hold secrets."""

    def pruned(part: Json) -> Json:
        wanted = {name: server for name, server in section(part, "mcpServers").items() if name in kept}
        return {key: value for key, value in part.items() if key not in HISTORY} | {"mcpServers": wanted}

    state = _state(environment)
    projects = section(state, "projects")
    here = {name: pruned(section(projects, name)) for name in projects if root.is_relative_to(name)}
    return {_state_file(environment): json.dumps(pruned(state) | {"projects": here}).encode()}


def layers(environment: Mapping[str, str], root: Path | None) -> list[Json]:
    """Each wins over those before it."""
    paths = [_folder(environment) / "settings.json"]
    if root:
        paths += [root / ".claude/settings.json", root / ".claude/settings.local.json"]
    paths += [MANAGED / "managed-settings.json", *sorted(MANAGED.glob("managed-settings.d/*.json"))]
    return [user_files.read(path) for path in paths]


def variables(environment: Mapping[str, str], root: Path | None) -> dict[str, str]:
    """Its environment, once it has applied the `env` of its settings."""
    found = dict(environment)
    for layer in (_state(environment), *layers(environment, root)):
        found |= {name: str(value) for name, value in section(layer, "env").items()}
    return found


def servers(environment: Mapping[str, str], root: Path) -> set[str]:
    state = _state(environment)
    names = set(section(state, "mcpServers"))
    for folder in (root, *root.parents):
        names.update(section(state, "projects", str(folder), "mcpServers"))
    files = [*user_files.upwards(root, ".mcp.json"), MANAGED / "managed-mcp.json"]
    return names | user_files.names_under("mcpServers", files)


def skill_folders(environment: Mapping[str, str], root: Path) -> list[Path]:
    return [MANAGED / ".claude/skills", _folder(environment) / "skills", root / ".claude/skills"]
