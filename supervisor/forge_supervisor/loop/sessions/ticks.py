"""Taking back what an agent may not do to the plan: ticking tasks, removing them, and naming issues."""

import asyncio
import shlex

from forge_supervisor import events
from forge_supervisor.errors import PlanError
from forge_supervisor.loop.job import Job
from forge_supervisor.loop.run import Run
from forge_supervisor.plan import Plan, Task, issue_fields
from forge_supervisor.store.issues import Issues
from forge_supervisor.task import Stage
from forge_supervisor.workspace import PlanFile, plan_watch
from forge_supervisor.workspace.plan_rescue import PlanRescue
from forge_supervisor.workspace.plan_watch import PlanWatch, Turn
from forge_supervisor.workspace.safety import Finding


def begin_turn(run: Run, session: int) -> None:
    """An agent's code is about to run. From another machine it cannot reach the plan."""
    if run.cluster is None:
        PlanWatch(run.plan, run.state.session(session)).begin_turn()


async def take_back(
    run: Run, task: Task, session: int, since: float, *, surely_agent: bool = False, was_shared: bool = False
) -> list[Turn]:
    """After a session of `task`, or its checks, that began at `since`. Returns the turns that changed the plan.

    `was_shared` says that other jobs landed on the plan then, though this run may have only one.
    """
    shared = was_shared or run.isolated
    file, watch = run.plan, PlanWatch(run.plan, run.state.session(session))
    at_start = await asyncio.to_thread(watch.at_start)
    if at_start and await file.follow(run.repo, at_start):
        run.bus.emit(
            events.Notice(task=task.id, message=f"The plan has moved to {run.project.show(file.path)}.")
        )
    await watch.catch_up()
    undone = await watch.restore_odd_marks()
    rescue = PlanRescue(file, run.repo, run.state.kept(session), surely_agent, shared=shared)
    turns, findings = await _put_back_tasks(rescue, watch, at_start)
    for finding in findings:
        run.bus.emit(finding.event(file.key, task.id, session))
    found = await file.read()
    earned = run.ledger.finished_since(file.key, since)
    earned |= {job.chain.task.id for job in run.jobs if job.chain.stage is Stage.COMMITTING}
    if turns:
        rescue.keep_new_files(turns[0].before, found)
    for turn in reversed(turns):
        await plan_watch.take_back(file, turn, earned, shared=shared)
        await take_back_issues(run, file, task, turn)
    # The running task is not ticked even by a person, who may only have been quicker than its checks.
    if at_start and task.id not in earned:
        await file.reopen(at_start, task)
    if (now := await file.read()) is not found:
        undone += [old.id for old in Turn(found, now).remarked() if old.state != "open"]
    for name in dict.fromkeys(undone):
        run.bus.emit(undone_event(task.id, session, run.name_of(name)))
    watch.forget()
    return turns


async def take_back_issues(run: Run, file: PlanFile, task: Task, turn: Turn) -> None:
    """`sync` may have added a task of its own during the turn."""
    gained = issue_fields.gained(turn.before, turn.after)
    gained = [(other, number) for other, number in gained if not Issues(run.ledger).added(other.id, number)]
    if not gained:
        return
    await file.edit(lambda now: issue_fields.disarm(now, turn.before, gained))
    for other, number in gained:
        name = run.plans.latest.name(file.key, other.id)
        message = (
            f"Task {name} got the field `Issue: #{number}` while an agent was at work, "
            "so it was made plain text. If that was you, write it again."
        )
        run.bus.emit_once(f"{task.id}: {message}", events.Notice(task=task.id, message=message))


async def take_back_issues_of_others(run: Run, job: Job, plan: Plan) -> bool:
    """Before a commit, which cannot wait for the other jobs' sessions to end. True if `plan` is stale now."""
    turns = [
        (other.chain.task, turn)
        for other in run.jobs
        if other is not job and other.chain.session
        for turn in PlanWatch(run.plan, run.state.session(other.chain.session)).turns_so_far(plan)
        if issue_fields.gained(turn.before, turn.after)
    ]
    for task, turn in turns:
        await take_back_issues(run, run.plan, task, turn)
    return bool(turns) and (await run.plan.read()).raw != plan.raw


def undone_event(task: str, session: int, ticked: str) -> events.TickUndone:
    message = (
        f"The mark of task {ticked} changed while an agent was at work, so it was put back. "
        f"If that was you, use `forge-supervisor done {shlex.quote(ticked)}`."
    )
    return events.TickUndone(task=task, session=session, ticked=ticked, message=message)


async def _put_back_tasks(
    rescue: PlanRescue, watch: PlanWatch, at_start: Plan | None
) -> tuple[list[Turn], list[Finding]]:
    findings = []
    try:
        now = await rescue.file.read()
    except PlanError:
        last = watch.last_readable()
        if last is None or not (finding := await rescue.unreadable_plan(last)):
            raise
        findings.append(finding)
        now = await rescue.file.read()
    turns = await asyncio.to_thread(watch.turns, now)
    for turn in reversed(turns):
        if finding := await rescue.lost_tasks(turn, (at_start or turns[0].before).raw):
            findings.append(finding)
    return turns, findings
