"""Finding the chain that a task is to be worked on with: a new one, or one that was left."""

import difflib

from forge_supervisor.loop import checkpoints
from forge_supervisor.loop.chain import Chain
from forge_supervisor.loop.plan_file import successor
from forge_supervisor.loop.workspace import Workspace
from forge_supervisor.plan import Plan, Task


def _alike(title: str, other: str) -> bool:
    return title in other or difflib.SequenceMatcher(None, title[:200], other[:200]).ratio() > 0.6


async def take_up(workspace: Workspace, plan: Plan, task: Task) -> Chain:
    """Start a task, or go on with the work that it, or the text that it replaced, had left."""
    run = workspace.run
    left = [(row, Chain.load(row.chain)) for row in run.ledger.unfinished(run.plan.key) if row.chain]
    # Work that was put away is not brought out for what may be another task under the same id.
    left = [
        (row, chain)
        for row, chain in left
        if _alike(row.title, task.title) or not (chain.shelved or row.state == "skipped")
    ]
    own = [pair for pair in left if pair[0].id == task.id]
    inherited = [
        (row, chain) for row, chain in left if row.state != "skipped" and successor(plan, chain.task) == task
    ]
    if not (own or inherited):
        baseline = await workspace.baseline()
        chain = Chain(task, [*plan.checks, *task.checks], baseline, baseline.tree)
        workspace.claim(chain)
        run.ledger.forget_task(run.plan.key, task.id)
        return chain
    row, chain = (own or inherited)[0]
    if workspace.isolated and not chain.shelved:
        await checkpoints.shelve(run, chain, "Moved to a worktree.")
    await workspace.resume(chain)
    if row.state == "blocked" or chain.task.fingerprint != task.fingerprint:
        chain.attempts, chain.counted, chain.stalls, chain.promised = 0, 0, 0, False
        chain.steps, chain.depth, chain.bent, chain.rung = [], 0, {}, 0
        chain.checks = [*plan.checks, *task.checks]
    chain.task = task
    run.save(chain, "open")
    if row.id != task.id:
        run.ledger.forget_task(run.plan.key, row.id)
    return chain
