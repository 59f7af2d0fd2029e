"""What is verified and said before the first task, so that a night is not lost to a wrong setting."""

import contextlib
from collections.abc import AsyncIterator, Sequence

from forge_supervisor import events
from forge_supervisor import plan as plans
from forge_supervisor.agents import ladder, probes, registry
from forge_supervisor.agents.spec import Profile
from forge_supervisor.checks import CheckResult, all_checks, worktree_advice
from forge_supervisor.config import Settings
from forge_supervisor.config.model import WorktreeSettings
from forge_supervisor.context.shaping.processors import processors
from forge_supervisor.errors import ConfigError
from forge_supervisor.landing import commit_message
from forge_supervisor.loop.branches import names
from forge_supervisor.loop.project_checks import run_project_check
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.saving import checkpoints
from forge_supervisor.loop.sessions import briefing
from forge_supervisor.plan import Check, Plan, Record, Task
from forge_supervisor.snapshots import Baseline, Work
from forge_supervisor.text import one_line
from forge_supervisor.work import baseline_copy, failing_tests, old_failures
from forge_supervisor.work.setting_up import set_up
from forge_supervisor.workspace import Workspace
from forge_supervisor.workspace.safety import Foreign

BEFORE_ANY_TASK = "start-up"
"""Stands for a task in a flag that belongs to none."""


async def before_first_task(run: Run, plan: Plan, tasks: Sequence[Task]) -> None:
    settings = run.settings
    # It refuses a checkout in the middle of a merge, or with unresolved conflicts.
    await run.checkout.baseline()
    if run.branch:
        run.branch.require_free()
        run.bus.emit(events.Notice(message=f"Tasks land on the branch {run.branch.setting}."))
    processors(settings.pruning.disable)
    plans.check_writable(plan.path)
    agents = _agents_for(run, tasks)
    if run.cluster is None:
        await _vet(run, agents)
    if settings.isolated and not settings.commit.enabled:
        raise ConfigError(
            "Worktrees see only what is committed.", "Turn commit.enabled on, or run one job in place."
        )
    if settings.commit.enabled:
        commit_message(run.prompts, tasks[0], Record())
        await run.repo.require_identity()
    _announce(run, plan, agents)
    if run.cluster:
        await run.gate.unless_stopped(run.cluster.verify())
    if advice := names.suggestion(plan, settings, (await run.repo.head()).branch):
        run.bus.emit_once(advice, events.Notice(message=advice))
    if checks := all_checks(settings, plan.checks):
        async with workspace_for_a_task(run) as workspace:
            await _try_checks(run, workspace, checks)
    else:
        old_failures.note(run.ledger, [], kept=())
    if not checks and not all(task.checks or task.joined_checks for task in tasks):
        run.bus.caution(
            "No check is configured, so a task without its own is ticked on the agent's promise and a changed "
            "file alone. Set `verify` in .forge/config.yaml, or pass --verify."
        )
    await checkpoints.prune(run)


@contextlib.asynccontextmanager
async def workspace_for_a_task(run: Run) -> AsyncIterator[Workspace]:
    async def prepare(worktree: Workspace) -> None:
        await run.gate.unless_stopped(
            set_up(worktree.repo, worktree.cwd, run.project.users.root, run.settings, run.host, run.bus.emit)
        )

    if not run.isolated:
        yield run.checkout
        return
    # With workers, nothing runs in a worktree here, and what it holds travels.
    settings = WorktreeSettings() if run.cluster else run.settings.worktree
    async with run.pool.lease(settings.copy_files, prepare if settings.setup else None) as worktree:
        yield worktree


def agent_names(settings: Settings, tasks: Sequence[Task]) -> list[str | None]:
    """Every agent that the night may need. None, which comes first, is the default."""
    names = [
        None,
        *settings.fallback,
        *(task.agent for task in tasks),
        *(rung.agent for rung in settings.escalate),
    ]
    if settings.review.enabled:
        names.append(settings.review.agent)
    return list(dict.fromkeys(names))


