"""Bringing a task that was cut off back to a state that the next step can start from."""

import asyncio
import contextlib
import shutil
import time
from dataclasses import replace

from forge_supervisor import events
from forge_supervisor.context.transcript import read_transcript
from forge_supervisor.errors import GitError, PlanError
from forge_supervisor.files import scratch_name
from forge_supervisor.loop import undoing
from forge_supervisor.loop.branches import stand_in
from forge_supervisor.loop.job import Job
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.saving import checkpoints
from forge_supervisor.loop.sessions import other_plans, ticks
from forge_supervisor.loop.steps import landing, working
from forge_supervisor.process import PULSE
from forge_supervisor.task import Chain, Stage, advance, facts
from forge_supervisor.text import plural
from forge_supervisor.work.sent import SentOrders
from forge_supervisor.workspace.branches import on_own_branch, require_calm
from forge_supervisor.workspace.plan_rescue import keep_plan
from forge_supervisor.workspace.plan_watch import PlanWatch
from forge_supervisor.workspace.safety import Finding

SCRATCH_SECONDS = 600


async def settle(run: Run, job: Job, reason: str) -> None:
    """Turn what is found on disk into facts, and checkpoint. It serves after a stop and a crash alike."""
    task, since = job.chain.task, job.chain.busy_since
    if _is_with_a_worker(run, job.chain):
        return
    if since is not None:
        for lock in await job.workspace.clear_stale_locks(job.chain.work, since):
            run.bus.emit(events.Recovered(task=task.id, action=f"Removed {lock}, left by a process of ours."))
    if job.chain.stage is Stage.COMMITTING:
        await landing.conclude(run, job)
    if job.chain.stage is Stage.DONE or not job.chain.unsettled:
        return
    if pending := job.chain.place.pending:
        await checkpoints.save_tree(run, f"Before putting back files that task {task.id} was moving.")
        await run.checkout.write_late(pending)
        job.record(facts.FilesWritten())
    if job.chain.stage is Stage.WORKING:
        await _take_in_cut_session(run, job, since or 0)
    else:
        await other_plans.take_back(run, job, job.chain.work)
    # The checkpoint comes first, since the plan may be what is broken.
    number = await checkpoints.save(run, job.workspace, advance(job.chain, facts.CutOff()), reason)
    in_a_worktree = job.chain.place.worktree is not None
    for session in job.chain.history.sessions[-1:] + job.chain.history.asides[-1:]:
        await ticks.take_back(run, task, session, since or time.time(), was_shared=in_a_worktree)
    job.record(facts.CutOff(), facts.Settled(number))


def _is_with_a_worker(run: Run, chain: Chain) -> bool:
    """Its session was not cut off with us. `collecting` takes it in."""
    return SentOrders(run.ledger).awaited_for(chain.session) is not None


async def _take_in_cut_session(run: Run, job: Job, since: float) -> None:
    chain, folder = job.chain, run.state.session(job.chain.session or 0)
    work = chain.work
    # If its worktree is gone, the task goes on from the tree that was last recorded.
    if job.workspace.place.worktree == chain.place.worktree:
        work = await job.workspace.take_in(work, since, folder, crashed=True)
        work = await other_plans.take_back(run, job, work)
    if not chain.history.sees_tools:
        PlanWatch(run.plan, folder).take_session_as_one_turn()
    job.record(
        await working.take_in(run, job, work, read_transcript(run.state.transcript(chain.session or 0)))
    )


