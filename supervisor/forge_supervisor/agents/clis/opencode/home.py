"""What opencode needs from the user's home folder and environment."""

import contextlib
import json
import re
from collections.abc import Mapping
from pathlib import Path

from forge_supervisor.agents.adapter import Json
from forge_supervisor.agents.clis import providers, user_files
from forge_supervisor.agents.clis.shapes import merged
from forge_supervisor.agents.clis.user_files import folder_of, section
from forge_supervisor.agents.needs import Login, Needs, entries
from forge_supervisor.config import AgentSettings

CONFIG = "OPENCODE_CONFIG_CONTENT"
CONFIG_FILES = ("opencode.json", "opencode.jsonc", "config.json")


def needs(own: AgentSettings, environment: Mapping[str, str]) -> Needs:
    home = user_files.home_of(environment)
    data = folder_of(environment, "XDG_DATA_HOME", ".local/share") / "opencode"
    state = folder_of(environment, "XDG_STATE_HOME", ".local/state") / "opencode"
    folders = [folder_of(environment, "XDG_CONFIG_HOME", ".config") / "opencode", home / ".opencode"]
    folders += _outside_the_project(environment, "OPENCODE_CONFIG_DIR")
    extra = _outside_the_project(environment, "OPENCODE_CONFIG")
    settings = [entry for folder in folders for entry in entries(folder, "*")]
    settings += [*extra, state / "model.json"]
    settings += [home / name for name in (".claude/CLAUDE.md", ".claude/skills", ".agents/skills")]
    login = Login(data / "auth.json", ("access", "refresh", "expires"))
    files = [*(folder / name for folder in folders for name in CONFIG_FILES), *extra]
    private = (data, state, *filter(Path.is_dir, folders))
    return Needs(private, tuple(settings), (login,)) | _keys(own, files, environment)


def _outside_the_project(environment: Mapping[str, str], variable: str) -> list[Path]:
    path = Path(environment.get(variable, ""))
    return [path] if path.is_absolute() else []


def _keys(own: AgentSettings, files: list[Path], environment: Mapping[str, str]) -> Needs:
    config: Json = {}
    for file in files:
        config = merged(config, user_files.read(file))
    with contextlib.suppress(ValueError):
        config = merged(config, section(json.loads(environment.get(CONFIG, ""))))
    model = providers.given_with("(?:--model|-m)", own.args) or own.model or str(config.get("model") or "")
    provider = providers.in_model(model)
    custom = section(config, "provider", provider) if provider else section(config, "provider")
    used = [custom, *(section(config, "mcp", name) for name in own.mcp)]
    named = [*re.findall(r"\{env:(\w+)\}", json.dumps(used)), *map(str, custom.get("env") or ())]
    return Needs(variables=("OPENCODE_*", *named)) | providers.needs_of(provider, environment)
