"""What all the jobs of one supervisor share."""

from asyncio import Lock
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from forge_supervisor import events
from forge_supervisor.agents import registry
from forge_supervisor.agents.ladder import Choice, on_rung
from forge_supervisor.agents.session import Control, Host, Order
from forge_supervisor.agents.spec import Profile
from forge_supervisor.config import Settings
from forge_supervisor.context.prompts import Prompts
from forge_supervisor.git import Repo
from forge_supervisor.loop.brief import all_checks
from forge_supervisor.loop.chain import Chain
from forge_supervisor.loop.gate import Gate
from forge_supervisor.loop.plan_file import PlanFile
from forge_supervisor.plan import Check, Task
from forge_supervisor.project import Project
from forge_supervisor.store import Ledger, StateFolder, TaskRow
from forge_supervisor.store.ledger import TaskState

if TYPE_CHECKING:
    from forge_supervisor.loop.workspace import Workspace


@dataclass
class LiveSession:
    task: str
    control: Control = field(default_factory=Control)
    doing: str = ""
    outlook: events.Outlook | None = None


@dataclass
class Run:
    project: Project
    settings: Settings
    epic: str | None
    ledger: Ledger
    bus: events.Bus
    host: Host
    repo: Repo
    plan: PlanFile
    prompts: Prompts
    gate: Gate
    live: dict[int, LiveSession] = field(default_factory=dict)
    jobs: dict[int, tuple["Workspace", Chain]] = field(default_factory=dict)
    """The tasks that are being worked on."""
    landing: Lock = field(default_factory=Lock)
    _mentioned: set[str] = field(default_factory=set)

    @cached_property
    def state(self) -> StateFolder:
        return StateFolder(self.project.state)

    def emit(self, event: events.Event) -> None:
        self.bus.emit(event)
        if isinstance(event, events.Activity) and event.session in self.live:
            self.live[event.session].doing = event.doing
        elif isinstance(event, events.Outlook) and event.session in self.live:
            self.live[event.session].outlook = event
        elif isinstance(event, events.Usage) and (spent := self.spent_cap()):
            self.order(Order.SUSPEND, spent)

    def first_time(self, subject: str) -> bool:
        new = subject not in self._mentioned
        self._mentioned.add(subject)
        return new

    def caution(self, message: str, *, task: str | None = None, once: str | None = None) -> None:
        """Warn, but not twice about one thing."""
        if self.first_time(once or message):
            self.emit(events.Caution(task=task, message=message))

    def order(self, order: Order, reason: str, *, task: str | None = None) -> None:
        for session in list(self.live.values()):
            if task in (None, session.task):
                session.control.send(order, reason)

    def stop(self) -> None:
        self.gate.stop()
        self.order(Order.STOP, "The supervisor was told to stop.")

    def agent(self, name: str | None = None, model: str | None = None) -> Profile:
        known = registry.profile(self.settings, name, model)
        window = self.ledger.fact(registry.window_key(known))
        return registry.profile(self.settings, name, model, window) if window else known

    def agents_for(self, task: Task, rung: int) -> dict[str, Profile]:
        """The task's agent, then those that stand in while it is rate-limited."""
        choice = on_rung(self.settings, Choice(task.agent, task.model), rung)
        first = self.agent(choice.agent, choice.model)
        others = [self.agent(name) for name in self.settings.fallback if name != first.name]
        return {agent.name: replace(agent, ceiling=choice.ceiling) for agent in (first, *others)}

    def spent_cap(self) -> str | None:
        """The cap that is spent, in words."""
        caps = self.settings.budgets
        if caps.daily_cost is not None and (today := self.ledger.cost_today()) >= caps.daily_cost:
            return f"Today's ${today:.2f} has reached the daily cap of ${caps.daily_cost:g} (budgets.daily_cost)."
        if caps.max_cost is None and caps.total_tokens is None:
            return None
        spend = self.ledger.plan_spend(self.plan.key)
        if caps.max_cost is not None and spend.cost >= caps.max_cost:
            return (
                f"This plan's ${spend.cost:.2f} has reached the cap of ${caps.max_cost:g}. Raise --max-cost."
            )
        if caps.total_tokens is not None and spend.tokens >= caps.total_tokens:
            return f"This plan's {spend.tokens:,} tokens have reached the cap. Raise budgets.total_tokens."
        return None

    def checks(self, chain: Chain) -> list[Check]:
        return all_checks(self.settings, chain.checks)

    def save(self, chain: Chain, state: TaskState | None = None, reason: str = "") -> None:
        """Unless a `state` is given, a task that is blocked or skipped stays so."""
        task = chain.task
        if state is None:
            row = self.ledger.task(self.plan.key, task.id)
            state, reason = (row.state, row.reason) if row and row.state != "done" else ("open", "")
        self.ledger.put_task(
            TaskRow(
                self.plan.key, task.id, state, task.title, task.epic, task.fingerprint, reason, chain.dump()
            )
        )
