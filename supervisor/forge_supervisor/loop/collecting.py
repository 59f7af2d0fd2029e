"""After a restart, joining the sessions that went on, or finished, on other machines."""

from forge_supervisor import events, git
from forge_supervisor.git import Head
from forge_supervisor.loop.job import Job
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.steps import handing_off, working
from forge_supervisor.task import Chain, Stage
from forge_supervisor.work.sent import kept_order
from forge_supervisor.workspace.worktrees import Worktree


async def collect(run: Run, worktree: Worktree, chain: Chain) -> Job:
    """Returns once the session has ended, and is judged as if no supervisor had died."""
    work, job = chain.work, Job(chain, worktree, run.ledger, run.bus.emit)
    action = "Its session was on a worker, and is taken up where it is."
    run.bus.emit(events.Recovered(task=chain.task.id, session=chain.session, action=action))
    changes = await git.diff(run.repo, work.baseline.tree, work.tree)
    await worktree.lay_out(Head(work.baseline.branch, work.baseline.commit), changes)
    run.jobs.append(job)
    try:
        await working.rejoin(run, job, kept_order(run.state, chain.session or 0))
        if job.chain.stage is Stage.BLOCKED:
            await handing_off.hand_to_a_person(run, job)
    finally:
        run.jobs.remove(job)
    run.budgets.report_spend()
    return job
