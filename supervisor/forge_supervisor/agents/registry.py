"""The agents that we know: their adapters and the limits of their context windows."""

import importlib
import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import cast

from forge_supervisor import events
from forge_supervisor.agents.adapter import Account, Adapter
from forge_supervisor.agents.spec import Profile
from forge_supervisor.config import AgentSettings, Settings
from forge_supervisor.errors import AgentUnusableError, ConfigError
from forge_supervisor.guard import Limits

SAFE_SHARE = 0.8
COMMAND = "command"
ENTRY_POINTS = "forge_supervisor.adapters"


@dataclass(frozen=True)
class Row:
    window: int
    output_reserve: int
    adapter: str = "command:CommandAgent"


ROWS = {
    "claude": Row(200_000, 8_000, "claude:Claude"),
    "codex": Row(272_000, 8_000, "codex:Codex"),
    "gemini": Row(1_000_000, 8_192, "gemini:Gemini"),
    "opencode": Row(100_000, 4_000, "opencode:Opencode"),
    "copilot": Row(32_000, 2_048, "copilot:Copilot"),
    "pi": Row(100_000, 4_000, "pi:Pi"),
    "cursor": Row(128_000, 4_096),
    "windsurf": Row(200_000, 8_000),
    COMMAND: Row(100_000, 4_000),
}


UNTESTED = ("cursor", "windsurf")
"""They have no way to be pointed at a scripted model, and so run as command agents."""


@cache
def _theirs() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=ENTRY_POINTS)}


def adapter_names() -> list[str]:
    return list(dict.fromkeys([*ROWS, *_theirs()]))


def _is_adapter(name: str) -> bool:
    return name in ROWS or name in _theirs()


def adapter_class(name: str) -> type[Adapter]:
    if name in ROWS:
        module, _, attribute = ROWS[name].adapter.partition(":")
        return cast(
            type[Adapter], getattr(importlib.import_module(f"{__package__}.clis.{module}"), attribute)
        )
    try:
        found = _theirs()[name].load()
    except Exception as error:
        raise ConfigError(
            f"The adapter `{name}` cannot be loaded: {error}.", "Mend or uninstall it."
        ) from None
    if not (isinstance(found, type) and issubclass(found, Adapter)):
        raise ConfigError(f"The entry point `{name}` is not an Adapter.", "Mend or uninstall it.")
    return found


def describe(
    settings: Settings, name: str | None = None, model: str | None = None, window: int | None = None
) -> Profile:
    """The default agent, or a named one. `window` is what the agent has reported, if anything."""
    default = name is None or (name == settings.agent and not settings.agent_command)
    if name is None and settings.agent_command:
        name = COMMAND
        own = settings.agents.get(name, AgentSettings()).model_copy(
            update={"command": settings.agent_command}
        )
    else:
        name = name or settings.agent
        own = settings.agents.get(name, AgentSettings())
    adapter = own.adapter or name
    if own.command and not own.adapter and not _is_adapter(name):
        adapter = COMMAND
    if not _is_adapter(adapter):
        known = ", ".join(dict.fromkeys([*(n for n in adapter_names() if n != COMMAND), *settings.agents]))
        fix = f"Use one of {known}; set agents.{name}.command; or use --agent-command."
        raise ConfigError(f"There is no agent or adapter called `{adapter}`.", fix)
    if default:
        model = model or settings.model
    own = own.model_copy(update={"model": model or own.model, "pty": own.pty or settings.pty})
    row = ROWS.get(adapter, ROWS[COMMAND])
    window = own.window or window or row.window
    reserve = own.output_reserve or row.output_reserve
    return Profile(name, adapter, own, window, own.safe_limit or int(window * SAFE_SHARE), reserve)


