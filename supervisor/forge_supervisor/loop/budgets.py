"""Caps on spend, and the budgets of epics and tasks."""

from collections.abc import Sequence
from dataclasses import dataclass

from forge_supervisor import events
from forge_supervisor.config import Settings
from forge_supervisor.errors import Blocked
from forge_supervisor.loop.interruptions import OverBudget
from forge_supervisor.plan import Plan, normalise_epic
from forge_supervisor.store import Ledger
from forge_supervisor.store.standing import epic_used, total_spend
from forge_supervisor.task import Chain

LOW_BUDGET = 1000


@dataclass(frozen=True)
class Allowance:
    """What the caps leave. None where there is no cap."""

    cost: float | None = None
    tokens: int | None = None

    def less(self, call: events.Usage) -> "Allowance":
        return Allowance(
            None if self.cost is None else self.cost - call.cost,
            None if self.tokens is None else self.tokens - call.input_tokens - call.output_tokens,
        )

    @property
    def is_spent(self) -> bool:
        return any(left is not None and left <= 0 for left in (self.cost, self.tokens))


@dataclass(frozen=True)
class Budgets:
    settings: Settings
    ledger: Ledger
    plan_key: str
    run_keys: Sequence[str]
    """The caps hold for all the plans of a run together."""
    bus: events.Bus

    def spent_cap(self) -> str | None:
        """The cap that is spent, in words."""
        caps, spend = self.settings.budgets, total_spend(self.ledger, self.run_keys)
        whose = "These plans'" if len(self.run_keys) > 1 else "This plan's"
        if caps.daily_cost is not None and (today := self.ledger.cost_today()) >= caps.daily_cost:
            return f"Today's ${today:.2f} has reached the daily cap of ${caps.daily_cost:g} (budgets.daily_cost)."
        if caps.max_cost is not None and spend.cost >= caps.max_cost:
            return f"{whose} ${spend.cost:.2f} has reached the cap of ${caps.max_cost:g}. Raise --max-cost."
        if caps.total_tokens is not None and spend.tokens >= caps.total_tokens:
            return f"{whose} {spend.tokens:,} tokens have reached the cap. Raise budgets.total_tokens."
        return None

    def allowance(self) -> Allowance:
        caps, spend = self.settings.budgets, total_spend(self.ledger, self.run_keys)
        costs = ((caps.daily_cost, self.ledger.cost_today()), (caps.max_cost, spend.cost))
        return Allowance(
            min((cap - spent for cap, spent in costs if cap is not None), default=None),
            None if caps.total_tokens is None else caps.total_tokens - spend.tokens,
        )

    def of_epic(self, plan: Plan, epic: str) -> int | None:
        configured = {normalise_epic(name): tokens for name, tokens in self.settings.budgets.epics.items()}
        return configured.get(epic, plan.epics[epic].budget)

    def report_epic(self, plan: Plan, epic: str | None) -> int | None:
        """Returns the epic's budget less its sessions' peak task tokens."""
        if epic is None or epic not in plan.epics or (budget := self.of_epic(plan, epic)) is None:
            return None
        kept = plan.tracks_state and self.settings.bookkeeping
        left = budget - epic_used(self.ledger, self.plan_key, epic, plan.epics[epic].used, table_is_kept=kept)
        self.bus.emit(events.EpicBudget(epic=epic, remaining=left))
        if left < LOW_BUDGET:
            message = (
                f"Epic {epic} has {left:,} tokens of its budget left. Review its tasks, or raise the budget."
            )
            alert = events.Alert(alert="EpicBudgetExhausted", severity="warning", message=message)
            self.bus.emit_once(f"budget of epic {epic}", alert)
        return left

    def report_spend(self) -> None:
        total = total_spend(self.ledger, self.run_keys)
        spend = {"tokens": total.tokens, "cost": total.cost, "cost_today": self.ledger.cost_today()}
        self.bus.emit(events.Spent(spend=spend, caps=self.settings.budgets.caps))

    def require_caps(self) -> None:
        if spent := self.spent_cap():
            raise OverBudget(spent)

    def require_all(self, plan: Plan, chain: Chain) -> None:
        """Asked before each of a task's sessions."""
        task, enforce = chain.task, self.settings.budgets.enforce
        self.report_spend()
        self.require_caps()
        left = self.report_epic(plan, task.epic)
        if enforce and left is not None and left <= 0:
            raise OverBudget(
                f"Epic {task.epic} has spent its token budget. Raise it, or turn off budgets.enforce."
            )
        used = self.ledger.sessions_spend(chain.all_sessions).tokens
        if task.budget and used >= task.budget:
            message = f"It has used {used:,} tokens of its own budget of {task.budget:,}."
            if enforce:
                raise Blocked(f"{message} Raise its `Budget:` line.")
            self.bus.emit_once(f"budget of task {task.id}", events.Caution(task=task.id, message=message))
