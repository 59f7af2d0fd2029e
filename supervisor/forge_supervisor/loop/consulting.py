"""Sessions that are asked a question and do no work: summaries, splits and reviews."""

import re
import time
from dataclasses import replace
from typing import Literal

from forge_supervisor.agents.registry import limits_for
from forge_supervisor.agents.spec import Ending, Outcome, Profile
from forge_supervisor.context import handoff as handoffs
from forge_supervisor.context.handoff import Handoff
from forge_supervisor.context.markers import PROMISES
from forge_supervisor.loop import working
from forge_supervisor.loop.brief import handoff_budget
from forge_supervisor.loop.chain import Chain
from forge_supervisor.loop.interruptions import OverBudget
from forge_supervisor.loop.workspace import Workspace
from forge_supervisor.plan import Task
from forge_supervisor.text import one_line

MOST_STEPS = 8
_STEP = re.compile(r"^[\s*-]*Step(?: \d+)?\**:\**\s*(\S.*)$", re.MULTILINE)
_ITEM = re.compile(r"^ ?(?:[-*]|\d+[.)]) +(?:\[.\] +)?(\S.*)$", re.MULTILINE)


async def consult(
    workspace: Workspace,
    task: Task,
    chain: Chain | None,
    agent: Profile,
    kind: str,
    prompt: str,
    access: Literal["read", "none"] = "none",
) -> Outcome:
    """Within a chain it waits like any session. A person who asks gets an answer, or the fault, at once."""
    run = workspace.run
    while True:
        if chain is not None and await run.gate.admit([agent.name], task.id):
            await workspace.resume(chain)
        if spent := run.spent_cap():
            raise OverBudget(spent)
        before, began = await run.plan.read(), time.time()
        spec = working.open_session(workspace, task, agent, prompt, kind, access)
        if chain is not None:
            chain.asides.append(spec.session)
        outcome = await working.hold_session(run, spec)
        # An arbitrary program cannot be denied its tools.
        await run.plan.undo_ticks(before, task, outcome.messages, since=began)
        working.require_usable(agent, outcome)
        run.gate.check()
        if chain is None or outcome.ending is not Ending.PROVIDER:
            return outcome


def answer_of(outcome: Outcome) -> str:
    lines = outcome.last_message.splitlines() if outcome.ending is Ending.FINISHED else []
    return "\n".join(line for line in lines if line.strip() not in PROMISES).strip()


async def summarise(workspace: Workspace, chain: Chain, agent: Profile) -> bool | None:
    """If the handoff is over its budget, have it summarised. False if the summary lost something."""
    run, handoff, count = workspace.run, chain.handoff, workspace.run.host.count
    limits = limits_for(run.settings, agent)
    budget, facts = handoff_budget(run.settings, limits), handoffs.must_survive(handoff)
    hopeless = count("\n".join(facts)) > budget
    if not run.settings.handoff.summarise or not handoffs.overflows(handoff, budget, count) or hopeless:
        return None
    text = handoffs.render(replace(handoff, trail=[]), limits.warning // 3, count)
    prompt = run.prompts.render("summary", task=chain.task, words=budget // 2, handoff=text)
    summary = answer_of(await consult(workspace, chain.task, chain, agent, "summary", prompt))
    flat = " ".join(summary.split())
    if usable := bool(summary) and count(summary) <= budget and all(fact in flat for fact in facts):
        chain.handoff = replace(handoff, summary=summary)
    return usable


async def ask_for_steps(
    workspace: Workspace,
    task: Task,
    chain: Chain | None,
    agent: Profile,
    *,
    handoff: Handoff | None,
    part: str = "",
) -> list[str]:
    """Empty if the answer is unusable."""
    run = workspace.run
    limits = limits_for(run.settings, agent)
    state = handoffs.render(handoff, handoff_budget(run.settings, limits), run.host.count) if handoff else ""
    prompt = run.prompts.render(
        "split", task=task, step=part, handoff=state, most=MOST_STEPS, target=f"{limits.target:,}"
    )
    answer = answer_of(await consult(workspace, task, chain, agent, "split", prompt))
    # A program that echoes its prompt would otherwise hand back the task's own bullets.
    found = _STEP.findall(answer) or [item for item in _ITEM.findall(answer) if item not in prompt]
    steps = list(dict.fromkeys(one_line(text, 300) for text in found))
    return steps if 2 <= len(steps) <= MOST_STEPS else []
