"""Between two sessions of a task: counting the attempt, then the handoff and its checkpoint."""

from dataclasses import replace

from forge_supervisor import events
from forge_supervisor.agents.registry import limits_for
from forge_supervisor.agents.spec import Outcome, Profile
from forge_supervisor.guard.pivots import Strategy
from forge_supervisor.loop import checking, checkpoints, consulting, pivots
from forge_supervisor.loop.chain import Chain
from forge_supervisor.loop.interruptions import Blocked
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.verdicts import BLAMELESS, Next, Verdict
from forge_supervisor.loop.workspace import Workspace
from forge_supervisor.store.checkpoints import Checkpoints
from forge_supervisor.text import one_line, plural

LEAST_STALLS = 2
NO_ROOM = (
    "It needs more room. Split the task, or let it climb to a higher ceiling with the `escalate` setting."
)


def climb(run: Run, chain: Chain, reason: str) -> bool:
    """Move a task one rung up the ladder, with fresh attempts. False if it is at the top."""
    if chain.rung >= len(run.settings.escalate):
        return False
    chain.rung, chain.attempts, chain.counted, chain.stalls = chain.rung + 1, 0, 0, 0
    agent = next(iter(run.agents_for(chain.task, chain.rung).values()))
    run.emit(
        events.Escalated(
            task=chain.task.id,
            rung=chain.rung,
            agent=agent.name,
            model=agent.settings.model,
            ceiling=limits_for(run.settings, agent).ceiling,
            reason=reason,
        )
    )
    return True


async def hand_off(
    workspace: Workspace, chain: Chain, verdict: Verdict, last: tuple[Profile, Outcome] | None
) -> None:
    """`last` is the session that has just ended, if one has. Raises Blocked if no other may follow."""
    run, settings = workspace.run, workspace.run.settings
    chain.promised, chain.handoff = False, replace(chain.handoff, why=verdict.why)
    if verdict.next is Next.BLOCK:
        raise Blocked(verdict.why)
    if verdict.next is Next.RETRY:
        chain.attempts += 1
        run.ledger.add_attempt(run.plan.key, chain.task.id, chain.session, verdict.why)
        run.emit(
            events.AttemptFailed(
                task=chain.task.id, session=chain.session, attempt=chain.attempts, reason=verdict.why
            )
        )
    sessions_left, results = chain.counted < settings.max_sessions, []
    if last and sessions_left and last[1].ending not in BLAMELESS:
        results = await _pivots(workspace, chain, *last)
    try:
        if chain.attempts >= settings.attempts or not sessions_left:
            reason = f"Not done after {plural(chain.counted, 'session')} (max_sessions)."
            if chain.attempts >= settings.attempts:
                reason = f"Out of attempts after {chain.attempts}. {verdict.why}"
            if not climb(run, chain, reason):
                raise Blocked(f"{reason} {NO_ROOM}" if chain.stalls or not sessions_left else reason)
        await _user_command(workspace, chain, "before")
        await checkpoints.list_changes(workspace, chain)
        if (
            last
            and last[1].ending not in BLAMELESS
            and await consulting.summarise(workspace, chain, last[0]) is False
        ):
            message = "The handoff's summary lost facts or was too long, so the mechanical form is used."
            run.emit(events.Caution(task=chain.task.id, message=message))
        await checkpoints.save_chain(workspace, chain, verdict.why)
        run.save(chain)
    finally:
        for begun, result in results:
            pivots.log(run, begun, result, chain.checkpoint)
    await _user_command(workspace, chain, "after")


async def _pivots(
    workspace: Workspace, chain: Chain, agent: Profile, outcome: Outcome
) -> list[tuple[events.PivotBegun, str]]:
    settings = workspace.run.settings
    due = {pivot.strategy: pivot for pivot in outcome.pivots}
    stuck = chain.stalls and (
        chain.attempts >= settings.attempts or chain.stalls % max(LEAST_STALLS, settings.attempts) == 0
    )
    if stuck and settings.pivots.auto:
        reason = f"{plural(chain.stalls, 'session')} in a row ran out of room without changing anything."
        share = round(outcome.tokens / limits_for(settings, agent).ceiling, 2)
        due[Strategy.CHUNK] = events.PivotBegun(
            task=chain.task.id,
            session=chain.session,
            strategy=Strategy.CHUNK,
            reason=reason,
            tokens=outcome.tokens,
            share=share,
        )
    results = [(due[Strategy.SPAWN], "Handed off to a fresh session.")] if Strategy.SPAWN in due else []
    if Strategy.CHUNK in due:
        results.append((due[Strategy.CHUNK], await pivots.chunk(workspace, chain, agent)))
    return results


async def _user_command(workspace: Workspace, chain: Chain, when: str) -> None:
    """A failure is reported and changes nothing: the handoff must happen whatever the command does."""
    run = workspace.run
    if not (command := getattr(run.settings.handoff, when)) or run.gate.closed:
        return
    env = checking.environment(run, chain) | {
        "FORGE_TRANSCRIPT": str(run.state.transcript(chain.session or 0))
    }
    if when == "after":
        env["FORGE_CHECKPOINT"] = str(Checkpoints(run.state).path(chain.checkpoint or ""))
    running = run.host.reaper.run(
        ["/bin/sh", "-c", command],
        cwd=workspace.cwd,
        env=env,
        timeout=run.settings.timeouts.check,
        keep=500,
        merge=True,
    )
    done = await run.gate.unless_stopped(running)
    await workspace.after_checks(chain)
    if done.status:
        said = one_line(done.stdout.decode(errors="replace"))
        run.emit(
            events.Caution(task=chain.task.id, message=f"handoff.{when} failed (exit {done.status}). {said}")
        )
