"""`tell`: a person's words go to the running sessions, and into the briefs from now on."""

from forge_supervisor.commands import answers, requests, saying
from forge_supervisor.commands.requests import Message
from forge_supervisor.loop.memory import instructions
from forge_supervisor.loop.run import Run
from forge_supervisor.store.notes import Kind, Notes


async def tell_task(run: Run, command: requests.TellTask) -> Message:
    task, earlier = await saying.addressee(run, command.task)
    text = answers.usable(run, task, command.text, earlier)
    Notes(run.ledger.db, run.plan.key).add(task, Kind.TOLD, text)
    prospect = saying.pass_on(run, run.plan.key, task.id, text)
    return {"message": f"Your words will be in the briefs of task {run.name_of(task.id)}. {prospect}".strip()}


async def tell_all(run: Run, command: requests.TellAll) -> Message:
    entry = instructions.add(run.ledger, run.settings, run.host.count, run.host.redact, command.text)
    lines = [f"It holds for every task from now on, until `memory forget {entry.number}`."]
    for key, task in saying.under_way(run):
        if prospect := saying.pass_on(run, key, task, entry.text):
            lines.append(f"Task {run.plans.latest.name(key, task)}: {prospect}")
    return {"message": "\n".join(lines)}
