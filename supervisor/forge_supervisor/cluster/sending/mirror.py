"""Between a task's workspace here and its parcels. The brief, the drift search and the landing read the files here."""

import asyncio
import json
import os
import re
from dataclasses import replace

from forge_supervisor import git
from forge_supervisor.cluster import parcels
from forge_supervisor.cluster.parcels import OrderParcel, ReportParcel
from forge_supervisor.cluster.shared_settings import shared
from forge_supervisor.git import Head
from forge_supervisor.loop.run import Run
from forge_supervisor.snapshots import Work
from forge_supervisor.store import storing
from forge_supervisor.work import WorkOrder
from forge_supervisor.work.local import saved_files
from forge_supervisor.workspace import Workspace
from forge_supervisor.workspace.worktrees import committed_head

_EARLIER_WORK = re.compile(r"`git diff ([0-9a-f]{12}) ([0-9a-f]{12}) -- FILE`")
"""How a brief points to changes that were lost in a conflict."""


async def pack_order(run: Run, order: WorkOrder) -> str:
    repo, work, sessions = run.repo, order.work, run.state.sessions
    head = Head(work.baseline.branch, work.baseline.commit) if work else await committed_head(repo)
    changes = await git.diff(repo, work.baseline.tree, work.tree) if work else []
    prompt = order.for_agent.prompt if order.for_agent else ""
    named = [tree for pair in _EARLIER_WORK.findall(prompt) for tree in pair]
    trees = [tree for tree in named if not (await repo.attempt("cat-file", "-e", f"{tree}^{{tree}}")).status]
    if work and (changes or trees):
        trees.append(work.tree)
    parcel = OrderParcel(
        order=order,
        head=head,
        changes=changes,
        folder=os.path.relpath(run.project.root, run.project.top),
        settings=shared(run.settings, run.host.redact),
        contained=run.settings.contain.enabled,
        withholds_tokens=run.withholds_tokens,
        allowance=run.budgets.allowance(),
        session_files=await asyncio.to_thread(
            parcels.read_session_files, sessions, saved_files(sessions, prompt)
        ),
    )
    return await parcels.pack(repo, parcel, trees, head.commit or "")


async def unpack_work(run: Run, session: int, work: Work | None, parcel: ReportParcel) -> Work | None:
    """What a report or a checkpoint has made of the work. Its transcript is written here."""
    sessions = run.state.sessions
    theirs, ours = (json.dumps(str(folder))[1:-1] for folder in (parcel.sessions_folder, sessions))
    files = {
        name: text.replace(theirs, ours)
        for name, text in parcel.session_files.items()
        if name.startswith(f"{session}/")
    }
    with storing("a transcript", sessions):
        await asyncio.to_thread(parcels.write_session_files, sessions, files)
    if work is None:
        return None
    if parcel.report and (reported := parcel.report.work):
        work = replace(work, incidental=reported.incidental, forced=reported.forced)
    if parcel.changes is None or list(parcel.changes) == await git.diff(
        run.repo, work.baseline.tree, work.tree
    ):
        return work
    entries = {change.path: change.new for change in parcel.changes}
    return replace(work, tree=await git.overlay(run.repo, work.baseline.tree, entries))


async def take_in(run: Run, workspace: Workspace, order: WorkOrder, parcel: ReportParcel) -> Work | None:
    before, work = order.work, await unpack_work(run, order.session, order.work, parcel)
    if before is None or work is None or work.tree == before.tree:
        return work
    changes = await git.diff(workspace.repo, before.tree, work.tree)
    await git.write_out(workspace.repo, {change.path: change.new for change in changes})
    # The worker does not know all that is ignored here, as by `.git/info/exclude`.
    return await workspace.look(work)
