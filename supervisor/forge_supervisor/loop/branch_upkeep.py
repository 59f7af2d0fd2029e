"""Keeping the branch, its stand-in and the remote in step around a landing. The caller has the turn at landing."""

import asyncio
import contextlib

from forge_supervisor.errors import ForgeError
from forge_supervisor.loop.run import Run
from forge_supervisor.task import Stage
from forge_supervisor.work.sent import SentOrders
from forge_supervisor.work.setting_up import set_up
from forge_supervisor.workspace.safety.git_setup import has_hooks
from forge_supervisor.workspace.worktrees import copy_in


def is_plan(run: Run, name: str) -> bool:
    return any(name in file.tracked_paths for file in run.plans.files)


def _is_settled(run: Run) -> bool:
    """Until a landing, an undo or a crash is settled, the plan may hold a tick that is not earned."""
    here = run.project.git_dir.name
    chains = [row.chain for row in run.ledger.unfinished() if row.chain and row.chain.place.checkout == here]
    on_workers = SentOrders(run.ledger).awaited()
    chains = [chain for chain in chains if chain.session not in on_workers]
    cut_off = any(c.stage is Stage.COMMITTING or (c.unsettled and not run.jobs) for c in chains)
    return not cut_off and not run.ledger.fact("undo")


async def close(run: Run) -> None:
    await run.pushing.close()
    if run.branch and _is_settled(run):
        with contextlib.suppress(ForgeError):
            await run.branch.close(lambda name: is_plan(run, name))


async def catch_up(run: Run, *, idle: bool) -> None:
    """With the branch, and with what has changed in the plan."""
    if run.branch and _is_settled(run):
        await run.branch.follow(lambda name: is_plan(run, name), idle=idle)
        await run.branch.save_plan(lambda name: is_plan(run, name))


async def before_commit(run: Run) -> None:
    if run.branch is None:
        return
    run.branch.require_free()
    await run.branch.follow(lambda name: is_plan(run, name), idle=False)
    if await has_hooks(run.repo):
        await _prepare_for_hooks(run)


async def publish(run: Run, branch: str | None, commit: str | None, parent: str | None) -> bool:
    """False if the commit cannot go on the branch, and must be taken back."""
    if run.branch and commit:
        return await run.branch.publish(commit, parent)
    run.pushing.want(branch, commit)
    return True


async def _prepare_for_hooks(run: Run) -> None:
    """Hooks run in the stand-in, so it gets what a worktree gets."""
    assert run.branch is not None
    project, settings = run.project, run.settings.worktree
    await asyncio.to_thread(copy_in, project.users.root, project.root, settings.copy_files, replacing=False)
    if settings.setup and not run.branch.prepared:
        await run.gate.unless_stopped(
            set_up(run.repo, project.root, project.users.root, run.settings, run.host, run.bus.emit)
        )
    run.branch.prepared = True
    # A tool such as husky keeps its hooks in a folder of the checkout that git ignores.
    folder = (await run.repo.attempt("config", "core.hooksPath")).stdout.decode(errors="replace").strip()
    if folder and not (project.top / folder).exists() and (project.users.top / folder).is_dir():
        await asyncio.to_thread(copy_in, project.users.top, project.top, [folder])