async def after_crash(run: Run) -> None:
    """Once, on taking the lock and before any child is started."""
    # Reading refuses what a newer release wrote, and that must happen before anything is changed.
    run.safeguard.left_by_a_crash()
    for row in run.ledger.unfinished():
        if row.chain and row.chain.session:
            await asyncio.to_thread(read_transcript, run.state.transcript(row.chain.session))
    if strays := await run.host.reaper.sweep():
        run.bus.emit(
            events.Recovered(action=f"Ended {plural(strays, 'stray')} that an earlier supervisor left.")
        )
    for number in run.ledger.close_dead_sessions(but=SentOrders(run.ledger).awaited()):
        # An adapter's scratch folder can hold the agent's own, unredacted record.
        await asyncio.to_thread(shutil.rmtree, run.state.session(number) / "scratch", ignore_errors=True)
        if strays:
            # They may have gone on writing long after their keeper's last pulse.
            (run.state.session(number) / PULSE).unlink(missing_ok=True)
    await asyncio.to_thread(_clear_scratch, run)
    await run.safeguard.after_crash(run.checkout, run.pool.find)


async def recover(run: Run) -> None:
    """Before the plan is believed."""
    await undoing.recover(run)
    await recover_tasks(run)
    await undoing.between_tasks(run, idle=True)
    run.pushing.start()


async def recover_tasks(run: Run) -> None:
    cut_off = [(row, row.chain) for row in run.ledger.unfinished() if row.chain and row.chain.unsettled]
    # A commit goes first, since until it is settled the plan may hold a tick that is not earned.
    for row, chain in sorted(cut_off, key=lambda pair: pair[1].stage is not Stage.COMMITTING):
        if chain.place.checkout != run.project.git_dir.name and not await _takes_over(run, chain):
            continue
        if row.state == "skipped" and chain.work.baseline.branch != (await run.repo.head()).branch:
            continue
        if _is_with_a_worker(run, chain):
            continue
        if row.plan == run.plan.key:
            await _recover_task(run, chain)
            continue
        # Another plan's task was cut off. Its files and locks are in this work tree all the same.
        other = run.plans.file(run.project.plan_path(row.plan))
        with contextlib.suppress(PlanError):
            await _recover_task(replace(run, plan=other), chain)


async def _takes_over(run: Run, chain: Chain) -> bool:
    """A task that was cut off in a stand-in goes on wherever its branch is now, as after `git switch`."""
    folder = stand_in.folder_called(run.project, chain.place.checkout)
    if folder is None or chain.work.baseline.branch != (await run.repo.head()).branch:
        return False
    # Its plan may hold a tick that was never earned.
    await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
    return True


async def _recover_task(run: Run, chain: Chain) -> None:
    try:
        require_calm(run.repo)
        chain = replace(chain, work=await on_own_branch(run.repo, chain.work, chain.task.id))
    except GitError:
        _name_plans_copy(run, chain)
        raise
    scratch_name(run.plan.path).unlink(missing_ok=True)
    worktree = run.pool.find(chain.place.worktree) if chain.place.worktree else None
    job = Job(chain, replace(worktree or run.checkout, plan=run.plan), run.ledger, run.bus.emit)
    await settle(run, job, f"The supervisor died while the task was {chain.stage}.")
    action = f"It was cut off while {chain.stage}."
    if job.chain.stage is Stage.DONE:
        action = "Its commit had been made, and is now recorded."
    run.bus.emit(events.Recovered(task=chain.task.id, session=chain.session, action=action))


def _name_plans_copy(run: Run, chain: Chain) -> None:
    """Elsewhere than on the task's branch, a plan that differs may be another plan, and is not put right."""
    session = chain.session or 0
    before = PlanWatch(run.plan, run.state.session(session)).at_start()
    if before is None or (run.plan.path.is_file() and run.plan.path.read_bytes() == before.raw):
        return
    copy = keep_plan(run.state.kept(session) / f"before-{run.plan.path.name}", before.raw)
    finding = Finding("plan_changed", f"The plan is not as it was when the session began. See {copy}.")
    run.bus.emit(finding.event(run.plan.key, chain.task.id, session))


def _clear_scratch(run: Run) -> None:
    """Recent files may belong to a `checkpoint create` that is running now."""
    for path in run.state.scratch.iterdir():
        with contextlib.suppress(OSError):
            if path.stat().st_ctime > time.time() - SCRATCH_SECONDS:
                continue
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
