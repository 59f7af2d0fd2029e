"""Carrying out the pivots that need more than the session: export and chunk."""

import re

from forge_supervisor import events
from forge_supervisor.agents.ladder import Choice, limits_of
from forge_supervisor.agents.spec import Outcome
from forge_supervisor.brief import handoff_budget
from forge_supervisor.context import handoff as handoffs
from forge_supervisor.errors import ForgeError
from forge_supervisor.guard.pivots import Strategy
from forge_supervisor.loop.job import Job
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.saving import checkpoints
from forge_supervisor.loop.sessions import holding
from forge_supervisor.plan import Task
from forge_supervisor.task import Chain, facts
from forge_supervisor.text import one_line, plural
from forge_supervisor.work import SessionOrder

LEAST_STALLS = 2
MOST_STEPS = 8
_STEP = re.compile(r"^[\s*-]*Step(?: \d+)?\**:\**\s*(\S.*)$", re.MULTILINE)
_ITEM = re.compile(r"^ ?(?:[-*]|\d+[.)]) +(?:\[.\] +)?(\S.*)$", re.MULTILINE)


def event(begun: events.PivotBegun, result: str, checkpoint: str | None = None) -> events.Pivot:
    return events.Pivot(
        task=begun.task,
        session=begun.session,
        action=begun.strategy,
        reason=begun.reason,
        tokens_before=begun.tokens,
        share=begun.share,
        result=result,
        checkpoint=checkpoint,
    )


async def during_session(run: Run, job: Job, begun: events.PivotBegun) -> None:
    if begun.strategy == Strategy.COMPRESS:
        run.bus.emit(event(begun, "Results are now trimmed harder."))
    elif begun.strategy == Strategy.EXPORT:
        try:
            number = await checkpoints.save_in_flight(
                run, job.workspace, job.chain, f"Export. {begun.reason}"
            )
        except ForgeError as error:
            run.bus.emit(event(begun, f"Failed: {error}"))
            return
        folder = run.project.show(run.state.session(begun.session or 0))
        run.bus.emit(event(begun, f"The transcript is in {folder}.", number))


async def after_session(
    run: Run, job: Job, agent: Choice, outcome: Outcome
) -> list[tuple[events.PivotBegun, str]]:
    """Returns each pivot with what came of it."""
    chain, settings = job.chain, run.settings
    stalls, due = chain.effort.stalls, {pivot.strategy: pivot for pivot in outcome.pivots}
    last_chance = chain.effort.attempts >= settings.attempts
    if (
        settings.pivots.auto
        and stalls
        and (last_chance or stalls % max(LEAST_STALLS, settings.attempts) == 0)
    ):
        due[Strategy.CHUNK] = events.PivotBegun(
            task=chain.task.id,
            session=chain.session,
            strategy=Strategy.CHUNK,
            reason=f"{plural(stalls, 'session')} in a row ran out of room without changing anything.",
            tokens=outcome.tokens,
            share=round(outcome.tokens / limits_of(settings, agent).ceiling, 2),
        )
    made = []
    if Strategy.SPAWN in due:
        made.append((due[Strategy.SPAWN], "Handed off to a fresh session."))
    if Strategy.CHUNK in due:
        made.append((due[Strategy.CHUNK], await _chunk(run, job, agent)))
    return made


async def _chunk(run: Run, job: Job, agent: Choice) -> str:
    """Split the task, or the step that it is on."""
    chain = job.chain
    if chain.effort.step.depth >= run.settings.pivots.depth:
        return "It is split as deep as pivots.depth allows."
    steps = await ask_for_steps(run, chain.task, agent, chain, job)
    if not steps:
        return "The answer was unusable, so nothing changed."
    job.record(facts.Split(tuple(steps)))
    return f"Split into {plural(len(steps), 'step')}."


async def ask_for_steps(
    run: Run, task: Task, agent: Choice, chain: Chain | None, job: Job | None
) -> list[str]:
    """Empty if the answer is unusable."""
    limits = limits_of(run.settings, agent)
    state, step, rung = "", "", 0
    if chain:
        state = handoffs.render(chain.handoff, handoff_budget(run.settings, limits), run.host.count)
    if job:
        step, rung = job.chain.effort.step.text, job.chain.effort.rung
    prompt = run.prompts.render(
        "split", task=task, step=step, handoff=state, most=MOST_STEPS, target=f"{limits.target:,}"
    )
    answer = holding.answer_of(
        await holding.ask(run, task, SessionOrder("split", agent, prompt, rung=rung), job)
    )
    # A program that echoes its prompt would otherwise hand back the task's own bullets.
    found = _STEP.findall(answer) or [item for item in _ITEM.findall(answer) if item not in prompt]
    steps = list(dict.fromkeys(one_line(text, 300) for text in found))
    return steps if 2 <= len(steps) <= MOST_STEPS else []
