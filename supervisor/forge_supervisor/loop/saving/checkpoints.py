"""Saving unfinished work as a checkpoint, and pruning old ones."""

import asyncio
import shutil
import time
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from forge_supervisor import events, git
from forge_supervisor.agents.ladder import Choice, limits_of
from forge_supervisor.brief import handoff_budget
from forge_supervisor.checks import all_checks
from forge_supervisor.config.model import Retention
from forge_supervisor.context import handoff as handoffs
from forge_supervisor.context.transcript import read_transcript
from forge_supervisor.git.trees import REF_ROOT
from forge_supervisor.loop.run import Run
from forge_supervisor.store.checkpoints import Checkpoint, Checkpoints
from forge_supervisor.task import Chain, Stage
from forge_supervisor.workspace import Workspace


async def save(run: Run, workspace: Workspace, chain: Chain, reason: str) -> str:
    """A checkpoint of the chain's tree, with the handoff as it stands. Returns its id."""
    task, work, scrub = chain.task, chain.real_work, run.host.redact.scrub
    store = Checkpoints(run.state)
    number, baseline = store.reserve(), work.baseline
    handoff = replace(
        chain.handoff, changed=scrub([change.path for change in await workspace.own_changes(work)])
    )
    steps = [step.text for step in chain.effort.steps]
    budget = handoff_budget(run.settings, limits_of(run.settings, Choice()))
    text = run.prompts.render(
        "handoff",
        task=task,
        steps=steps,
        constraints=[constraint.rule for constraint in run.settings.constraints],
        checks=[check.command for check in all_checks(run.settings, chain.checks)],
        handoff=await asyncio.to_thread(handoffs.render, handoff, budget, run.host.count),
    )
    sections = handoffs.essentials(handoff)
    checkpoint = Checkpoint(
        id=number,
        reason=scrub(reason),
        plan=run.plan.key,
        task=task.id,
        title=scrub(task.title),
        session=chain.session,
        tokens=run.ledger.sessions_spend(list(chain.history.sessions[-1:])).tokens,
        branch=baseline.branch,
        commit=baseline.commit,
        ref=await git.keep(
            workspace.repo, f"checkpoints/{number}", work.tree, baseline.tree, baseline.commit
        ),
        work_done=handoff.progress or [step.line for step in handoff.trail],
        work_left=scrub(steps or handoff.next_steps or list(task.acceptance) or [task.title]),
        steps=steps,
        files_changed=handoff.changed,
        test_status=" ".join(sections["Test status"]),
        next_steps=sections["Next steps"],
        handoff=scrub(text),
    )
    await asyncio.to_thread(store.save, checkpoint)
    run.bus.emit(
        events.CheckpointSaved(task=task.id, session=chain.session, checkpoint=number, reason=reason)
    )
    return number


async def save_in_flight(run: Run, workspace: Workspace, chain: Chain, reason: str) -> str:
    """A checkpoint of how things stand this moment."""
    work, handoff = await workspace.look(chain.work), chain.handoff
    if chain.stage is Stage.WORKING:
        if run.cluster:
            work = await run.cluster.last_pushed(chain.session or 0, work)
        messages = await asyncio.to_thread(read_transcript, run.state.transcript(chain.session or 0))
        handoff = handoff.after_session(messages, messages)
    return await save(run, workspace, replace(chain, work=work, handoff=handoff), reason)


async def save_tree(run: Run, reason: str) -> str:
    """A checkpoint of the user's work tree that belongs to no task."""
    store, repo = Checkpoints(run.state), run.repo
    number, head, tree = store.reserve(), await repo.head(), await git.snapshot(repo)
    changes = await git.diff(repo, await repo.tree_of(head.commit), tree)
    ref = await git.keep(repo, f"checkpoints/{number}", tree, None, head.commit)
    changed = run.host.redact.scrub([change.path for change in changes])
    store.save(
        Checkpoint(
            id=number, reason=reason, branch=head.branch, commit=head.commit, ref=ref, files_changed=changed
        )
    )
    run.bus.emit(events.CheckpointSaved(checkpoint=number, reason=reason))
    return number


async def prune(run: Run) -> None:
    """Drop what is past the retention's age or count, except for unfinished tasks."""
    state, policy, store = run.state, run.settings.retention, Checkpoints(run.state)
    chains = [row.chain for row in run.ledger.unfinished() if row.chain]
    needed = {store.path(chain.checkpoint) for chain in chains if chain.checkpoint}
    needed |= {state.session(number) for chain in chains for number in chain.history.sessions}
    for folder in _expired([state.session(number) for number in state.session_numbers()], needed, policy):
        await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
    files = _expired([store.path(number) for number in store.ids()], needed, policy)
    for file in files:
        file.unlink()
    await git.drop_refs(run.repo, [f"{REF_ROOT}/checkpoints/{file.stem}" for file in files])


def _expired(oldest_first: list[Path], needed: Collection[Path], policy: Retention) -> list[Path]:
    """The newest stays, so that its number is not given out again."""
    oldest = time.time() - policy.days * 86400
    ranked = enumerate(reversed(oldest_first[:-1]), 2)
    return [
        path
        for rank, path in ranked
        if path not in needed and (rank > policy.sessions or path.stat().st_mtime < oldest)
    ]
