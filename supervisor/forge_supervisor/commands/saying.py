"""What `answer` and `tell` share: which task the words are for, and how they reach work that is under way."""

from dataclasses import replace

from forge_supervisor.commands import tasks
from forge_supervisor.loop.job import Job
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.sessions import notes
from forge_supervisor.plan import Task
from forge_supervisor.store.notes import Note
from forge_supervisor.task import Stage, advance, facts

SOON = (
    "The running session gets them with its next tool result. "
    "If it ends first, or has no room left, another session does, at no cost in attempts."
)
DEAF = "The running session cannot get them, so another will follow it, at no cost in attempts."
FINISHED = "Its work was finished without them, so it gets another session first, at no cost in attempts."
LATE = "It is being committed, so they come too late. `undo ID --note TEXT` has it done again."
SET_ASIDE = {
    "blocked": "It is blocked; `retry` opens it.",
    "skipped": "It is skipped; `retry` brings it back.",
}
_PROMISED = (Stage.CHECKING, Stage.REVIEWING, Stage.LANDING)


async def addressee(run: Run, task_id: str) -> tuple[Task, list[Note]]:
    """The task whose briefs will hold the words, and its notes so far."""
    plan = await run.plan.read()
    task = tasks.find_unfinished(run, plan, task_id)
    task = plan.get(task.runs_with or "") or task
    tasks.refuse_step_for_a_person(run, task)
    return task, notes.by_task(run.ledger, run.plan.key, plan)[task.id]


def under_way(run: Run) -> list[tuple[str, str]]:
    """The plan's key and the id of each task that is started, and not set aside."""
    rows = [row for key in run.plan_keys for row in run.ledger.unfinished(key)]
    started = [(row.plan, row.id) for row in rows if row.state == "open" and row.chain]
    return list(dict.fromkeys([*map(_place, run.jobs), *started]))


def pass_on(run: Run, key: str, task_id: str, text: str) -> str:
    """See that a task is not finished in ignorance of words that its briefs now hold. Returns how."""
    row = run.ledger.task(key, task_id)
    if row and row.state in SET_ASIDE:
        return SET_ASIDE[row.state]
    if job := next((job for job in run.jobs if _place(job) == (key, task_id)), None):
        return _pass_to_job(run, job, text)
    if row and row.chain and row.chain.stage is Stage.COMMITTING:
        return LATE
    if row and row.chain and row.chain.stage in _PROMISED:
        run.ledger.put_task(replace(row, chain=advance(row.chain, facts.Told(text))))
        return FINISHED
    return ""


def _pass_to_job(run: Run, job: Job, text: str) -> str:
    stage = job.chain.stage
    if stage in (Stage.LANDING, Stage.COMMITTING, Stage.DONE):
        return LATE
    job.record(facts.Told(text))
    if stage in _PROMISED:
        return FINISHED
    session = run.live.get(job.chain.session or 0)
    if session is None:
        return "Its next session gets them."
    return SOON if session.tell(text) else DEAF


def _place(job: Job) -> tuple[str, str]:
    return job.workspace.plan.key, job.chain.task.id
