"""Where branches and pushes meet the scheduler and the commands."""

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import replace

from forge_supervisor.errors import Exit, ForgeError, GitError
from forge_supervisor.loop import branch_upkeep, remote_commits
from forge_supervisor.loop.branches import names, refs, users_plan
from forge_supervisor.loop.results import Cause, Result, Setbacks
from forge_supervisor.loop.run import Run
from forge_supervisor.plan import Task

MOST_PASSES = 4
"""How often one round takes in what others have pushed while it was pushing."""


async def branch_of(run: Run, task: Task) -> str | None:
    """The branch that a task lands on."""
    return names.name_for(run.branch.setting, task.epic) if run.branch else (await run.repo.head()).branch


async def between_tasks(run: Run, *, idle: bool) -> None:
    if not (run.branch or run.pushing.behind) or (run.landing.locked() and not idle):
        return
    async with run.landing:
        if idle:
            await branch_upkeep.catch_up(run, idle=True)
        if run.pushing.behind and (idle or run.isolated):
            async with contextlib.nullcontext() if run.undos.checkout.locked() else run.undos.checkout:
                await remote_commits.take(run)


async def work_through(run: Run, work: Callable[[], Awaitable[Result]]) -> Result:
    """Do the work on each branch that it is for, then push what is left."""
    for _ in range(MOST_PASSES):
        result = await _on_each_branch(run, work)
        waiting = dict(run.pushing.behind)
        await run.gate.unless_stopped(run.pushing.finish())
        if run.pushing.behind.items() <= waiting.items() or result.cause not in (Cause.DONE, Cause.MAX_TASKS):
            break
    unpushed = run.pushing.report()
    result = replace(result, message="\n".join([result.message, *unpushed]))
    if result.exit_code is Exit.OK and run.pushing.refused.keys() & run.pushing.unpushed().keys():
        return replace(result, exit_code=Exit.TASKS_LEFT)
    return result


async def _on_each_branch(run: Run, work: Callable[[], Awaitable[Result]]) -> Result:
    if run.branch is None:
        await _push_earlier_work(run)
        return await work()
    if run.epic is not None or not names.is_template(run.branch.setting):
        return await _on_branch(run, run.epic, work)
    setbacks, tried = Setbacks(), set[str | None]()
    while epics := [epic for epic in await _epics(run) if epic not in tried]:
        tried.add(epic := epics[0])
        run.epic, run.only_epicless = epic, epic is None
        try:
            result = await _on_branch(run, epic, work)
        finally:
            run.epic, run.only_epicless = None, False
        if ending := setbacks.add(result, keep_going=run.settings.keep_going):
            return ending
    return setbacks.at_the_end() or Result(Exit.OK, Cause.DONE, "No task is open.")


async def _push_earlier_work(run: Run) -> None:
    """Of the branch that is checked out: tasks that ran without --push, or a merge that the user has made for us."""
    if not run.pushing.enabled or (head := await run.repo.head()).branch is None:
        return
    await run.gate.unless_stopped(run.pushing.look_once(head.branch))
    ours = (
        "-1",
        "--fixed-strings",
        "--grep=Forge-Task: ",
        "HEAD",
        "--not",
        f"--remotes={run.pushing.remote}",
    )
    if head.branch in run.pushing.unpushed() or (await run.repo.attempt("rev-list", *ours, "--")).stdout:
        run.pushing.want(head.branch, head.commit)


async def _epics(run: Run) -> list[str | None]:
    """Those that have an open task, or a branch, which may hold one."""
    assert run.branch is not None
    users, setting = run.project.users, run.branch.setting
    theirs = users_plan.read(users, run.settings, run.ledger)
    found = theirs.plans if theirs else (await run.plans.read(run.plan)).by_key
    tasks, tips = [task for plan in found.values() for task in plan.tasks], refs.tips(users)
    wanted = (t.epic for t in tasks if t.state == "open" or names.name_for(setting, t.epic) in tips)
    return list(dict.fromkeys(wanted))


async def _on_branch(run: Run, epic: str | None, work: Callable[[], Awaitable[Result]]) -> Result:
    assert run.branch is not None
    name = names.name_for(run.branch.setting, epic)
    async with run.branch.turn:
        await run.gate.unless_stopped(run.pushing.look_once(name))
        async with run.branch.visit, run.landing:
            await _turn_to(run, name)
            await branch_upkeep.catch_up(run, idle=True)
            tip = refs.commit_of(run.project, f"refs/heads/{name}")
            if tip != run.pushing.pushed(name):
                run.pushing.want(name, tip)
        return await work()


async def _turn_to(run: Run, name: str) -> None:
    assert run.branch is not None
    if name != run.branch.name:
        await run.branch.turn_to(name)


@contextlib.asynccontextmanager
async def visiting(run: Run, branch: str | None = None) -> AsyncIterator[bool]:
    """For a change to the plan on a branch, which is committed there afterwards.

    Yields False if the run is busy with another branch.
    """
    own = run.branch
    if own is None:
        yield branch is None or branch == (await run.repo.head()).branch
        run.gate.nudge()
        return
    async with own.visit:
        name = branch or own.name
        if name != own.name and (own.turn.locked() or not names.is_template(own.setting)):
            yield False
            return
        async with run.landing:
            await _turn_to(run, name)
            await branch_upkeep.catch_up(run, idle=not run.jobs)
        yield True
        async with run.landing:
            with contextlib.suppress(GitError) if run.jobs else contextlib.nullcontext():
                await branch_upkeep.catch_up(run, idle=False)
    run.gate.nudge()


@contextlib.asynccontextmanager
async def on_tasks_branch(run: Run, task: Task | None) -> AsyncIterator[None]:
    """For a command that changes a task in the plan."""
    name = await branch_of(run, task) if task and run.branch else None
    async with visiting(run, name) as there:
        if not there:
            cause = f"That task belongs on {name}, and the supervisor is at work on another branch."
            raise ForgeError(cause, "Try again when it is idle, or stop it first.")
        yield
