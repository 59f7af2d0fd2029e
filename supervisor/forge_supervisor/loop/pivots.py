"""Carrying out the pivots that need more than the session: export and chunk."""

from forge_supervisor import events
from forge_supervisor.agents.spec import Profile
from forge_supervisor.errors import ForgeError, UnfinishedError
from forge_supervisor.guard.pivots import Strategy
from forge_supervisor.loop import checkpoints, consulting
from forge_supervisor.loop.chain import Chain, Step
from forge_supervisor.loop.picking import find_task
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.workspace import Workspace
from forge_supervisor.plan import add_subtasks
from forge_supervisor.text import plural


def log(run: Run, begun: events.PivotBegun, result: str, checkpoint: str | None = None) -> None:
    run.emit(
        events.Pivot(
            task=begun.task,
            session=begun.session,
            action=begun.strategy,
            reason=begun.reason,
            tokens_before=begun.tokens,
            share=begun.share,
            result=result,
            checkpoint=checkpoint,
        )
    )


async def during_session(workspace: Workspace, chain: Chain, begun: events.PivotBegun) -> None:
    run = workspace.run
    if begun.strategy == Strategy.COMPRESS:
        log(run, begun, "Results are now trimmed harder.")
    elif begun.strategy == Strategy.EXPORT:
        try:
            number = await checkpoints.save_in_flight(workspace, chain, f"Export. {begun.reason}")
        except ForgeError as error:
            log(run, begun, f"Failed: {error}")
        else:
            log(
                run,
                begun,
                f"The transcript is in {run.project.show(run.state.session(begun.session or 0))}.",
                number,
            )


async def chunk(workspace: Workspace, chain: Chain, agent: Profile) -> str:
    """Split the task, or the step that it is on. An unusable answer changes nothing. Returns what happened."""
    if not chain.may_chunk(workspace.run.settings.pivots.depth):
        return "It is split as deep as pivots.depth allows."
    current = chain.steps[0] if chain.steps else Step("", chain.depth)
    texts = await consulting.ask_for_steps(
        workspace, chain.task, chain, agent, handoff=chain.handoff, part=current.text
    )
    if not texts:
        return "The answer was unusable, so nothing changed."
    chain.steps[:1] = [Step(text, current.depth + 1) for text in texts]
    chain.depth, chain.attempts, chain.stalls = max(chain.depth, current.depth + 1), 0, 0
    return f"Split into {plural(len(texts), 'step')}."


async def split_in_plan(run: Run, task_id: str) -> list[str]:
    """For `split`: write a task's steps into the plan as its subtasks."""
    plan = await run.plan.read()
    task, row = find_task(plan, task_id), run.ledger.task(run.plan.key, task_id)
    if any(session.task == task.id for session in run.live.values()):
        raise ForgeError(
            f"Task {task.id} is running.", "Use `pivot chunk`, or `pause` and wait for its session to end."
        )
    # A format that cannot hold subtasks is refused before a call is paid for.
    add_subtasks(plan, task, ["One", "Two"])
    handoff = Chain.load(row.chain).handoff if row and row.chain else None
    agent = run.agent(task.agent, task.model)
    steps = await consulting.ask_for_steps(Workspace.in_place(run), task, None, agent, handoff=handoff)
    if not steps:
        cause = "The agent gave no usable list of steps, so the plan is unchanged."
        raise UnfinishedError(cause, "See `logs`, and try again or split it by hand.")
    await run.plan.edit(lambda now: add_subtasks(now, task, steps))
    return steps