def _agents_for(run: Run, tasks: Sequence[Task]) -> list[Profile]:
    settings = run.settings
    choices = [
        briefing.with_window(settings, run.ledger, ladder.Choice(name))
        for name in agent_names(settings, tasks)
    ]
    agents = {agent.name: agent for agent in (ladder.profile_of(settings, choice) for choice in choices)}
    return list(agents.values())


async def _vet(run: Run, agents: Sequence[Profile]) -> None:
    for agent in agents:
        environment = registry.environment_for(agent, run.settings, run.host.environment)
        version = await probes.vetted(agent, run.host.reaper, environment, run.project.root, run.host.cage)
        if complaint := probes.untested(agent, version):
            run.bus.caution(complaint)


async def _try_checks(run: Run, workspace: Workspace, checks: Sequence[Check]) -> None:
    """A check that cannot run would fail every task all night, so it stops the run now."""
    before = await workspace.baseline()
    work = Work(before, before.tree)
    untouched = _before_half_done_work(run, workspace)
    results, kept = [], []
    try:
        async with run.safeguard.around(workspace, work, Foreign("check", BEFORE_ANY_TASK, 0)):
            for check in checks:
                result = await run_project_check(run, check, workspace, workspace.cwd)
                _judge_first_run(run, result)
                # What a half-done task has broken did not fail before the run.
                if untouched and old_failures.was_tried(run.ledger, result.command):
                    kept.append(result.command)
                elif untouched and not result.passed:
                    async with baseline_copy(workspace, untouched) as cwd:
                        results.append(await run_project_check(run, check, workspace, cwd))
                else:
                    results.append(result)
        old_failures.note(run.ledger, results, kept)
    finally:
        if not workspace.isolated:
            run.checkout.keep_byproducts((await workspace.after_checks(work)).incidental, before)


def _before_half_done_work(run: Run, workspace: Workspace) -> Baseline | None:
    """If the files here hold the work of an unfinished task, what they were before it."""
    if workspace.isolated:
        return None
    for row in run.ledger.unfinished():
        chain = row.chain
        if chain is None or chain.place.shelved or chain.place.checkout != workspace.place.checkout:
            continue
        if chain.history.sessions and chain.work.tree != chain.work.baseline.tree:
            return chain.work.baseline
    return None


def _judge_first_run(run: Run, result: CheckResult) -> None:
    command, last = one_line(result.command), one_line(result.output[-300:], 300)
    advice = worktree_advice(result, run.settings)
    if result.missing:
        cause = f"The check `{command}` cannot run: a command is missing or not executable ({last})."
        raise ConfigError(cause, f"Install it, or mend the check in `verify`, --verify or the plan.{advice}")
    if not result.passed:
        message = f"The check `{command}` already fails before any task ({result.verdict}). {last}"
        if run.settings.allow_failing and failing_tests(result) is None:
            message += " Its output does not tell which tests failed, so --allow-failing cannot excuse it."
        run.bus.caution(message + advice)


def _announce(run: Run, plan: Plan, agents: list[Profile]) -> None:
    agent = agents[0]
    adapter, limits = registry.adapter_class(agent.adapter), registry.limits_for(run.settings, agent)
    run.bus.emit(
        events.RunStarted(
            plan=run.project.show(plan.path),
            epic=run.epic,
            agent=agent.name,
            ceiling=limits.ceiling,
            enforcement=adapter.capabilities.enforcement if limits.enforce else "off",
            counting="tiktoken" if run.host.count.exact else "estimator",
        )
    )
    run.budgets.report_spend()
    # Each worker says whom it bills.
    for each in () if run.cluster else agents:
        run.bus.emit(registry.billing(each, run.settings, run.host.environment, run.project.root))
    if not limits.enforce:
        run.bus.caution("The guard is off (session.guard), so nothing holds the ceiling.")
