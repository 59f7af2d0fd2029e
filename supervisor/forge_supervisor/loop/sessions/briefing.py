"""What a task's next session is: its agent and its brief. The dry run asks the same questions."""

from dataclasses import replace
from pathlib import Path

from forge_supervisor.agents import ladder, registry
from forge_supervisor.agents.ladder import Choice
from forge_supervisor.agents.session.helper import script_path
from forge_supervisor.brief import Assignment, Brief
from forge_supervisor.checks import all_checks
from forge_supervisor.config import Settings
from forge_supervisor.loop.sessions import memory
from forge_supervisor.plan import Plan, Task, kind_of
from forge_supervisor.store import Ledger, StateFolder
from forge_supervisor.task import Chain
from forge_supervisor.work import SessionOrder, old_failures


def with_window(settings: Settings, ledger: Ledger, choice: Choice) -> Choice:
    return replace(choice, window=ledger.fact(registry.window_key(ladder.profile_of(settings, choice))))


def agents_for(settings: Settings, ledger: Ledger, task: Task, rung: int) -> dict[str, Choice]:
    """By name: the task's agent, then those that stand in while it is rate-limited."""
    first = ladder.on_rung(settings, Choice(task.agent, task.model), rung)
    agents: dict[str, Choice] = {}
    for choice in (first, *(Choice(name, ceiling=first.ceiling) for name in settings.fallback)):
        agents.setdefault(ladder.profile_of(settings, choice).name, with_window(settings, ledger, choice))
    return agents


def assignment(
    settings: Settings,
    ledger: Ledger,
    state: StateFolder,
    key: str,
    plan: Plan,
    chain: Chain,
    cwd: Path,
    agent: Choice,
) -> Assignment:
    profile = ladder.profile_of(settings, agent)
    return Assignment(
        plan=plan,
        task=chain.task,
        cwd=cwd,
        helper=script_path(state.sessions),
        checks=all_checks(settings, chain.checks_with_joined),
        may_fail=old_failures.allowed(settings, ledger, chain.task),
        memory=memory.recall(ledger, state, key, plan, chain.task),
        handoff=chain.handoff if chain.history.sessions else None,
        step=chain.effort.step.text,
        means=registry.adapter_class(profile.adapter).means(profile.settings, "write"),
    )


def work_order(settings: Settings, chain: Chain, agent: Choice, brief: Brief) -> SessionOrder:
    task, effort = chain.task, chain.effort
    return SessionOrder(
        kind="work",
        agent=agent,
        prompt=brief.prompt,
        access="write",
        shown=brief.shown,
        task_kind="simple" if effort.steps else kind_of(task),
        targets=task.targets or task.mentions,
        may_chunk=effort.step.depth < settings.pivots.depth,
        rung=effort.rung,
    )
