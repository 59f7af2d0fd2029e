"""Saving unfinished work as a checkpoint, putting it back, and pruning old ones."""

import asyncio
import shutil
import time
from dataclasses import replace

from forge_supervisor import events, git
from forge_supervisor.agents.registry import limits_for
from forge_supervisor.context import handoff as handoffs
from forge_supervisor.context.transcript import read_transcript
from forge_supervisor.errors import GitError
from forge_supervisor.git.trees import REF_ROOT
from forge_supervisor.loop.brief import handoff_budget
from forge_supervisor.loop.chain import Chain, Phase
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.workspace import Workspace, require_branch, require_calm
from forge_supervisor.store import TaskRow
from forge_supervisor.store.checkpoints import Checkpoint, Checkpoints
from forge_supervisor.text import some


async def list_changes(workspace: Workspace, chain: Chain) -> None:
    changed = [workspace.run.host.redact(change.path) for change in await workspace.own_changes(chain)]
    chain.handoff = replace(chain.handoff, changed=changed)


async def save_in_flight(workspace: Workspace, chain: Chain, reason: str) -> str:
    """A checkpoint of how things stand this moment, which leaves the chain itself alone."""
    now = replace(chain, tree=await git.snapshot(workspace.repo))
    if chain.phase is Phase.WORKING:
        messages = await asyncio.to_thread(
            read_transcript, workspace.run.state.transcript(chain.session or 0)
        )
        now.handoff = chain.handoff.after_session(messages, messages)
    return await save_chain(workspace, now, reason)


async def save_chain(workspace: Workspace, chain: Chain, reason: str) -> str:
    """A checkpoint of `chain.tree`, with the handoff as it stands."""
    run, task, baseline = workspace.run, chain.task, chain.baseline
    store = Checkpoints(run.state)
    number = store.reserve()
    await list_changes(workspace, chain)
    handoff, steps = chain.handoff, [step.text for step in chain.steps]
    budget = handoff_budget(run.settings, limits_for(run.settings, run.agent()))
    text = run.prompts.render(
        "handoff",
        task=task,
        steps=steps,
        constraints=[constraint.rule for constraint in run.settings.constraints],
        checks=[check.command for check in run.checks(chain)],
        handoff=await asyncio.to_thread(handoffs.render, handoff, budget, run.host.count),
    )
    sections = handoffs.essentials(handoff)
    scrub = run.host.redact.scrub
    checkpoint = Checkpoint(
        id=number,
        reason=scrub(reason),
        plan=run.plan.key,
        task=task.id,
        title=scrub(task.title),
        session=chain.session,
        tokens=run.ledger.sessions_spend(chain.sessions[-1:]).tokens,
        branch=baseline.branch,
        commit=baseline.commit,
        ref=await git.keep(
            workspace.repo, f"checkpoints/{number}", chain.tree, baseline.tree, baseline.commit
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
    chain.checkpoint = number
    run.emit(events.CheckpointSaved(task=task.id, session=chain.session, checkpoint=number, reason=reason))
    return number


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
    run.emit(events.CheckpointSaved(checkpoint=number, reason=reason))
    return number


async def create(run: Run, reason: str) -> str:
    """By hand, at any time. It changes no record of a task."""
    if saved := [await save_in_flight(*job, reason) for job in list(run.jobs.values())]:
        return saved[-1]
    rows = [row for row in run.ledger.unfinished(run.plan.key) if row.chain and not row.chain["shelved"]]
    if len(rows) != 1 or rows[0].chain is None:
        return await save_tree(run, reason)
    return await save_in_flight(Workspace.in_place(run), Chain.load(rows[0].chain), reason)


async def restore(run: Run, checkpoint: Checkpoint) -> str:
    """Put a checkpoint's files back. Returns the checkpoint that holds what they replace."""
    repo, workspace = run.repo, Workspace.in_place(run)
    require_calm(repo)
    head = await repo.head()
    require_branch(head, checkpoint.branch, f"Checkpoint {checkpoint.id}")
    row = run.ledger.task(run.plan.key, checkpoint.task or "")
    chain = Chain.load(row.chain) if row and row.chain else None
    backup = await save_tree(run, f"Before restoring checkpoint {checkpoint.id}.")
    if chain is not None:
        await workspace.resume(chain)
    now = await git.snapshot(repo)
    # After later commits the old tree would undo them, so only the checkpoint's own changes go back.
    since = now if head.commit == checkpoint.commit else f"{checkpoint.ref}^"
    if since != now and checkpoint.commit is None and checkpoint.task is None:
        since = await repo.tree_of(None)
    plan = run.plan.tracked_paths
    changes = [change for change in await git.diff(repo, since, checkpoint.ref) if change.path not in plan]
    if checkpoint.task is not None:
        # A task's checkpoint speaks for the task's files, not for what the user has done to others.
        own = await git.diff(repo, f"{checkpoint.ref}^", checkpoint.ref) + (
            await workspace.own_changes(chain) if chain else []
        )
        paths = {change.path for change in own}
        changes = [change for change in changes if change.path in paths]
    merged = await git.replay(repo, changes, since, now)
    if merged.conflicts:
        cause = f"Checkpoint {checkpoint.id} conflicts with later changes to {some(merged.conflicts)}."
        raise GitError(cause, f"Take what you need by hand: git diff {checkpoint.ref}^ {checkpoint.ref}")
    await git.write_out(repo, merged.entries)
    if chain is not None:
        chain.tree, chain.promised = await git.snapshot(repo), False
        run.save(chain)
    return backup


async def prune(run: Run) -> None:
    """Drop what is past the retention's age or count, except for unfinished tasks."""
    state, policy, store = run.state, run.settings.retention, Checkpoints(run.state)
    chains = [row.chain for row in run.ledger.unfinished() if row.chain]
    needed = {store.path(chain["checkpoint"]) for chain in chains if chain["checkpoint"]}
    needed |= {state.session(number) for chain in chains for number in chain["sessions"]}
    oldest = time.time() - policy.days * 86400

    def remove_files() -> list[str]:
        gone = []
        for paths in (
            [state.session(n) for n in state.session_numbers()],
            list(map(store.path, store.ids())),
        ):
            # The newest stays, so that its number is not given out again.
            for rank, path in enumerate(reversed(paths[:-1]), 2):
                if path not in needed and (rank > policy.sessions or path.stat().st_mtime < oldest):
                    if path.is_dir():
                        shutil.rmtree(path, ignore_errors=True)
                    else:
                        path.unlink()
                        gone.append(f"{REF_ROOT}/checkpoints/{path.stem}")
        return gone

    await git.drop_refs(run.repo, await asyncio.to_thread(remove_files))


async def shelve(run: Run, chain: Chain, reason: str) -> None:
    workspace = Workspace.in_place(run)
    async with run.landing:
        await workspace.resume(chain)
        number = await save_chain(workspace, chain, reason)
        await workspace.shelve(chain)
    message = f"Its changes are out of the work tree, and in checkpoint {number} until it runs again."
    run.emit(events.Notice(task=chain.task.id, message=message))


async def shelve_blocked(run: Run, blocked: list[TaskRow]) -> None:
    """With --keep-going, a blocked task's changes make way for the next task."""
    for row in blocked if run.settings.keep_going else ():
        if row.chain and not row.chain["shelved"]:
            await shelve(run, Chain.load(row.chain), f"Shelved: {row.reason}")


async def finish_writing(run: Run, chain: Chain) -> None:
    await save_tree(run, f"Before putting back files that task {chain.task.id} was moving.")
    await Workspace.in_place(run).finish_writing(chain)
