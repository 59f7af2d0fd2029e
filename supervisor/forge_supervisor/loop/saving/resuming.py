"""Moving a task's files: taking up work that was left, and putting it away."""

import difflib
from dataclasses import replace

from forge_supervisor import events, git
from forge_supervisor.git import Head
from forge_supervisor.landing import Fixes
from forge_supervisor.loop.job import Job
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.saving import checkpoints
from forge_supervisor.plan import Plan, Task
from forge_supervisor.snapshots import Work
from forge_supervisor.store import TaskRow
from forge_supervisor.task import Chain, Stage, facts
from forge_supervisor.workspace import Workspace
from forge_supervisor.workspace.plan_file import successor


def left_for(task: Task, plan: Plan, rows: list[TaskRow]) -> TaskRow | None:
    """The unfinished work of this task, or of the text that it replaced."""
    # Work that was put away is not brought out for what may be another task under the same id.
    left = [
        (row, row.chain)
        for row in rows
        if row.chain
        and (alike(row.title, task.title) or not (row.chain.place.shelved or row.state == "skipped"))
    ]
    own = [row for row, _ in left if row.id == task.id]
    inherited = [row for row, chain in left if row.state != "skipped" and successor(plan, chain.task) == task]
    return next(iter(own or inherited), None)


def alike(title: str, other: str) -> bool:
    return title in other or difflib.SequenceMatcher(None, title[:200], other[:200]).ratio() > 0.6


def rereading(chain: Chain, task: Task, plan: Plan) -> facts.Fact:
    """What the plan, as it is now, means for a chain that was left."""
    if chain.stage is Stage.BLOCKED or chain.task.fingerprint != task.fingerprint:
        return facts.Reopened(task, (*plan.checks, *task.checks))
    return facts.Reread(task, chain.checks)


async def take_up(run: Run, workspace: Workspace, plan: Plan, task: Task) -> Job:
    row = left_for(task, plan, run.ledger.unfinished(run.plan.key))
    if row is None or row.chain is None:
        baseline = await workspace.baseline()
        run.ledger.forget_task(run.plan.key, task.id)
        chain = Chain(task, (*plan.checks, *task.checks), Work(baseline, baseline.tree), workspace.place)
        return Job(chain, workspace, run.ledger, run.bus.emit)
    chain = row.chain
    if workspace.isolated and not chain.place.shelved:
        chain = await shelve(run, chain, "Moved to a worktree.")
    job = Job(chain, workspace, run.ledger, run.bus.emit)
    await resume(run, job)
    run.ledger.put_task(replace(row, state="open", reason="", chain=job.chain))
    job.record(rereading(job.chain, task, plan))
    return job


async def resume(run: Run, job: Job) -> None:
    """Account for whatever has happened since the task's files were last looked at."""
    moved = await job.workspace.resume(job.chain)
    if moved.conflict:
        await checkpoints.save(run, job.workspace, job.chain, "As it was before a conflict with newer work.")
    await _move(job, moved)


def is_behind(chain: Chain, head: Head) -> bool:
    return head.commit != chain.work.baseline.commit and head.branch == chain.work.baseline.branch


async def onto_the_head(run: Run, job: Job) -> None:
    if is_behind(job.chain, await run.repo.head()):
        await resume(run, job)


async def adopt(job: Job, fixes: Fixes, hooked_commit: str | None = None) -> None:
    moved = await job.workspace.adopt(job.chain.work, fixes.base, fixes.changes)
    await _move(job, replace(moved, by_hook=True, hooked_commit=hooked_commit))


async def shelve(run: Run, chain: Chain, reason: str) -> Chain:
    checkout = run.checkout
    job = Job(chain, checkout, run.ledger, run.bus.emit)
    async with run.landing:
        await resume(run, job)
        number = await checkpoints.save(run, checkout, job.chain, reason)
        job.record(facts.Settled(number))
        await _move(job, await checkout.shelve(job.chain.work))
    message = f"Its changes are out of the work tree, and in checkpoint {number} until it runs again."
    run.bus.emit(events.Notice(task=chain.task.id, message=message))
    return job.chain


async def _move(job: Job, moved: facts.FilesMoved) -> None:
    job.record(moved)
    if moved.place.pending:
        await git.write_out(job.workspace.repo, {change.path: change.new for change in moved.place.pending})
        job.record(facts.FilesWritten())
