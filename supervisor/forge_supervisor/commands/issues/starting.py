"""`sync` from outside a supervisor: what to ask for, and doing it in a project that has no plan yet."""

import os
from pathlib import Path

from forge_supervisor.commands import requests
from forge_supervisor.commands.issues.holding import has_many_branches
from forge_supervisor.commands.issues.syncing import sync
from forge_supervisor.config import Settings
from forge_supervisor.errors import ConfigError, PlanError
from forge_supervisor.loop import recovery
from forge_supervisor.loop.branches import stand_in
from forge_supervisor.loop.branches.view import viewing
from forge_supervisor.loop.opening import open_run
from forge_supervisor.loop.request import Request, locate_plans, patterns_of
from forge_supervisor.plan import discovery
from forge_supervisor.store import Ledger


def command_for(request: Request, label: str | None) -> requests.Sync:
    settings, project = request.load().settings, request.project
    label = label or settings.host.label
    if not label:
        raise ConfigError("No label says which issues are tasks.", "Give --label NAME, or set host.label.")
    named = request.named_plans
    if len(named) != 1 or patterns_of(project, settings):
        return requests.Sync(label)
    return requests.Sync(label, project.plan_key(project.root / named[0]))


async def sync_alone(request: Request, command: requests.Sync) -> requests.Synced:
    """When no supervisor is running."""
    settings = request.load().settings
    with Ledger(request.state) as ledger:
        settings = request.in_force(settings, ledger)
        new = plan_to_start(request, settings, ledger)
    on_branch = new is None and stand_in.is_needed(request.project, settings, None)
    on_branch &= not has_many_branches(settings)
    with request.state.lock():
        async with open_run(request, settings, None, new, on_branch=on_branch) as run:
            await recovery.after_crash(run)
            await recovery.recover(run)
            return await sync(run, command)


def plan_to_start(request: Request, settings: Settings, ledger: Ledger) -> Path | None:
    """None if there is a plan. One that `run` would suggest is not passed over in silence."""
    root = request.project.root
    try:
        with viewing(request.project, settings, ledger) as there:
            locate_plans(there, settings, ledger)
    except PlanError:
        if len(settings.plans) == 1:
            return Path(os.path.normpath(root / Path(settings.plans[0]).expanduser()))
        if settings.plans or discovery.obvious(discovery.survey(root)):
            raise
        return root / "progress.md"
    return None
