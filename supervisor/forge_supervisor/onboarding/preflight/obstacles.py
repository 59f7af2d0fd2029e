"""What would keep the night from starting, or waste it. And who is billed."""

from collections.abc import Sequence
from dataclasses import dataclass

from forge_supervisor import hosts
from forge_supervisor.agents import probes, registry
from forge_supervisor.config import Settings
from forge_supervisor.errors import Exit, ForgeError
from forge_supervisor.git import Repo
from forge_supervisor.loop.request import Request
from forge_supervisor.loop.startup import agent_names
from forge_supervisor.onboarding.findings import Finding, fault
from forge_supervisor.onboarding.preflight.checks import Tried
from forge_supervisor.onboarding.workers import what_is_missing
from forge_supervisor.plan import Task
from forge_supervisor.project import Project
from forge_supervisor.store import Ledger
from forge_supervisor.text import iso, one_line
from forge_supervisor.workspace.branches import require_calm


@dataclass(frozen=True)
class Billing:
    agent: str
    account: str
    notional: bool
    """A subscription, for which costs are only what the same calls would cost by the token."""
    reports_usage: bool


async def of_project(request: Request, settings: Settings, ledger: Ledger, repo: Repo) -> list[Finding]:
    found = []
    try:
        require_calm(repo)
        if settings.commit.enabled:
            await repo.require_identity()
    except ForgeError as error:
        found.append(fault("git", error))
    if settings.cluster.temporal:
        found += what_is_missing(settings.cluster, request.project.users.root)
    if holder := request.state.holder():
        cause = f"A supervisor (process {holder}) is at work here already, so this may soon be out of date."
        found.append(Finding("supervisor", "warning", cause))
    if ledger.fact("paused"):
        cause = "The project is paused, so the run would only wait."
        found.append(Finding("pause", "warning", cause, "Run `forge-supervisor resume`."))
    for agent, wait in {wait["agent"]: wait for wait in ledger.waits()}.items():
        cause = f"{agent} must wait until {iso(wait['until'])}: {one_line(wait['detail'], 100)}"
        found.append(Finding("wait", "warning", cause))
    return found


async def of_agents(
    project: Project, settings: Settings, tasks: Sequence[Task], repo: Repo
) -> tuple[list[Billing], list[Finding]]:
    """Every agent that the night may need, the default first."""
    ours, billing, found = hosts.work_environment(settings.host), [], []
    cage = repo.containment.cage(repo.top, repo.git_dir) if repo.containment else None
    profiles = [registry.profile(settings, name) for name in agent_names(settings, tasks)]
    for agent in {profile.name: profile for profile in profiles}.values():
        adapter = registry.adapter_class(agent.adapter)
        if settings.cluster.temporal:
            billing.append(
                Billing(agent.name, "each worker's own account", False, adapter.capabilities.usage)
            )
            continue
        account = registry.account_for(agent, settings, ours, project.root)
        billing.append(Billing(agent.name, account.description, account.notional, adapter.capabilities.usage))
        environment = registry.environment_for(agent, settings, ours)
        try:
            await probes.vetted(agent, repo.reaper, environment, project.root, cage)
        except ForgeError as error:
            found.append(fault("agent", error))
            continue
        if await probes.logged_in(agent, repo.reaper, environment, project.root, cage) is False:
            found.append(
                Finding(
                    "login", "fault", f"{agent.name} is not logged in.", adapter.login, Exit.AGENT_UNUSABLE
                )
            )
    return billing, found


def of_checks(tried: Sequence[Tried]) -> list[Finding]:
    found = []
    for check in tried:
        if check.tasks:
            continue
        name = f"`{one_line(check.command, 60)}`"
        if check.state == "cannot run":
            cause = f"The run would refuse to start, since {name} cannot run."
            fix = check.advice or "Install it, or mend the check."
            found.append(Finding("checks", "fault", cause, fix, Exit.BAD_INPUT))
        elif check.state == "fails" and not check.excused:
            cause = f"Unless the first task mends {name}, the night stops there."
            found.append(
                Finding("checks", "warning", cause, check.advice or "Mend it, or see --allow-failing.")
            )
    return found
