"""What a task's next session is: its agent and its brief. The dry run asks the same questions."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from forge_supervisor.agents import ladder, registry
from forge_supervisor.agents.ladder import Choice
from forge_supervisor.agents.session.helper import script_path
from forge_supervisor.agents.spec import Profile
from forge_supervisor.brief import Assignment, Brief
from forge_supervisor.checks import all_checks
from forge_supervisor.config import Settings
from forge_supervisor.loop.memory.model import Entry
from forge_supervisor.loop.sessions import memory, room
from forge_supervisor.plan import Plan, Task, kind_of
from forge_supervisor.project import own_environment
from forge_supervisor.store import Ledger, StateFolder
from forge_supervisor.task import Chain
from forge_supervisor.work import SessionOrder, old_failures


def trims_key(agent: Profile) -> str:
    return f"trims_take:{agent.name}"


def with_window(settings: Settings, ledger: Ledger, choice: Choice) -> Choice:
    """With all that its sessions have shown: its window, its overhead, and whether trims take."""
    agent = ladder.profile_of(settings, choice)
    return replace(
        choice,
        window=ledger.fact(registry.window_key(agent)),
        overhead=room.last_overhead(ledger, agent),
        trims_take=ledger.fact(trims_key(agent), True),
    )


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
    remembered: Sequence[Entry],
) -> Assignment:
    profile = ladder.profile_of(settings, agent)
    expected = room.room_for(settings, ledger, profile, cwd, own_environment())
    return Assignment(
        plan=plan,
        task=chain.task,
        cwd=cwd,
        helper=script_path(state.sessions),
        checks=all_checks(settings, chain.checks_with_joined),
        may_fail=old_failures.allowed(settings, ledger, chain.task),
        memory=memory.recall(ledger, state, key, plan, chain.task, remembered),
        handoff=chain.handoff if chain.history.sessions else None,
        step=chain.effort.step.text,
        means=registry.adapter_class(profile.adapter).means(profile.settings, "write"),
        overhead=expected.overhead,
        overhead_is_guess=not expected.measured,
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