def profile(
    settings: Settings, name: str | None = None, model: str | None = None, window: int | None = None
) -> Profile:
    """As `describe`, for an agent that is to be run."""
    agent = describe(settings, name, model, window)
    adapter = adapter_class(agent.adapter)
    if not agent.settings.command and not adapter.program:
        fix = f"Set agents.{agent.name}.command in the config; docs/agents.md has recipes."
        raise ConfigError(f"The agent `{agent.name}` needs a command.", fix)
    if settings.sandbox and not adapter.capabilities.sandbox:
        fix = "Remove `sandbox: true` and use a container, or choose another agent; `limits` shows which have one."
        raise ConfigError(f"The agent `{agent.name}` has no sandbox that we can turn on.", fix)
    if settings.sandbox and settings.contain.enabled and os.geteuid() == 0:
        fix = "Run as another user, or choose one of `sandbox: true` and --contain."
        raise ConfigError("As root, the agent's own sandbox cannot start inside containment.", fix)
    for key, feature in (("mcp", "MCP servers"), ("skills", "skills")):
        if getattr(agent.settings, key) and not getattr(adapter.capabilities, key):
            fix = f"Remove agents.{agent.name}.{key}, or choose another agent."
            raise ConfigError(f"The agent `{agent.name}` has no {feature} that we can turn on.", fix)
    return agent


def window_key(agent: Profile) -> str:
    """Under which the ledger keeps the window that this agent and model reported."""
    return f"window:{agent.name}:{agent.settings.model}"


def limits_for(settings: Settings, agent: Profile) -> Limits:
    session = settings.session
    if agent.ceiling is not None:
        # Lines that were set for the usual ceiling would hold this one down.
        session = session.model_copy(update={"ceiling": agent.ceiling, "warning": None, "critical": None})
    lines = session.lines(agent.window)
    max_context = min(
        session.max_context or 2 * lines["ceiling"], agent.safe_limit, agent.window - agent.output_reserve
    )
    return Limits(**lines, max_context=max_context, count=session.count, enforce=session.guard)


def environment_for(agent: Profile, settings: Settings, ours: Mapping[str, str]) -> dict[str, str]:
    dropped = (*settings.drop_env, *adapter_class(agent.adapter).hidden_variables)
    kept = {
        name: value for name, value in ours.items() if not any(fnmatchcase(name, glob) for glob in dropped)
    }
    return kept | agent.settings.env


def find_program(agent: Profile, environment: Mapping[str, str], root: Path) -> str:
    adapter = adapter_class(agent.adapter)
    program = agent.settings.command[0] if agent.settings.command else adapter.program
    wanted, complaint = program, "is not on PATH"
    if "/" in program:
        wanted, complaint = str(root / program), "is not an executable file"
    found = shutil.which(wanted, path=environment.get("PATH"))
    if found is None:
        raise AgentUnusableError(f"The agent `{program}` {complaint}.", adapter.install)
    return found


def require_servers(agent: Profile, environment: Mapping[str, str], root: Path) -> None:
    if not agent.settings.mcp:
        return
    known = adapter_class(agent.adapter).known_servers(environment, root)
    if unknown := [name for name in agent.settings.mcp if name not in known]:
        cause = f"The agent `{agent.name}` has no MCP server called `{unknown[0]}`."
        fix = f"Add it in the agent's own settings, or correct agents.{agent.name}.mcp."
        raise ConfigError(cause, f"{fix} It has: {', '.join(sorted(known)) or 'none'}.")


def account_for(
    agent: Profile, settings: Settings, ours: Mapping[str, str], root: Path | None = None
) -> Account:
    """Everything that says who is billed asks here. Without `root`, the project's settings are left out."""
    adapter, environment = adapter_class(agent.adapter), environment_for(agent, settings, ours)
    if root is None:
        return adapter.account(environment)
    return adapter.account_in(environment, root)


def billing(agent: Profile, settings: Settings, ours: Mapping[str, str], root: Path) -> events.Billing:
    account = account_for(agent, settings, ours, root)
    note = " (on a subscription, costs are notional)" if account.notional else ""
    return events.Billing(agent=agent.name, account=account.description + note, notional=account.notional)
