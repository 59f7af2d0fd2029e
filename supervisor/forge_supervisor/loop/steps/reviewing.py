"""At `reviewing`: a fresh, read-only session judges the task's diff."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import replace

from forge_supervisor import events
from forge_supervisor.agents.ladder import Choice, limits_of
from forge_supervisor.agents.spec import Outcome
from forge_supervisor.brief import answers
from forge_supervisor.config import Settings
from forge_supervisor.context.trim import fit
from forge_supervisor.errors import Blocked
from forge_supervisor.loop.job import Job
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.sessions import briefing, holding, notes
from forge_supervisor.store import Ledger
from forge_supervisor.store.memory import MemoryTables
from forge_supervisor.task import facts
from forge_supervisor.text import one_line, some
from forge_supervisor.work import SessionOrder

TRIES = 2
DIFF_BYTES = 200_000
_OBJECTION = re.compile(r"^[\s*-]*Objection\**:\**\s*(\S.*)$", re.MULTILINE)


async def review(run: Run, job: Job) -> None:
    task, order = job.chain.task, question(run.settings, run.ledger, "")
    order = replace(order, prompt=await _prompt(run, job, order.agent), rung=job.chain.effort.rung)
    objections = await objections_from(lambda: holding.ask(run, task, order, job))
    # An arbitrary program cannot be kept from writing.
    moved = facts.FilesMoved(await job.workspace.look(job.chain.work), job.chain.place)
    if objections is None:
        raise Blocked(
            f"Its checks pass, but {TRIES} review sessions gave no verdict. See `logs`, or turn review off."
        )
    run.bus.emit(events.Reviewed(task=task.id, approved=not objections, objections=objections))
    if objections:
        job.record(facts.Failed(" ".join(["The review objected.", *objections])), moved)
    else:
        job.record(facts.Approved(), moved)


def question(settings: Settings, ledger: Ledger, prompt: str) -> SessionOrder:
    reviewer = briefing.with_window(settings, ledger, Choice(settings.review.agent, settings.review.model))
    return SessionOrder("review", reviewer, prompt, "read")


async def objections_from(ask: Callable[[], Awaitable[Outcome]]) -> list[str] | None:
    """Empty for an approval. None if no session gave a verdict."""
    for _ in range(TRIES):
        outcome = await ask()
        answer = holding.answer_of(outcome)
        objections = [one_line(text, 300) for text in _OBJECTION.findall(answer)[:8]]
        if objections or outcome.promise == "blocked":
            return objections or [one_line(answer[-600:], 600) or "No reason was given."]
        if outcome.promise == "complete":
            return []
    return None


async def _prompt(run: Run, job: Job, reviewer: Choice) -> str:
    work, diff = job.chain.work, ""
    paths = [change.path for change in await job.workspace.own_changes(work)]
    if paths:
        command = ("--literal-pathspecs", "diff-tree", "-p", "-M", work.baseline.tree, work.tree, "--")
        done = await job.workspace.repo.attempt(*command, *paths[:500], keep=DIFF_BYTES)
        diff = run.host.redact(done.stdout.decode(errors="replace"))
    prompt = run.prompts.render(
        "review",
        task=job.chain.task,
        files=some(paths, 30),
        diff=fit(diff, limits_of(run.settings, reviewer).warning // 3, run.host.count),
        constraints=[constraint.rule for constraint in run.settings.constraints],
    )
    # Without them, a reviewer could object to just what the person asked for.
    said = notes.by_task(run.ledger, run.plan.key, await run.plan.read())[job.chain.task.id]
    ceiling = limits_of(run.settings, reviewer).ceiling
    standing = answers.standing([row.text for row in MemoryTables(run.ledger.db).instructions()], run.prompts)
    told = answers.quoted(notes.exchanges(said), ceiling, run.prompts, run.host.count)
    return "\n\n".join(filter(None, [prompt, standing, told]))
