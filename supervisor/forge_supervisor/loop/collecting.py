"""After a restart, joining the sessions that went on, or finished, on other machines."""

from forge_supervisor import events, git
from forge_supervisor.git import Head
from forge_supervisor.loop import recovery
from forge_supervisor.loop.job import Job
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.steps import handing_off, working
from forge_supervisor.task import Chain, Stage
from forge_supervisor.work.sent import SentOrders, kept_order


async def left_with_workers(run: Run) -> list[Chain]:
    """Of the plan at hand, while no job is running."""
    if run.cluster is None:
        return []
    # A session that was skipped since start-up is no longer awaited, and was never settled.
    await recovery.recover_tasks(run)
    awaited = SentOrders(run.ledger).awaited()
    return [
        row.chain for row in run.ledger.unfinished(run.plan.key) if row.chain and row.chain.session in awaited
    ]


async def collect(run: Run, chain: Chain) -> None:
    """Returns once the session has ended, and is judged as if no supervisor had died."""
    work = chain.work
    action = "Its session was on a worker, and is taken up where it is."
    run.bus.emit(events.Recovered(task=chain.task.id, session=chain.session, action=action))
    async with run.pool.lease((), None) as worktree:
        changes = await git.diff(run.repo, work.baseline.tree, work.tree)
        await worktree.lay_out(Head(work.baseline.branch, work.baseline.commit), changes)
        job = Job(chain, worktree, run.ledger, run.bus.emit)
        run.jobs.append(job)
        try:
            await working.rejoin(run, job, kept_order(run.state, chain.session or 0))
            if job.chain.stage is Stage.BLOCKED:
                await handing_off.hand_to_a_person(run, job)
            await recovery.settle(
                run, job, "Its session ended on a worker after the supervisor had restarted."
            )
        finally:
            run.jobs.remove(job)
    run.budgets.report_spend()
