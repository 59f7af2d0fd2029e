"""Bringing a worktree's finished work to the user's checkout."""

from dataclasses import replace
from pathlib import Path

from forge_supervisor import git
from forge_supervisor.git import Change
from forge_supervisor.loop import checking, checkpoints
from forge_supervisor.loop.chain import Chain
from forge_supervisor.loop.interruptions import Blocked
from forge_supervisor.loop.workspace import Workspace
from forge_supervisor.text import some


async def is_behind(workspace: Workspace, chain: Chain) -> bool:
    if not workspace.isolated:
        return False
    head = await workspace.run.repo.head()
    return head.commit != chain.baseline.commit and head.branch == chain.baseline.branch


async def catch_up(workspace: Workspace, chain: Chain) -> str | None:
    """Put the work on the current head, and check it again there. Returns why it cannot land, if so."""
    before = replace(chain)
    if await workspace.resume(chain):
        await checkpoints.save_chain(workspace, before, "As it was before a conflict with newer work.")
        return chain.handoff.why
    if failure := await checking.run_checks(workspace, chain):
        newer = await workspace.repo.git(
            "log", "--format=%s", f"{before.baseline.commit}..{chain.baseline.commit}", "--"
        )
        return f"The work passed its checks alone, but not merged with: {some(newer.splitlines())}. {failure}"
    return None


async def writes_for(workspace: Workspace, chain: Chain, changes: list[Change]) -> list[Change]:
    """How the user's files must change to hold the work as well as their own. Sets `chain.onto`."""
    run = workspace.run
    chain.onto = onto = await Workspace.in_place(run).baseline()
    merged = await git.replay(run.repo, changes, chain.baseline.tree, onto.tree)
    writes = await git.diff(run.repo, onto.tree, await git.overlay(run.repo, onto.tree, merged.entries))
    # A file that git ignores is in no snapshot, so nothing could bring it back.
    leaving = {run.repo.top / change.path for change in writes if change.new is None}
    unseen = [
        c.path for c in writes if c.old is None and _in_the_way(run.repo.top, run.repo.top / c.path) - leaving
    ]
    if conflicts := merged.conflicts + unseen:
        raise Blocked(
            f"Its changes would overwrite yours, which are not committed, in {some(conflicts)}. Commit or stash them."
        )
    return writes


def _in_the_way(top: Path, path: Path) -> set[Path]:
    """The files that would have to go for a new one at `path`: there, inside it, or where its folders must be."""
    inside = path.rglob("*") if path.is_dir() and not path.is_symlink() else ()
    folders = [folder for folder in path.parents if top in folder.parents]
    return {each for each in (path, *inside, *folders) if each.is_symlink() or each.is_file()}
