"""Which of the supervisor's settings go to a worker. The rest are the worker's own."""

import json
from typing import Any

from forge_supervisor.config import AgentSettings, Settings
from forge_supervisor.errors import ConfigError
from forge_supervisor.text import Redactor

_SHARED: dict[str, Any] = {
    **dict.fromkeys(
        ("agent", "agent_command", "pty", "model", "sandbox", "drop_env", "limit_patterns"), True
    ),
    **dict.fromkeys(("session", "pruning", "pivots", "timeouts", "budgets"), True),
    "agents": {"__all__": set(AgentSettings.model_fields) - {"env"}},
    "commit": {"allow"},
    "worktree": {"setup"},
}


def shared(settings: Settings, redact: Redactor) -> dict[str, Any]:
    values = settings.model_dump(mode="json", include=_SHARED)
    for key, value in (values | {"verify": settings.verify}).items():
        if redact(text := json.dumps(value, ensure_ascii=False)) != text:
            cause = f"The setting `{key}` holds a secret, which would travel to the workers."
            raise ConfigError(cause, "Take it out, and set it in each worker's environment.")
    return values


def combined(values: dict[str, Any], own: Settings, *, contained: bool) -> Settings:
    """Where either side asks for more safety, that holds."""
    theirs = Settings.model_validate(values)
    agents = dict(theirs.agents)
    for name, agent in own.agents.items():
        local = {"env": agent.env, **({"command": agent.command} if agent.command else {})}
        agents[name] = agents.get(name, AgentSettings()).model_copy(update=local)
    return theirs.model_copy(
        update={
            "agents": agents,
            "sandbox": theirs.sandbox or own.sandbox,
            "drop_env": (*theirs.drop_env, *own.drop_env),
            "contain": own.contain.model_copy(update={"enabled": contained or own.contain.enabled}),
            "worktree": theirs.worktree.model_copy(update={"copy_files": own.worktree.copy_files}),
        }
    )
