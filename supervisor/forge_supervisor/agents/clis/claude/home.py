"""What the user's, the project's and the organisation's settings tell Claude Code."""

import sys
from collections.abc import Mapping
from pathlib import Path

from forge_supervisor.agents.adapter import Json
from forge_supervisor.agents.clis import user_files
from forge_supervisor.agents.clis.user_files import section

MANAGED = Path("/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code")


def _folder(environment: Mapping[str, str]) -> Path:
    return user_files.folder_of(environment, "CLAUDE_CONFIG_DIR", ".claude")


def _state(environment: Mapping[str, str]) -> Json:
    return user_files.read(user_files.folder_of(environment, "CLAUDE_CONFIG_DIR", "") / ".claude.json")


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
