"""The commands about one task."""

from dataclasses import replace

from forge_supervisor import events
from forge_supervisor.agents.ladder import Choice
from forge_supervisor.commands import requests
from forge_supervisor.commands.requests import Message
from forge_supervisor.errors import ForgeError, UnfinishedError
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.sessions import briefing
from forge_supervisor.loop.steps import pivots
from forge_supervisor.plan import Plan, Record, Task, add_subtasks, tick
from forge_supervisor.store import BY_HAND, TaskRow
from forge_supervisor.store.standing import FOR_A_PERSON, standing, what_to_type
from forge_supervisor.task import Stage, advance, facts


def _find(plan: Plan, task_id: str) -> Task:
    task = plan.get(task_id)
    if task is None:
        cause = f"{plan.path.name} has no task {task_id}."
        raise ForgeError(cause, "`forge-supervisor tasks` lists the ids.")
    return task


def find_unfinished(run: Run, plan: Plan, task_id: str) -> Task:
    """An agent may have ticked its own box, which finishes nothing. From the landing on, the tick is ours."""
    task = _find(plan, task_id)
    row = _row(run, task)
    is_landing = row.chain is not None and row.chain.stage in (Stage.LANDING, Stage.COMMITTING)
    if standing(task, row) == "done" or (task.state == "done" and is_landing):
        fix = "To have it done again, `undo` it, or clear its box in the plan to keep its work."
        raise ForgeError(f"Task {run.name_of(task_id)} is done.", fix)
    return task


def refuse_step_for_a_person(run: Run, task: Task) -> None:
    if task.for_person:
        fix = f"When it is done, run `{what_to_type(run.name_of(task.id), FOR_A_PERSON)}`."
        raise ForgeError(f"Task {task.id} is a step for a person, and never goes to an agent.", fix)


def _row(run: Run, task: Task) -> TaskRow:
    """The ledger's row, or that of a task which has never run."""
    new = TaskRow(run.plan.key, task.id, "open", task.title, task.epic, task.fingerprint)
    return run.ledger.task(run.plan.key, task.id) or new


async def retry(run: Run, command: requests.Retry) -> Message:
    plan = await run.plan.read()
    task = find_unfinished(run, plan, command.task)
    row = _row(run, task)
    if row.state != "skipped":
        refuse_step_for_a_person(run, task)
    if row.state not in ("blocked", "skipped"):
        return {"message": f"Task {task.id} is neither blocked nor skipped."}
    if row.chain:
        row.chain = advance(row.chain, facts.Reopened(task, (*plan.checks, *task.checks)))
    run.ledger.put_task(replace(row, state="open", reason=""))
    run.gate.nudge()
    return {"message": f"Task {task.id} is open again."}


async def skip(run: Run, command: requests.Skip) -> Message:
    task = find_unfinished(run, await run.plan.read(), command.task)
    chain = _row(run, task).chain
    row = TaskRow(run.plan.key, task.id, "skipped", task.title, task.epic, task.fingerprint, chain=chain)
    run.ledger.put_task(row)
    run.stop_task(task.id, "The task was skipped.")
    run.gate.nudge()
    message = f"Task {task.id} is skipped; `retry` brings it back."
    if chain and chain.place.shelved:
        message += " Its changes so far are kept in a checkpoint."
    elif chain:
        message += " Its changes so far stay where they are, and now count as yours."
    return {"message": message}


async def done(run: Run, command: requests.Done) -> Message:
    task = _find(await run.plan.read(), command.task)
    old = _row(run, task)
    if task.state == "done" and old.state == "done":
        return {"message": f"Task {task.id} is done."}
    # From its landing on, a job no longer asks whether its task is still open.
    chains = [job.chain for job in run.jobs if job.workspace.plan is run.plan]
    if any(chain.task.id == task.id and chain.stage in (Stage.LANDING, Stage.COMMITTING) for chain in chains):
        raise ForgeError(f"Task {task.id} is being committed.", "If that leaves it open, try again.")
    record = _record(run, old)

    def ticked(plan: Plan) -> bytes:
        return tick(replace(plan, tracks_state=plan.tracks_state and run.settings.bookkeeping), task, record)

    # The row comes first: it tells the tick from an agent's, and no job overwrites it.
    row = TaskRow(run.plan.key, task.id, "done", task.title, task.epic, task.fingerprint, BY_HAND)
    run.ledger.put_task(row)
    try:
        await run.plan.edit(ticked)
    except ForgeError:
        run.ledger.put_task(old)
        raise
    run.stop_task(task.id, "The task was ticked by hand.")
    run.bus.emit(events.Notice(task=task.id, message=BY_HAND))
    run.gate.nudge()
    message = f"Task {task.id} is done. "
    message += f"Its tick goes on {run.branch.name}." if run.branch else "Nothing was committed."
    if old.chain:
        message += " Its changes so far are kept, and `checkpoint list` shows where."
    return {"message": message}


def _record(run: Run, row: TaskRow) -> Record:
    """What a plan that keeps its own books is told about a task that a person ticked."""
    record = Record(tests="no check run, ticked by hand")
    if row.chain is None:
        return record
    spend = run.ledger.sessions_spend(row.chain.all_sessions)
    return replace(record, tokens=spend.tokens, cost=spend.cost, sessions=row.chain.history.sessions)


async def split(run: Run, command: requests.Split) -> requests.Steps:
    """Write a task's steps into the plan as its subtasks."""
    plan = await run.plan.read()
    task = find_unfinished(run, plan, command.task)
    refuse_step_for_a_person(run, task)
    if any(session.task == task.id for session in run.live.values()):
        fix = "Use `pivot chunk`, or `pause` and wait for its session to end."
        raise ForgeError(f"Task {task.id} is running.", fix)
    # A format that cannot hold subtasks is refused before a call is paid for.
    add_subtasks(plan, task, ["One", "Two"])
    agent = briefing.with_window(run.settings, run.ledger, Choice(task.agent, task.model))
    steps = await pivots.ask_for_steps(run, task, agent, _row(run, task).chain, None)
    if not steps:
        cause = "The agent gave no usable list of steps, so the plan is unchanged."
        raise UnfinishedError(cause, "See `logs`, and try again or split it by hand.")
    await run.plan.edit(lambda now: add_subtasks(now, task, steps))
    run.gate.nudge()
    return {"steps": steps}
