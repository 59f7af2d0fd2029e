"""Caps on spend, and the budgets of epics and tasks."""

from forge_supervisor import events
from forge_supervisor.loop.chain import Chain
from forge_supervisor.loop.interruptions import Blocked, OverBudget
from forge_supervisor.loop.run import Run
from forge_supervisor.plan import Plan, normalise_epic
from forge_supervisor.store.standing import epic_used

LOW_BUDGET = 1000


def epic_budget(run: Run, plan: Plan, epic: str) -> int | None:
    configured = {normalise_epic(name): tokens for name, tokens in run.settings.budgets.epics.items()}
    return configured.get(epic, plan.epics[epic].budget)


def epic_remaining(run: Run, plan: Plan, epic: str) -> int | None:
    """An epic's budget less its sessions' peak task tokens."""
    if (budget := epic_budget(run, plan, epic)) is None:
        return None
    kept = plan.tracks_state and run.settings.bookkeeping
    return budget - epic_used(run.ledger, run.plan.key, epic, plan.epics[epic].used, table_is_kept=kept)


def report_epic(run: Run, plan: Plan, epic: str | None) -> int | None:
    if epic is None or epic not in plan.epics or (left := epic_remaining(run, plan, epic)) is None:
        return None
    run.emit(events.EpicBudget(epic=epic, remaining=left))
    if left < LOW_BUDGET and run.first_time(f"low budget {epic}"):
        message = (
            f"Epic {epic} has {left:,} tokens of its budget left. Review its tasks, or raise the budget."
        )
        run.emit(events.Alert(alert="EpicBudgetExhausted", severity="warning", message=message))
    return left


def require_budget(run: Run, plan: Plan, chain: Chain) -> None:
    """Asked before each session."""
    task, enforce = chain.task, run.settings.budgets.enforce
    if spent := run.spent_cap():
        raise OverBudget(spent)
    if (left := report_epic(run, plan, task.epic)) is not None and left <= 0 and enforce:
        raise OverBudget(
            f"Epic {task.epic} has spent its token budget. Raise it, or turn off budgets.enforce."
        )
    if (
        task.budget
        and (used := run.ledger.sessions_spend(chain.sessions + chain.asides).tokens) >= task.budget
    ):
        message = f"It has used {used:,} tokens of its own budget of {task.budget:,}."
        if enforce:
            raise Blocked(f"{message} Raise its `Budget:` line.")
        run.caution(message, task=task.id, once=f"budget of {task.id}")
