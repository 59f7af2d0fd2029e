"""Bringing a task that was cut off back to a state that the next session can start from."""

import asyncio
import contextlib
import shutil
import time
from dataclasses import replace

from forge_supervisor import events
from forge_supervisor.agents.session import PULSE
from forge_supervisor.context.transcript import read_transcript
from forge_supervisor.errors import PlanError
from forge_supervisor.files import scratch_name
from forge_supervisor.loop import checkpoints, landing, working
from forge_supervisor.loop.chain import Chain, Phase
from forge_supervisor.loop.plan_file import PlanFile
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.workspace import Workspace, require_calm, require_own_branch
from forge_supervisor.loop.worktrees import workspace_of
from forge_supervisor.text import plural

SCRATCH_SECONDS = 600


async def reconcile(workspace: Workspace, chain: Chain, reason: str) -> bool:
    """Settle whatever the chain's phase says was under way, and checkpoint. True if the task had landed."""
    run = workspace.run
    if chain.phase is not Phase.IDLE:
        for lock in await workspace.clear_stale_locks(chain):
            run.emit(
                events.Recovered(task=chain.task.id, action=f"Removed {lock}, left by a process of ours.")
            )
    if chain.phase is Phase.LANDING and await landing.conclude(workspace, chain):
        return True
    if chain.pending:
        await checkpoints.finish_writing(run, chain)
    if chain.phase is Phase.WORKING:
        messages = read_transcript(run.state.transcript(chain.session or 0))
        await working.absorb(workspace, chain, messages, cut_off=True)
        chain.handoff = replace(
            chain.handoff, why="The last session was cut off, through no fault of its work."
        )
        # The checkpoint comes first, since the plan may be what is broken.
        await checkpoints.save_chain(workspace, chain, reason)
        run.save(chain)
        before = await asyncio.to_thread(run.plan.parse, working.plan_before(run, chain).read_bytes())
        await working.undo_ticks(run, chain, messages, before)
    elif chain.sessions:
        await checkpoints.save_chain(workspace, chain, reason)
    chain.enter(Phase.IDLE)
    run.save(chain)
    return False


async def after_crash(run: Run) -> None:
    """Once, on taking the lock and before any child is started."""
    if strays := await run.host.reaper.sweep():
        run.emit(events.Recovered(action=f"Ended {plural(strays, 'stray')} that an earlier supervisor left."))
    for number in run.ledger.close_dead_sessions():
        # An adapter's scratch folder can hold the agent's own, unredacted record.
        await asyncio.to_thread(shutil.rmtree, run.state.session(number) / "scratch", ignore_errors=True)
        if strays:
            # They may have gone on writing long after their keeper's last pulse.
            (run.state.session(number) / PULSE).unlink(missing_ok=True)
    await asyncio.to_thread(_clear_scratch, run)


async def recover(run: Run) -> None:
    """Before the plan is believed."""
    # A landing goes first, since until it is settled the plan may hold a tick that is not earned.
    for row in sorted(
        run.ledger.unfinished(), key=lambda row: not row.chain or row.chain["phase"] != Phase.LANDING
    ):
        if row.chain is None or (row.chain["phase"] == Phase.IDLE and not row.chain["pending"]):
            continue
        if row.chain["checkout"] != run.project.git_dir.name:
            continue
        if row.state == "skipped" and row.chain["baseline"]["branch"] != (await run.repo.head()).branch:
            continue
        if row.plan == run.plan.key:
            await _recover_task(run, Chain.load(row.chain))
            continue
        # Another plan's task was cut off. Its files and locks are in this work tree all the same.
        other = PlanFile(
            run.project.plan_path(row.plan), run.project, run.ledger, optional=run.settings.optional
        )
        with contextlib.suppress(PlanError):
            await _recover_task(replace(run, plan=other), Chain.load(row.chain))


async def _recover_task(run: Run, chain: Chain) -> None:
    require_calm(run.repo)
    await require_own_branch(run.repo, chain)
    scratch_name(run.plan.path).unlink(missing_ok=True)
    phase = chain.phase
    if (workspace := workspace_of(run, chain)) is None:
        # Its worktree is gone, so the task goes on from the tree that was last recorded.
        workspace, chain.phase = Workspace.in_place(run), Phase.IDLE if phase is Phase.WORKING else phase
    landed = await reconcile(workspace, chain, f"The supervisor died while {phase}.")
    action = "Its commit had been made, and is now recorded." if landed else f"It was cut off while {phase}."
    run.emit(events.Recovered(task=chain.task.id, session=chain.session, action=action))


def _clear_scratch(run: Run) -> None:
    """Recent files may belong to a `checkpoint create` that is running now."""
    for path in run.state.scratch.iterdir():
        with contextlib.suppress(OSError):
            if path.stat().st_ctime < time.time() - SCRATCH_SECONDS:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
