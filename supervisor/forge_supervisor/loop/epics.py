"""The end of an epic: its handoff to the next, and its checklist."""

from forge_supervisor import events
from forge_supervisor.loop import budgets, memory, review
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.workspace import Workspace
from forge_supervisor.plan import Plan


async def conclude(run: Run, plan: Plan, epic: str) -> None:
    following = memory.next_epic(plan, epic)
    budget = budgets.epic_budget(run, plan, following.id) if following else None
    path = memory.write_epic_handoff(
        run.ledger, run.state, run.plan.key, plan, epic, run.prompts, run.project.top, budget
    )
    run.emit(events.EpicDone(epic=epic, handoff=run.project.show(path)))
    if plan.epics[epic].checklist:
        await review.review_epic(Workspace.in_place(run), plan.epics[epic])
