"""Landing: the tick and the commit, one task at a time.

The tick is written first and the commit second. `conclude` looks at which of them happened, so it
serves after a commit, a refusal, a stop and a crash alike.
"""

import asyncio
from dataclasses import replace
from pathlib import Path

from forge_supervisor import events, git
from forge_supervisor import plan as plans
from forge_supervisor.checks import CheckResult
from forge_supervisor.errors import GitError
from forge_supervisor.files import write_atomic
from forge_supervisor.git import Entry, Repo
from forge_supervisor.loop import checking, checkpoints, merging
from forge_supervisor.loop.chain import Chain, Phase
from forge_supervisor.loop.interruptions import Blocked
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.workspace import Workspace, branch_name
from forge_supervisor.plan import Plan, Record, Task
from forge_supervisor.store import TaskRow, storing
from forge_supervisor.text import one_line, plural, printable, some

UNCHANGED_NOTE = "No file changed: the agent ran commands and the checks passed."
COMMIT_TEMPLATE = "commit.message"


def commit_message(run: Run, task: Task, files: list[str], sessions: list[int], tokens: int) -> str:
    title = one_line(task.title)
    label = f"{task.id}: {title}" if task.id in task.block else title
    text = run.prompts.render(
        COMMIT_TEMPLATE, task=task, label=label, files=files, sessions=sessions, tokens=tokens
    )
    parts = [
        text or label,
        *([] if files else [UNCHANGED_NOTE]),
        f"Forge-Task: {task.id}\n{_trailer(sessions)}",
    ]
    return run.host.redact(printable("\n\n".join(parts))) + "\n"


def _trailer(sessions: list[int]) -> str:
    return f"Forge-Session: {sessions[-1] if sessions else 0}"


def _copies(run: Run, chain: Chain) -> tuple[Path, Path]:
    """Where the plan is kept as it was just before the tick, and just after."""
    folder = run.state.session(chain.session or 0)
    return folder / "plan.unticked", folder / "plan.ticked"


async def land(workspace: Workspace, chain: Chain) -> str | None:
    """Tick and commit work that has passed its checks. Returns why not, if the user's hooks refuse it."""
    run, repo = workspace.run, workspace.run.repo
    changes = await workspace.changes_to_commit(chain)
    chain.commits = run.settings.commit.enabled
    tree, entries = await _prepare(repo, chain, changes) if chain.commits else (None, {})
    chain.handoff = replace(chain.handoff, changed=[change.path for change in changes])
    spend = run.ledger.sessions_spend(chain.sessions + chain.asides)
    message = commit_message(run, chain.task, chain.handoff.changed, chain.sessions, spend.tokens)
    writes = await merging.writes_for(workspace, chain, changes) if workspace.isolated else []
    # Until the commit exists, what is pending is to take those writes back.
    chain.pending = [git.Change(change.path, change.new, change.old) for change in writes]
    chain.enter(Phase.LANDING)
    run.save(chain)
    await git.write_out(repo, {change.path: change.new for change in writes})
    await _tick(run, chain, spend.tokens, spend.cost)
    refusal = None
    if chain.commits:
        env, timeout = checking.environment(run, chain), run.settings.timeouts.check
        committing = git.commit(
            repo, chain.parent, tree, entries, run.plan.tracked_paths, message, env=env, timeout=timeout
        )
        refusal = await run.gate.unless_stopped(committing)
    if await conclude(workspace, chain, committed=refusal is None) or refusal is None:
        paths = {change.path for change in changes}
        if chain.commits and any(repo.written_since(path, chain.since) for path in paths):
            await _note_reformatting(run, chain, paths)
        return None
    if b"failed to write commit object" in refusal.stderr:
        # Signing is broken, which no session can mend.
        raise GitError(
            f"git cannot commit: {one_line(refusal.stderr.decode(errors='replace'))}",
            "Mend that, then run again.",
        )
    await workspace.after_checks(chain)
    output = run.host.redact(printable((refusal.stdout + refusal.stderr).decode(errors="replace")))
    return checking.record_failure(
        run, chain, CheckResult("git commit", refusal.status, output, refusal.timed_out)
    )


async def _note_reformatting(run: Run, chain: Chain, paths: set[str]) -> None:
    """A hook that rewrites a file without staging it leaves changes that are not the user's."""
    left = await git.diff(run.repo, "HEAD", await git.snapshot(run.repo))
    Workspace.in_place(run).keep_byproducts(
        {c.path: c.new for c in left if c.path in paths}, chain.onto or chain.baseline
    )


async def _prepare(
    repo: Repo, chain: Chain, changes: list[git.Change]
) -> tuple[str | None, dict[str, Entry]]:
    """What to commit: a tree, and entries to lay over it."""
    baseline, head = chain.baseline, await repo.head()
    if head.branch != baseline.branch:
        then, now = branch_name(baseline.branch), branch_name(head.branch)
        raise Blocked(f"It began on {then}, but the repository is now on {now}. Switch back.")
    if operation := repo.operation():
        raise Blocked(f"The repository is in the middle of {operation}. Finish or abort it.")
    chain.parent = head.commit
    if (
        baseline.clean
        and baseline.commit == chain.parent
        and changes == await git.diff(repo, baseline.tree, chain.tree)
    ):
        # Nothing is held back.
        return chain.tree, {}
    merged = await git.separate(repo, baseline, changes, chain.parent)
    if merged.conflicts:
        raise Blocked(
            f"It changed or deleted lines that you had not committed, in {some(merged.conflicts)}. "
            "Commit what you want to "
            f"keep. `git show {baseline.tree[:12]}:FILE` prints a file as you had it."
        )
    return chain.parent, merged.entries


