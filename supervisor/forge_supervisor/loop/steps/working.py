"""At `open`: one session on the task, and what it leaves."""

import asyncio
import os
import time
from dataclasses import replace

from forge_supervisor import events
from forge_supervisor.agents import ladder
from forge_supervisor.agents.ladder import limits_of
from forge_supervisor.agents.spec import Ending, Outcome
from forge_supervisor.brief import Briefer, NoRoomError
from forge_supervisor.checks import all_checks
from forge_supervisor.context.pipeline import prune
from forge_supervisor.context.shaping.processors import processors
from forge_supervisor.context.transcript import Message, read_transcript
from forge_supervisor.loop.job import Job
from forge_supervisor.loop.memory import entries
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.sessions import briefing, holding, other_plans, ticks
from forge_supervisor.loop.steps import checking, drift_gate, handing_off, pivots, verdicts
from forge_supervisor.plan import Plan, only_asks_for_a_check
from forge_supervisor.snapshots import Work
from forge_supervisor.task import Stage, digest, facts
from forge_supervisor.work import SessionOrder, WorkOrder, WorkReport


async def work(run: Run, job: Job) -> None:
    def agents() -> dict[str, ladder.Choice]:
        return briefing.agents_for(run.settings, run.ledger, job.chain.task, job.chain.effort.rung)

    await holding.wait_for_agent(run, job, list(agents()))
    plan = await job.reread()
    run.budgets.require_all(plan, job.chain)
    # The settings may have been reloaded during the wait.
    choices = agents()
    agent = choices[next(iter(run.gate.free(list(choices)) or choices))]
    if job.chain.unheard:
        # The brief holds them all.
        job.record(facts.Heard(job.chain.unheard))
    try:
        order = await _brief(run, job, plan, agent)
    except NoRoomError as error:
        if job.chain.effort.rung >= run.rules.rungs and not run.settings.keep_going:
            raise
        handing_off.decide(run, job, facts.NoRoom(error.cause, run.rules), error.cause)
        return
    outcome, report = await _hold(run, job, order)
    job.last_session = agent, outcome
    await _judge(run, job, plan, agent, outcome, report)
    await job.reread()
    if outcome.ending is Ending.HALTED and job.chain.stage is Stage.HANDING_OFF and job.chain.made_changes:
        # The next session should know where the tests stand.
        await checking.run_checks(run, job)


async def rejoin(run: Run, job: Job, order: WorkOrder) -> None:
    """A session that an earlier supervisor sent to a worker."""
    assert order.for_agent is not None
    outcome, report = await holding.hold(run, job.workspace, order)
    await _judge(run, job, await run.plan.read(), order.for_agent.agent, outcome, report)


async def _brief(run: Run, job: Job, plan: Plan, agent: ladder.Choice) -> SessionOrder:
    settings, chain = run.settings, job.chain
    briefer = Briefer(settings, limits_of(settings, agent), run.prompts, run.host.count, run.host.redact)
    remembered = await entries.current(run.ledger, run.project, {run.plan.key: plan})
    assignment = briefing.assignment(
        settings, run.ledger, run.state, run.plan.key, plan, chain, job.workspace.cwd, agent, remembered
    )
    return briefing.work_order(settings, chain, agent, await asyncio.to_thread(briefer.brief, assignment))


async def _hold(run: Run, job: Job, for_agent: SessionOrder) -> tuple[Outcome, WorkReport]:
    order = replace(await holding.open_session(run, job.chain.task, for_agent), work=job.chain.work)
    job.record(facts.SessionBegun(order.session, time.time(), holding.sees_tools(run.settings, for_agent)))
    other_plans.remember(run, job)
    pivoting: list[asyncio.Task[None]] = []

    def start_pivot(event: events.Event) -> None:
        if isinstance(event, events.PivotBegun):
            pivoting.append(asyncio.create_task(pivots.during_session(run, job, event)))

    try:
        return await holding.hold(run, job.workspace, order, start_pivot, job.chain.unheard)
    finally:
        await asyncio.gather(*pivoting)


async def _judge(
    run: Run, job: Job, plan: Plan, agent: ladder.Choice, outcome: Outcome, report: WorkReport
) -> None:
    if outcome.heard:
        job.record(facts.Heard(outcome.heard))
    chain, workspace = job.chain, job.workspace
    work = await other_plans.take_back(run, job, report.work or chain.work)
    surely = chain.history.sees_tools and not workspace.isolated
    turns = await ticks.take_back(
        run, chain.task, chain.session or 0, chain.busy_since or 0, surely_agent=surely
    )
    drift_gate.note_edited_checks(run, job, turns, surely_agent=surely)
    messages = await asyncio.to_thread(read_transcript, run.state.transcript(chain.session or 0))
    outcome = replace(outcome, messages=messages)
    ran_out = outcome.tokens >= limits_of(run.settings, agent).warning and not outcome.promise
    ended = await take_in(run, job, work, messages)
    ended = replace(ended, out_of_room=ran_out or outcome.ending is Ending.HALTED)
    # Ticks in a FORGE epic's task file are bookkeeping, not work.
    books = {os.path.relpath(path, run.project.top) for path in plan.sources}
    paths = [change.path for change in await workspace.own_changes(work) if change.path not in books]
    evidence = verdicts.Evidence(
        changed=[os.path.relpath(workspace.repo.top / path, workspace.cwd) for path in paths],
        fruitful=not chain.history.seen.issuperset(ended.readings | {ended.changes} - {digest([])}),
        ran_commands=chain.history.ran_commands or ended.ran_commands,
        has_checks=bool(all_checks(run.settings, chain.checks_with_joined)),
        more_steps=len(chain.effort.steps) > 1,
        only_a_check=only_asks_for_a_check(chain.task),
    )
    profile = ladder.profile_of(run.settings, agent)
    if fault := holding.fatal_fault(profile, outcome) or verdicts.every_tool_denied(profile.name, outcome):
        job.record(ended, verdicts.INTERRUPTED)
        raise fault
    job.record(ended, facts.Stuck(report.obstacle) if report.obstacle else verdicts.judge(outcome, evidence))
    if job.chain.stage is not Stage.CHECKING:
        drift_gate.note_circles_in_session(run, job, messages)


async def take_in(run: Run, job: Job, work: Work, messages: list[Message]) -> facts.SessionEnded:
    """What a session left in the files and in its transcript."""
    chain = job.chain
    pruned, audit = await asyncio.to_thread(
        prune, messages, run.host.count, processors(run.settings.pruning.disable)
    )
    for saving in audit.savings:
        event = events.TranscriptPruned(processor=saving.processor, saved=saving.tokens, what=saving.what)
        event.task, event.session = chain.task.id, chain.session
        run.bus.emit(event)
    for failure in audit.failures:
        run.bus.caution(failure, chain.task.id)
    changes = await job.workspace.own_changes(work)
    changed = [run.host.redact(change.path) for change in changes]
    readings = frozenset(
        digest((call.target, message.first_line, message.line_count))
        for message in messages
        if (call := message.did("read", "search", "shell")) and message.text and not message.failed
    )
    return facts.SessionEnded(
        work=work,
        handoff=replace(chain.handoff.after_session(messages, pruned), changed=changed),
        changes=digest(changes),
        readings=readings,
        ran_commands=any(message.did("shell") and not message.failed for message in messages),
    )
