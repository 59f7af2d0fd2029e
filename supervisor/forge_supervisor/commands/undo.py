"""`undo`: a task's work goes, in a new commit, and the task is open again."""

from forge_supervisor.commands import answers, requests
from forge_supervisor.loop import undoing
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.sessions import notes
from forge_supervisor.loop.undos import Wish


async def undo(run: Run, command: requests.Undo) -> requests.Undone:
    plan, note = await run.plan.read(), ""
    if command.note.strip() and (task := plan.get(command.task)):
        earlier = notes.by_task(run.ledger, run.plan.key, plan)[task.id]
        note = answers.usable(run, task, command.note, earlier)
    outcome = await undoing.ask(run, Wish(run.plan.key, command.task, note, command.with_dependants))
    return {
        "message": outcome.message,
        "commit": outcome.commit,
        "undone": list(outcome.undone),
        "dependants": list(outcome.dependants),
        "waiting": outcome.waiting,
    }
