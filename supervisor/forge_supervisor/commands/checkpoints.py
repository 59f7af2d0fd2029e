"""Making a checkpoint by hand, and putting one back."""

from dataclasses import replace

from forge_supervisor import git
from forge_supervisor.commands import requests
from forge_supervisor.git import Repo
from forge_supervisor.loop.job import Job
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.saving import checkpoints, resuming
from forge_supervisor.store.checkpoints import Checkpoint
from forge_supervisor.task import facts
from forge_supervisor.workspace import restore as restoring
from forge_supervisor.workspace.branches import require_branch, require_calm


async def create(run: Run, command: requests.CreateCheckpoint) -> requests.Saved:
    """At any time. It changes no record of a task."""
    places = [(job.workspace, job.chain) for job in run.jobs]
    left = [
        row.chain for row in run.ledger.unfinished(run.plan.key) if row.chain and not row.chain.place.shelved
    ]
    if not places and len(left) == 1:
        places = [(run.checkout, left[0])]
    if not places:
        users = run.project.users
        repo = Repo(
            users.top, users.git_dir, users.common_dir, run.repo.reaper, run.repo.env, run.repo.containment
        )
        repo.allowed = run.repo.allowed
        return {"id": await checkpoints.save_tree(replace(run, repo=repo), command.note)}
    saved = [
        await checkpoints.save_in_flight(run, workspace, chain, command.note) for workspace, chain in places
    ]
    return {"id": saved[-1]}


async def restore(run: Run, checkpoint: Checkpoint) -> str:
    """Put a checkpoint's files back. Returns the checkpoint that holds what they replace."""
    require_calm(run.repo)
    require_branch(await run.repo.head(), checkpoint.branch, f"Checkpoint {checkpoint.id}")
    row = run.ledger.task(run.plan.key, checkpoint.task or "")
    backup = await checkpoints.save_tree(run, f"Before restoring checkpoint {checkpoint.id}.")
    if row is None or row.chain is None:
        await restoring.put_back(run.checkout, checkpoint, None)
        return backup
    job = Job(row.chain, run.checkout, run.ledger, run.bus.emit)
    await resuming.resume(run, job)
    await restoring.put_back(run.checkout, checkpoint, job.chain.work)
    work = replace(job.chain.work, tree=await git.snapshot(run.repo))
    job.record(
        facts.FilesMoved(
            work, job.chain.place, conflict=f"Its files were restored from checkpoint {checkpoint.id}."
        )
    )
    return backup
