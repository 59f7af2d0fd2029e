"""What a person can have done, with or without a run at work."""

from dataclasses import replace

from forge_supervisor import git
from forge_supervisor.agents.ladder import Choice
from forge_supervisor.agents.spec import Outcome
from forge_supervisor.errors import ForgeError, UnfinishedError
from forge_supervisor.loop.job import Job
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.saving import checkpoints, resuming
from forge_supervisor.loop.sessions import briefing, holding
from forge_supervisor.loop.steering import find_task
from forge_supervisor.loop.steps import pivots
from forge_supervisor.plan import Task, add_subtasks
from forge_supervisor.store.checkpoints import Checkpoint
from forge_supervisor.task import facts
from forge_supervisor.work import SessionOrder
from forge_supervisor.workspace import restore
from forge_supervisor.workspace.branches import require_branch, require_calm


async def create_checkpoint(run: Run, reason: str) -> str:
    """At any time. It changes no record of a task."""
    places = [(job.workspace, job.chain) for job in run.jobs]
    left = [
        row.chain for row in run.ledger.unfinished(run.plan.key) if row.chain and not row.chain.place.shelved
    ]
    if not places and len(left) == 1:
        places = [(run.checkout, left[0])]
    saved = [await checkpoints.save_in_flight(run, workspace, chain, reason) for workspace, chain in places]
    return saved[-1] if saved else await checkpoints.save_tree(run, reason)


async def restore_checkpoint(run: Run, checkpoint: Checkpoint) -> str:
    """Put a checkpoint's files back. Returns the checkpoint that holds what they replace."""
    require_calm(run.repo)
    require_branch(await run.repo.head(), checkpoint.branch, f"Checkpoint {checkpoint.id}")
    row = run.ledger.task(run.plan.key, checkpoint.task or "")
    backup = await checkpoints.save_tree(run, f"Before restoring checkpoint {checkpoint.id}.")
    if row is None or row.chain is None:
        await restore.put_back(run.checkout, checkpoint, None)
        return backup
    job = Job(row.chain, run.checkout, run.ledger, run.bus.emit)
    await resuming.resume(run, job)
    await restore.put_back(run.checkout, checkpoint, job.chain.work)
    work = replace(job.chain.work, tree=await git.snapshot(run.repo))
    job.record(
        facts.FilesMoved(
            work, job.chain.place, conflict=f"Its files were restored from checkpoint {checkpoint.id}."
        )
    )
    return backup


async def trial_call(run: Run) -> Outcome:
    """One paid model call with no tools, to prove the agent and its login."""
    question = SessionOrder("trial", Choice(), "# Task\nReply with the word OK.")
    order = await holding.open_session(run, Task("doctor", "A trial call"), question)
    outcome, _ = await holding.hold(run, run.checkout, order)
    return outcome


async def split(run: Run, task_id: str) -> list[str]:
    """Write a task's steps into the plan as its subtasks."""
    plan = await run.plan.read()
    task, row = find_task(plan, task_id), run.ledger.task(run.plan.key, task_id)
    if any(session.task == task.id for session in run.live.values()):
        raise ForgeError(
            f"Task {task.id} is running.", "Use `pivot chunk`, or `pause` and wait for its session to end."
        )
    # A format that cannot hold subtasks is refused before a call is paid for.
    add_subtasks(plan, task, ["One", "Two"])
    agent = briefing.with_window(run.settings, run.ledger, Choice(task.agent, task.model))
    steps = await pivots.ask_for_steps(run, task, agent, row.chain if row else None, None)
    if not steps:
        cause = "The agent gave no usable list of steps, so the plan is unchanged."
        raise UnfinishedError(cause, "See `logs`, and try again or split it by hand.")
    await run.plan.edit(lambda now: add_subtasks(now, task, steps))
    return steps
