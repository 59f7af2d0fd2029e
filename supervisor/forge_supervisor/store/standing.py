"""Where a task or an epic stands, from the plan's word and the ledger's."""

from forge_supervisor.store.ledger import Ledger, TaskRow, TaskState


def standing(in_plan: TaskState, title: str, fingerprint: str, row: TaskRow | None) -> TaskState:
    if row is None:
        return in_plan
    if in_plan == "done":
        # A tick that appears during a session, a check or a landing is not earned yet.
        return "open" if row.chain and row.chain.unsettled else "done"
    # An edit opens a blocked task. A skipped one is opened only by becoming another task under the same id.
    if (row.state == "skipped" and row.title == title) or (
        row.state == "blocked" and row.fingerprint == fingerprint
    ):
        return row.state
    return in_plan


def epic_used(ledger: Ledger, plan: str, epic: str, in_table: int | None, *, table_is_kept: bool) -> int:
    """The sum of an epic's sessions' peak task tokens. `in_table` is what the plan's budget table says."""
    if in_table is None or not table_is_kept:
        return (in_table or 0) + ledger.epic_tokens(plan, epic)
    # Each tick adds its task to the table, so only unfinished work is missing there.
    chains = [row.chain for row in ledger.unfinished(plan) if row.epic == epic and row.chain]
    return in_table + ledger.sessions_spend([n for chain in chains for n in chain.all_sessions]).tokens
