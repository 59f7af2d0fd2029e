"""Each agent's window, and how firmly the ceiling holds on it. It answers outside a repository too."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from forge_supervisor import config
from forge_supervisor.agents import registry
from forge_supervisor.errors import GitError
from forge_supervisor.project import find_project
from forge_supervisor.store import Ledger, StateFolder


def limits(folder: Path, ceiling: str | None) -> list[dict[str, Any]]:
    try:
        project = find_project(folder)
        root, state = project.root, project.state
    except GitError:
        root, state = folder, folder / ".git/forge"
    settings = config.load(root, os.environ, {"ceiling": ceiling}).settings
    names = dict.fromkeys([*registry.adapter_names(), *settings.agents])
    with Ledger(StateFolder(state)) as ledger:
        return [_row(settings, ledger, name) for name in names]


def _row(settings: config.Settings, ledger: Ledger, name: str) -> dict[str, Any]:
    reported = ledger.fact(registry.window_key(registry.describe(settings, name)))
    agent = registry.describe(settings, name, window=reported)
    capabilities = registry.adapter_class(agent.adapter).capabilities
    lines = registry.limits_for(settings, agent)
    return {
        "agent": name,
        "window": agent.window,
        "safe_limit": agent.safe_limit,
        "output_reserve": agent.output_reserve,
        "ceiling": lines.ceiling,
        "max_context": lines.max_context,
        "enforcement": capabilities.enforcement,
        "untested": agent.adapter in registry.UNTESTED,
        **asdict(capabilities),
    }