async def _tick(run: Run, chain: Chain, tokens: int, cost: float) -> None:
    scrub = run.host.redact.scrub
    tests = (
        f"{plural(len(run.checks(chain)), 'check')} passed" if run.checks(chain) else "no check configured"
    )
    record = Record(
        files=tuple(scrub(chain.handoff.changed)),
        tests=tests if chain.handoff.changed else f"{tests}, no file changed",
        tokens=tokens,
        sessions=tuple(chain.sessions),
        cost=cost,
        lessons=tuple(chain.handoff.lessons),
    )

    def change(plan: Plan) -> bytes:
        ticked = plans.tick(
            plan if run.settings.bookkeeping else replace(plan, tracks_state=False), chain.task, record
        )
        for path, data in zip(_copies(run, chain), (plan.raw, ticked), strict=True):
            with storing("a copy of the plan", path.parent):
                path.parent.mkdir(exist_ok=True)
                write_atomic(path, data, durable=False)
        return ticked

    await run.plan.edit(change)


async def conclude(workspace: Workspace, chain: Chain, *, committed: bool = False) -> bool:
    """Finish a landing whose commit exists, or take back one whose commit does not. True if it landed."""
    run, repo, task = workspace.run, workspace.run.repo, chain.task
    commit = None
    if chain.commits:
        head = await repo.head()
        if committed:
            commit = head.commit
        else:
            await repo.clear_stale_locks(chain.since, chain.baseline.branch)
            commit = await git.find_commit(
                repo, chain.parent, chain.baseline.branch, _trailer(chain.sessions)
            )
        if commit and await _take_users_work_out(workspace, chain, commit):
            head = await repo.head()
            commit = head.commit
        # Once somebody has moved on from our commit, the index is theirs.
        if head.branch == chain.baseline.branch and head.commit == (commit or chain.parent):
            await git.settle_index(repo, chain.onto or chain.baseline, head.commit)
        landed = commit is not None
    else:
        now = (await run.plan.read()).find(task)
        landed = now is not None and now.state == "done"
    if landed:
        _record(workspace, chain, commit)
    else:
        if chain.pending:
            await checkpoints.finish_writing(run, chain)
        await _untick(run, chain)
        chain.onto = None
        chain.enter(Phase.IDLE)
        run.save(chain)
    for copy in _copies(run, chain):
        copy.unlink(missing_ok=True)
    return landed


async def _take_users_work_out(workspace: Workspace, chain: Chain, commit: str) -> bool:
    """A hook that runs `git add -u` stages the user's work with the task's. True if the commit was replaced."""
    run, theirs = workspace.run, chain.onto or chain.baseline
    shared = {path: entry for path, entry in theirs.dirty.items() if path not in run.plan.tracked_paths}
    if not shared:
        return False
    changes = [change for change in await workspace.changes_to_commit(chain) if change.path in shared]
    intended = (await git.separate(run.repo, chain.baseline, changes, chain.parent)).entries
    swept = await git.swept_in(run.repo, replace(theirs, dirty=shared), intended, chain.parent, commit)
    if not swept:
        return False
    env, timeout = checking.environment(run, chain), run.settings.timeouts.check
    if await git.amend(run.repo, git.Head(theirs.branch, commit), swept, env=env, timeout=timeout):
        return True
    run.caution(
        f"A hook put your uncommitted work in {some(list(swept))} into the commit {commit[:12]}, and it could "
        "not be taken out again. Have the hook stage only the files that it changes.",
        task=chain.task.id,
    )
    return False


async def _untick(run: Run, chain: Chain) -> None:
    unticked, ticked = _copies(run, chain)
    if not ticked.exists():
        return
    # A merge takes back the notes and totals too, and keeps what a person has edited since.
    current = await run.plan.read()
    merge = await run.repo.attempt("merge-file", "--stdout", *map(str, (run.plan.path, ticked, unticked)))
    if current.raw == ticked.read_bytes() or merge.status == 0:
        data = merge.stdout if merge.status == 0 else unticked.read_bytes()
        await run.plan.edit(lambda now: data if now.raw == current.raw else now.raw)
    before = await asyncio.to_thread(run.plan.parse, unticked.read_bytes())
    await run.plan.undo_ticks(before, before.find(chain.task) or chain.task, ())


def _record(workspace: Workspace, chain: Chain, commit: str | None) -> None:
    run, task, files = workspace.run, chain.task, chain.handoff.changed
    key, note = run.plan.key, "" if files else UNCHANGED_NOTE
    with run.ledger.db.transaction():
        run.ledger.add_remarks(key, task.id, "decision", chain.handoff.decisions)
        run.ledger.add_remarks(key, task.id, "lesson", chain.handoff.lessons)
        workspace.keep_byproducts(
            {p: entry for p, entry in chain.incidental.items() if p not in files}, chain.baseline
        )
        run.ledger.put_task(
            TaskRow(key, task.id, "done", task.title, task.epic, task.fingerprint, note, None, commit, files)
        )
    run.emit(
        events.TaskDone(
            task=task.id,
            session=chain.session,
            title=task.title,
            epic=task.epic,
            kind=plans.kind_of(task),
            commit=commit and commit[:12],
            tokens=run.ledger.sessions_spend(chain.sessions + chain.asides).tokens,
            sessions=len(chain.sessions),
            note=note or None,
            rung=chain.rung,
        )
    )
