"""The end of an epic: its handoff to the next, and its checklist."""

from forge_supervisor import events
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.sessions import holding, memory
from forge_supervisor.loop.steps import reviewing
from forge_supervisor.plan import Epic, Plan, Task
from forge_supervisor.text import some


async def conclude(run: Run, plan: Plan, epic: str) -> None:
    following = memory.next_epic(plan, epic)
    budget = run.budgets.of_epic(plan, following.id) if following else None
    path = memory.write_epic_handoff(
        run.ledger, run.state, run.plan.key, plan, epic, run.prompts, run.project.top, budget
    )
    run.bus.emit(events.EpicDone(epic=epic, handoff=run.project.show(path)))
    if plan.epics[epic].checklist:
        await _judge_checklist(run, plan.epics[epic])


async def _judge_checklist(run: Run, epic: Epic) -> None:
    """What is not found to be met stays flagged for a person."""
    task, objections = Task(f"epic-{epic.id}", epic.title, epic.id), None
    try:
        if run.settings.review.enabled:
            files = dict.fromkeys(
                path for row in run.ledger.finished(run.plan.key, epic.id) for path in row.files
            )
            prompt = run.prompts.render("epic_review", epic=epic, files=some(list(files), 60))
            question = reviewing.question(run.settings, run.ledger, prompt)
            objections = await reviewing.objections_from(lambda: holding.ask(run, task, question))
    finally:
        open_items = list(epic.checklist) if objections is None else objections
        for item in open_items:
            run.ledger.add_signal(run.plan.key, task.id, None, "checklist", "flag", run.host.redact(item))
        run.bus.emit(events.EpicChecklist(epic=epic.id, judged=objections is not None, open_items=open_items))
