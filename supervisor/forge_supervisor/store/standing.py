"""Where a task or an epic stands, from the plan's word and the ledger's."""

import json
import shlex
import sqlite3
from collections.abc import Iterable
from typing import Any

from forge_supervisor.plan import Plans, Task
from forge_supervisor.store.ledger import Ledger, Spend, TaskRow, TaskState

IN_PLANS = "plan IN (SELECT value FROM json_each(?))"
"""A condition whose value is a JSON list of keys."""
FOR_A_PERSON = "It waits for a person: the plan marks it as a manual step."


def standing(task: Task, row: TaskRow | None) -> TaskState:
    if task.state == "done":
        # A tick that appears during a session, a check or a landing is not earned yet.
        return "open" if row and row.chain and row.chain.unsettled else "done"
    # An edit opens a blocked task. A skipped one is opened only by becoming another task under the same id.
    if row and row.state == "skipped" and row.title == task.title:
        return "skipped"
    if row and row.state == "blocked" and row.fingerprint == task.fingerprint:
        return "blocked"
    return "blocked" if task.for_person and task.state == "open" else task.state


def question_of(row: TaskRow | None) -> str:
    """All that the agent said, if it was the agent that blocked the task."""
    return row.chain.question if row and row.chain else ""


def what_to_type(name: str, reason: str, question: str | None = None) -> str:
    """The command that settles a blocked task."""
    if question:
        return f'forge-supervisor answer {shlex.quote(name)} "YOUR ANSWER"'
    return f"forge-supervisor {'done' if reason == FOR_A_PERSON else 'retry'} {shlex.quote(name)}"


def total_spend(ledger: Ledger, keys: Iterable[str]) -> Spend:
    each = list(map(ledger.plan_spend, keys))
    return Spend(sum(spend.tokens for spend in each), sum(spend.cost for spend in each))


def sessions_of(ledger: Ledger, keys: Iterable[str]) -> list[sqlite3.Row]:
    return ledger.db.run(f"SELECT * FROM sessions WHERE {IN_PLANS} ORDER BY id", json.dumps(list(keys)))


def flagged(ledger: Ledger, plans: Plans, keys: Iterable[str]) -> list[dict[str, Any]]:
    return [entry | {"id": plans.name(key, entry["id"])} for key in keys for entry in ledger.flagged(key)]


def epic_used(ledger: Ledger, plan: str, epic: str, in_table: int | None, *, table_is_kept: bool) -> int:
    """The sum of an epic's sessions' peak task tokens. `in_table` is what the plan's budget table says."""
    if in_table is None or not table_is_kept:
        return (in_table or 0) + ledger.epic_tokens(plan, epic)
    # Each tick adds its task to the table, so only unfinished work is missing there.
    chains = [row.chain for row in ledger.unfinished(plan) if row.epic == epic and row.chain]
    return in_table + ledger.sessions_spend([n for chain in chains for n in chain.all_sessions]).tokens
