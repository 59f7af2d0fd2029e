"""What Codex needs from the user's home folder and environment."""

import re
from collections.abc import Mapping
from pathlib import Path

from forge_supervisor.agents.clis import providers, user_files
from forge_supervisor.agents.clis.user_files import section
from forge_supervisor.agents.needs import Login, Needs, entries
from forge_supervisor.config import AgentSettings

SETTINGS = ("*.toml", "AGENTS*.md", "hooks.json", "hooks", "rules", "skills", "models_cache.json")
TOKENS = ("id_token", "access_token", "refresh_token", "last_refresh")
SYSTEM = Path("/etc/codex/config.toml")


def folder(environment: Mapping[str, str]) -> Path:
    return user_files.folder_of(environment, "CODEX_HOME", ".codex")


def needs(own: AgentSettings, environment: Mapping[str, str]) -> Needs:
    home = folder(environment)
    skills = user_files.home_of(environment) / ".agents/skills"
    files = Needs((home,), (*entries(home, *SETTINGS), skills), (Login(home / "auth.json", TOKENS),))
    config = user_files.read(SYSTEM) | user_files.read(home / "config.toml")
    return files | _provider(config, " ".join((*own.command, *own.args)), environment) | _servers(config, own)


def _provider(config: Mapping[str, object], arguments: str, environment: Mapping[str, str]) -> Needs:
    profile = section(config, "profiles", str(config.get("profile")))
    chosen = profile.get("model_provider") or config.get("model_provider") or "openai"
    name = [str(chosen), *re.findall(r"\bmodel_provider\s*=\W*([\w-]+)", arguments)][-1]
    provider = section(config, "model_providers", name)
    keys = [provider.get("env_key"), *section(provider, "env_http_headers").values()]
    keys += re.findall(r"\benv_key\s*=\W*(\w+)", arguments)
    named = Needs(variables=("CODEX_*", *(str(key) for key in keys if key)))
    return named | providers.needs_of(name, environment)


def _servers(config: Mapping[str, object], own: AgentSettings) -> Needs:
    keys = []
    for server in (section(config, "mcp_servers", name) for name in own.mcp):
        keys += [server.get("bearer_token_env_var"), *(server.get("env_vars") or ())]
    return Needs(variables=tuple(key for key in keys if isinstance(key, str)))
