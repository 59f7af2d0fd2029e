"""A task's state, from the plan's word and the ledger's."""

from forge_supervisor.store.ledger import TaskRow, TaskState


def standing(in_plan: TaskState, fingerprint: str, row: TaskRow | None) -> TaskState:
    if row is None:
        return in_plan
    if in_plan == "done":
        # A tick that appears during a session or a landing is not earned yet.
        return "open" if row.chain and row.chain["phase"] in ("working", "landing") else "done"
    if row.state == "skipped" or (row.state == "blocked" and row.fingerprint == fingerprint):
        return row.state
    return in_plan
