"""At `handing off`: whether another session may follow, then the handoff and its checkpoint."""

from dataclasses import replace

from forge_supervisor import events
from forge_supervisor.agents import ladder
from forge_supervisor.agents.ladder import Choice, limits_of
from forge_supervisor.brief import handoff_budget
from forge_supervisor.checks import shown
from forge_supervisor.contain import advice_on
from forge_supervisor.context import handoff as handoffs
from forge_supervisor.loop.job import Job
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.saving import checkpoints
from forge_supervisor.loop.sessions import briefing, holding
from forge_supervisor.loop.steps import drift_gate, pivots
from forge_supervisor.loop.steps.verdicts import BLAMELESS
from forge_supervisor.store.checkpoints import Checkpoints
from forge_supervisor.task import Stage, facts
from forge_supervisor.text import one_line
from forge_supervisor.work import SessionOrder, task_environment
from forge_supervisor.workspace.safety import Foreign


async def hand_off(run: Run, job: Job) -> None:
    last, job.last_session = job.last_session, None
    if last and last[1].ending in BLAMELESS:
        last = None
    drift_gate.note_circles_in_chain(run, job)
    made = []
    if last and job.chain.effort.sessions < run.rules.sessions:
        made = await pivots.after_session(run, job, *last)
    try:
        decide(run, job, facts.Weighed(run.rules), job.chain.exhaustion(run.rules) or "")
        if job.chain.stage is Stage.BLOCKED:
            return
        await _run_users_command(run, job, "before", run.settings.handoff.before)
        if last:
            await _summarise(run, job, last[0])
        job.record(
            facts.Settled(await checkpoints.save(run, job.workspace, job.chain, job.chain.handoff.why))
        )
    finally:
        for begun, result in made:
            run.bus.emit(pivots.event(begun, result, job.chain.checkpoint))
    await _run_users_command(run, job, "after", run.settings.handoff.after)


def decide(run: Run, job: Job, fact: facts.Weighed | facts.NoRoom, why: str) -> None:
    """Record a fact on which the task may climb the ladder, and say so if it does."""
    rung = job.chain.effort.rung
    job.record(fact)
    if job.chain.effort.rung == rung:
        return
    task, rung = job.chain.task, job.chain.effort.rung
    name, agent = next(iter(briefing.agents_for(run.settings, run.ledger, task, rung).items()))
    model = ladder.profile_of(run.settings, agent).settings.model
    ceiling = limits_of(run.settings, agent).ceiling
    run.bus.emit(
        events.Escalated(task=task.id, rung=rung, agent=name, model=model, ceiling=ceiling, reason=why)
    )


async def hand_to_a_person(run: Run, job: Job) -> None:
    chain = job.chain
    job.record(facts.Settled(await checkpoints.save(run, job.workspace, chain, f"Blocked: {chain.reason}")))
    task = chain.task
    run.bus.emit(
        events.TaskBlocked(task=task.id, session=chain.session, title=task.title, reason=chain.reason)
    )


async def _summarise(run: Run, job: Job, agent: Choice) -> None:
    """If the handoff is over its budget, and a summary could hold all that it must."""
    task, handoff, count = job.chain.task, job.chain.handoff, run.host.count
    limits = limits_of(run.settings, agent)
    budget, needed = handoff_budget(run.settings, limits), handoffs.must_survive(handoff)
    hopeless = count("\n".join(needed)) > budget
    if not run.settings.handoff.summarise or not handoffs.overflows(handoff, budget, count) or hopeless:
        return
    text = handoffs.render(replace(handoff, trail=[]), limits.warning // 3, count)
    prompt = run.prompts.render("summary", task=task, words=budget // 2, handoff=text)
    question = SessionOrder("summary", agent, prompt, rung=job.chain.effort.rung)
    summary = holding.answer_of(await holding.ask(run, task, question, job))
    flat = " ".join(summary.split())
    if summary and count(summary) <= budget and all(each in flat for each in needed):
        job.record(facts.Summarised(summary))
    else:
        message = "The handoff's summary lost facts or was too long, so the mechanical form is used."
        run.bus.emit(events.Caution(task=task.id, message=message))


async def _run_users_command(run: Run, job: Job, when: str, command: str | None) -> None:
    """A failure is reported and changes nothing: the handoff must happen whatever the command does."""
    if not command or run.gate.closed:
        return
    chain, workspace = job.chain, job.workspace
    env = task_environment(run.host, chain.task.id, chain.session)
    files = {"FORGE_TRANSCRIPT": run.state.transcript(chain.session or 0)}
    if when == "after":
        files["FORGE_CHECKPOINT"] = Checkpoints(run.state).path(chain.checkpoint or "")
    env |= {name: str(path) for name, path in files.items()}
    repo = workspace.repo
    # It runs in the task's tree, where any script that it calls may be the agent's.
    cage = (
        repo.containment.cage(repo.top, repo.git_dir).reading(*files.values()) if repo.containment else None
    )
    argv, timeout = ["/bin/sh", "-c", command], run.settings.timeouts.check
    async with run.safeguard.around(
        workspace, chain.work, Foreign("check", chain.task.id, chain.session or 0)
    ):
        with shown("handoff", command, run.bus.emit, run.host.redact, chain.task.id):
            done = await run.gate.unless_stopped(
                run.host.reaper.run(
                    argv, cwd=workspace.cwd, env=env, timeout=timeout, keep=500, merge=True, cage=cage
                )
            )
    job.record(facts.FilesMoved(await workspace.after_checks(chain.work), chain.place))
    if done.status:
        said = done.stdout.decode(errors="replace")
        advice = advice_on(said, cage, workspace.cwd, env) if cage else ""
        message = f"handoff.{when} failed (exit {done.status}). {one_line(said)}{advice}"
        run.bus.emit(events.Caution(task=chain.task.id, message=message))
