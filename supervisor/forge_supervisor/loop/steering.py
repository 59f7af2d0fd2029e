"""A person's say in what runs: retry, skip, pause and resume."""

from forge_supervisor.errors import ForgeError
from forge_supervisor.plan import Plan, Task
from forge_supervisor.store import Ledger, TaskRow
from forge_supervisor.task import advance, facts


def find_task(plan: Plan, task_id: str) -> Task:
    task = plan.get(task_id)
    if task is None:
        raise ForgeError(
            f"{plan.path.name} has no task {task_id}.", "`forge-supervisor tasks` lists the ids."
        )
    if task.state == "done":
        raise ForgeError(f"Task {task_id} is done.", "To have it done again, clear its box in the plan.")
    return task


def retry(ledger: Ledger, key: str, plan: Plan, task_id: str) -> str:
    task, row = find_task(plan, task_id), ledger.task(key, task_id)
    if row is None or row.state not in ("blocked", "skipped"):
        return f"Task {task.id} is neither blocked nor skipped."
    if row.chain:
        row.chain = advance(row.chain, facts.Reopened(task, (*plan.checks, *task.checks)))
    row.state, row.reason = "open", ""
    ledger.put_task(row)
    return f"Task {task.id} is open again."


def skip(ledger: Ledger, key: str, plan: Plan, task_id: str) -> str:
    task, row = find_task(plan, task_id), ledger.task(key, task_id)
    chain = row.chain if row else None
    ledger.put_task(TaskRow(key, task.id, "skipped", task.title, task.epic, task.fingerprint, "", chain))
    left = " Its changes so far stay where they are, and now count as yours." if chain else ""
    return f"Task {task.id} is skipped; `retry` brings it back.{left}"


def pause(ledger: Ledger) -> str:
    ledger.set_fact("paused", True)
    return "Paused. A running session finishes, and no other starts until `resume`."


def resume(ledger: Ledger) -> str:
    ledger.set_fact("paused", False)
    ledger.cut_waits()
    return "Resumed."
