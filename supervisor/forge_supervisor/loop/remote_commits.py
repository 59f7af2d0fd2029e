"""Taking in what somebody else has pushed. It is merged, never rebased, so the tasks' commits keep their names."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import replace
from pathlib import Path

from forge_supervisor import events, git
from forge_supervisor.checks import all_checks
from forge_supervisor.errors import GitError
from forge_supervisor.loop import branch_upkeep, startup
from forge_supervisor.loop.branches import line_merge, users_plan
from forge_supervisor.loop.project_checks import run_project_check
from forge_supervisor.loop.run import Run
from forge_supervisor.plan import Check
from forge_supervisor.text import one_line, some
from forge_supervisor.work import baseline_copy
from forge_supervisor.workspace import Workspace
from forge_supervisor.workspace.committed_plan import PLAIN_FILE, CommittedPlan


async def take(run: Run) -> None:
    """The caller has the turn at landing, and no task is at work in the checkout."""
    head, pushing = await run.repo.head(), run.pushing
    branch, ours = head.branch or "", head.commit or ""
    if (theirs := pushing.behind.get(branch)) is None:
        return
    try:
        await _take(run, branch, ours, theirs)
    except GitError as error:
        fix = f"Merge {pushing.remote}/{branch} into {branch} yourself, then run again."
        pushing.refused[branch] = theirs, f"Somebody else has pushed to it. {error.cause} {fix}"
        run.bus.caution(f"{branch} is not pushed. {pushing.refused[branch][1]}")
    if pushing.behind.get(branch) == theirs:
        del pushing.behind[branch]


async def _take(run: Run, branch: str, ours: str, theirs: str) -> None:
    repo, remote = run.repo, run.pushing.remote
    base = (await repo.attempt("merge-base", ours, theirs)).stdout.decode().strip()
    if base == theirs:
        return
    if not base:
        raise GitError("The two have no commit in common.")
    merged = theirs
    if base != ours:
        tree = await _merged_tree(run, base, ours, theirs)
        signs = (await repo.attempt("config", "--bool", "commit.gpgSign")).stdout.startswith(b"true")
        options = (
            "-p",
            ours,
            "-p",
            theirs,
            "-m",
            f"Merge {remote}/{branch} into {branch}",
            *(["-S"] * signs),
        )
        merged = await repo.git("commit-tree", *options, tree)
        await _check(run, merged, theirs)
    if run.branch:
        run.branch.require_free()
        if not await run.branch.publish(merged, ours):
            return
        await branch_upkeep.catch_up(run, idle=False)
    else:
        # Git refuses if the user's uncommitted work is in the way, or if they have committed since.
        await repo.git("merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", merged)
        run.pushing.want(branch, merged)
    run.pushing.refused.pop(branch, None)
    run.bus.emit(events.Notice(message=f"Took in the commits of {remote}/{branch}, up to {theirs[:12]}."))


async def _merged_tree(run: Run, base: str, ours: str, theirs: str) -> str:
    repo = run.repo
    merged = await git.replay(repo, await git.diff(repo, base, theirs), base, ours)
    for name in [name for name in merged.conflicts if branch_upkeep.is_plan(run, name)]:
        sides = [users_plan.committed(repo.top, each, [name]).get(name) for each in (base, ours, theirs)]
        if sides[1] and sides[2]:
            text, lost = line_merge.merge(sides[0] or b"", sides[1], sides[2])
            if not lost:
                oid = await repo.git("hash-object", "-w", "--stdin", feed=text)
                merged.entries[name] = f"{PLAIN_FILE} {oid}"
                merged.conflicts.remove(name)
    if merged.conflicts:
        raise GitError(f"Their commits conflict with ours in {some(merged.conflicts)}.")
    return await git.overlay(repo, ours, merged.entries)


async def _checks(run: Run, merged: str, theirs: str) -> list[Check]:
    """The project's, and those of the tasks that are not pushed yet. None is taken from their commits."""
    own: list[Check] = []
    for plan in (await run.plans.read(run.plan)).by_key.values():
        committed = await CommittedPlan.of(run.repo, run.plans.file(plan.path), merged)
        pushed = await committed.at(theirs)
        if await committed.at(merged) is None and await committed.at("HEAD") is not None:
            raise GitError("With their commits, the plan cannot be read.")
        own += plan.checks
        for task in plan.tasks:
            there = pushed.find(task) if pushed else None
            row = run.ledger.task(run.project.plan_key(plan.path), task.id)
            if task.state == "done" and row and row.commit and (there is None or there.state != "done"):
                own += task.checks
    return list(dict.fromkeys(all_checks(run.settings, own)))


async def _check(run: Run, merged: str, theirs: str) -> None:
    checks = await _checks(run, merged, theirs)
    if not checks:
        return
    async with _files_of(run, merged) as (workspace, cwd):
        for check in checks:
            result = await run_project_check(run, check, workspace, cwd)
            if not result.passed:
                last = one_line(result.output[-300:], 300)
                raise GitError(
                    f"With their commits, `{one_line(check.command)}` fails ({result.verdict}). {last}{result.advice}"
                )


@contextlib.asynccontextmanager
async def _files_of(run: Run, commit: str) -> AsyncIterator[tuple[Workspace, Path]]:
    async with startup.workspace_for_a_task(run) as workspace:
        baseline = await workspace.baseline()
        if workspace.isolated:
            changes = await git.diff(run.repo, baseline.commit or "", commit)
            await git.write_out(workspace.repo, {change.path: change.new for change in changes})
            await workspace.repo.git("reset", "--quiet", commit)
            yield workspace, workspace.cwd
        else:
            async with baseline_copy(workspace, replace(baseline, tree=commit)) as cwd:
                yield workspace, cwd
