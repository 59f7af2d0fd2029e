"""What is verified and said before the first task, so that a night is not lost to a wrong setting."""

from collections.abc import Sequence

from forge_supervisor import events
from forge_supervisor import plan as plans
from forge_supervisor.agents import probes, registry
from forge_supervisor.agents.spec import Profile
from forge_supervisor.context.processors import processors
from forge_supervisor.errors import ConfigError
from forge_supervisor.loop import checking, checkpoints, landing
from forge_supervisor.loop.brief import all_checks
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.workspace import require_calm
from forge_supervisor.loop.worktrees import Pool
from forge_supervisor.plan import Plan, Task


async def before_first_task(run: Run, pool: Pool, plan: Plan, tasks: Sequence[Task]) -> None:
    settings = run.settings
    require_calm(run.repo)
    processors(settings.pruning.disable)
    plans.check_writable(plan.path)
    names = [None, *settings.fallback, settings.review.agent if settings.review.enabled else None]
    names += [rung.agent for rung in settings.escalate]
    agents = {
        (agent := run.agent(name)).name: agent
        for name in dict.fromkeys([*names, *(task.agent for task in tasks)])
    }
    for agent in agents.values():
        environment = registry.environment_for(agent, settings, run.host.environment)
        registry.find_program(agent, environment, run.project.root)
        if complaint := probes.untested(
            agent, await probes.version(agent, run.host.reaper, environment, run.project.root)
        ):
            run.caution(complaint)
    if settings.isolated and not settings.commit.enabled:
        raise ConfigError(
            "Worktrees see only what is committed.", "Turn commit.enabled on, or run one job in place."
        )
    if settings.commit.enabled:
        landing.commit_message(run, tasks[0], [], [], 0)
        await run.repo.require_identity()
    _announce(run, plan, list(agents.values()))
    if checks := all_checks(settings, plan.checks):
        async with pool.workspace() as workspace:
            await checking.try_project_checks(workspace, checks)
    elif not all(task.checks for task in tasks):
        run.caution(
            "No check is configured, so a task without its own is ticked on the agent's promise and a changed "
            "file alone. Set `verify` in .forge/config.yaml, or pass --verify."
        )
    await checkpoints.prune(run)


def _announce(run: Run, plan: Plan, agents: list[Profile]) -> None:
    agent = agents[0]
    adapter, limits = registry.adapter_class(agent.adapter), registry.limits_for(run.settings, agent)
    run.emit(
        events.RunStarted(
            plan=run.project.show(plan.path),
            epic=run.epic,
            agent=agent.name,
            ceiling=limits.ceiling,
            enforcement=adapter.capabilities.enforcement if limits.enforce else "off",
            counting="tiktoken" if run.host.count.exact else "estimator",
        )
    )
    for each in agents:
        account = registry.account_for(each, run.settings, run.host.environment)
        note = " (on a subscription, costs are notional)" if account.notional else ""
        run.emit(
            events.Billing(agent=each.name, account=account.description + note, notional=account.notional)
        )
    if not limits.enforce:
        run.caution("The guard is off (session.guard), so nothing holds the ceiling.")
    for warning in plan.warnings[:20]:
        run.caution(f"{run.project.show(plan.path)}: {warning}")
