"""At `landing`: the tick and the commit, one task at a time."""

import time
from dataclasses import replace

from forge_supervisor import events
from forge_supervisor.checks import CheckResult, all_checks, shown
from forge_supervisor.context.story import Story
from forge_supervisor.errors import ConfigError, ForgeError
from forge_supervisor.landing import (
    UNCHANGED_NOTE,
    CheckoutTarget,
    Fixes,
    Landed,
    Target,
    commit_message,
    recent_subjects,
)
from forge_supervisor.landing.message import label_of
from forge_supervisor.loop import branch_upkeep
from forge_supervisor.loop.interruptions import Stopped
from forge_supervisor.loop.job import Job
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.saving import checkpoints, resuming
from forge_supervisor.loop.sessions import ticks
from forge_supervisor.loop.steps import checking
from forge_supervisor.loop.steps.speculating import WAITING, Speculation
from forge_supervisor.plan import Record, kind_of
from forge_supervisor.snapshots import Work
from forge_supervisor.task import Chain, CommitIntent, Stage, facts
from forge_supervisor.text import plural, some
from forge_supervisor.work import task_environment
from forge_supervisor.workspace.safety import Finding, Foreign
from forge_supervisor.workspace.safety.ignored import keep_copies

MOST_FIXES = 3
"""How often a hook may mend the files and refuse them, before that counts as a refusal."""


async def land(run: Run, job: Job) -> None:
    if not job.workspace.isolated:
        await _take_turn(run, job, None)
        return
    with run.merge_queue.joined(label_of(job.chain.task), (await run.repo.head()).commit or "") as spot:
        speculation = Speculation(run, job, spot)
        await speculation.until_first()
        await _take_turn(run, job, speculation)
        spot.landed = job.chain.commit
    if job.chain.stage is Stage.HANDING_OFF:
        # Its next session starts from real commits, and not from the queue's guess of them.
        await resuming.onto_the_head(run, job)


async def _take_turn(run: Run, job: Job, speculation: Speculation | None) -> None:
    if job.chain.stage not in WAITING:
        return
    # Work that must be checked again keeps its turn, or other jobs could overtake it for ever.
    async with run.landing:
        while job.chain.stage in WAITING:
            if job.chain.stage is Stage.CHECKING:
                await checking.check(run, job)
            elif await _is_ready(run, job):
                await _commit(run, job)
            if speculation:
                await speculation.tell_those_behind()


def _target(run: Run, chain: Chain) -> Target:
    env = task_environment(run.host, chain.task.id, chain.session)
    return CheckoutTarget(run.checkout, run.state, run.settings, env)


async def _is_ready(run: Run, job: Job) -> bool:
    await branch_upkeep.before_commit(run)
    if await ticks.take_back_issues_of_others(run, job, await job.reread()):
        return False
    chain, head = job.chain, await _target(run, job.chain).head()
    if chain.stage is not Stage.LANDING:
        return False
    if job.workspace.isolated and resuming.is_behind(chain, head):
        baseline = chain.work.baseline
        if not await run.same_code(baseline.commit, head.commit):
            await resuming.resume(run, job)
            return False
        on_the_head = replace(chain.work, baseline=replace(baseline, commit=head.commit))
        job.record(facts.FilesMoved(on_the_head, chain.place))
    if chain.made_changes and not await job.workspace.own_changes(chain.work):
        job.record(facts.Failed("The changes that the agent made were gone before they could be committed."))
        return False
    return True


async def _commit(run: Run, job: Job) -> None:
    workspace, target, checked = job.workspace, _target(run, job.chain), job.chain.checked_tree()
    assert checked is not None
    changes = await workspace.changes_to_commit(checked.work)
    intent = await target.plan_landing(checked, changes, in_place=not workspace.isolated)
    record = _record(run, job.chain, intent)
    recent, story = await recent_subjects(run.repo), _story(run, job)
    message = commit_message(run.prompts, job.chain.task, record, recent, story)
    await _flag_secrets(run, job)
    job.record(facts.CommitBegun(intent, time.time()))
    users = Work(intent.onto, intent.onto.tree if workspace.isolated else checked.work.tree)
    try:
        async with run.safeguard.around(
            run.checkout, users, Foreign("hook", job.chain.task.id, job.chain.session or 0)
        ):
            with shown("commit", "git commit", run.bus.emit, run.host.redact, job.chain.task.id):
                refusal = await run.gate.unless_stopped(
                    target.land(job.chain, intent, record, run.host.redact(message))
                )
    except (Stopped, ForgeError) as error:
        # No other job may land on a plan that holds a tick with no commit.
        await conclude(run, job)
        if not isinstance(error, ConfigError) or not (story.summary or story.decisions or story.lessons):
            raise
        # A hook refused the message, perhaps for the agent's words. That is no reason to end the run.
        job.tells_story = False
        run.bus.caution(f"{error.cause} It is tried again without the agent's summary.", job.chain.task.id)
        return
    fixes = await target.uncommitted_fixes(intent) if refusal else None
    landed = await conclude(run, job)
    if job.chain.stage is Stage.DONE:
        return
    if landed and landed.fixes:
        await resuming.adopt(job, landed.fixes, hooked_commit=landed.commit)
    elif refusal:
        await _take_refusal(run, job, refusal, fixes)
    elif landed is None:
        job.record(facts.Failed("Its tick or its commit was gone as soon as it had been made."))


async def _flag_secrets(run: Run, job: Job) -> None:
    chain, workspace = job.chain, job.workspace
    if not run.settings.commit.enabled or not (paths := await workspace.secrets(chain.work)):
        return
    message = f"Secrets files are not committed: {some(paths)}. Have git ignore them, or list them in `commit.allow`."
    if workspace.isolated:
        kept = run.state.kept(chain.session or 0)
        keep_copies(workspace.repo.top, paths, kept)
        message += f" The files are in {kept}."
    run.bus.emit(Finding("left_out", message).event(run.plan.key, chain.task.id, chain.session))


async def _take_refusal(run: Run, job: Job, refusal: CheckResult, fixes: Fixes | None) -> None:
    if fixes and not refusal.timed_out and job.chain.vetting.rechecks < MOST_FIXES:
        await resuming.adopt(job, fixes)
        return
    work = await job.workspace.after_checks(job.chain.work)
    failed, why = checking.report_failure(run, job, work, refusal)
    job.record(facts.Failed(why), failed)


async def conclude(run: Run, job: Job) -> Landed | None:
    """Finish a landing that was made, or take back one that was not, or that holds what no check has seen."""
    chain, intent, target = job.chain, job.chain.intent, _target(run, job.chain)
    assert intent is not None
    landed = await target.find(chain, intent)
    has_checks = bool(all_checks(run.settings, chain.checks))
    stands = landed is not None and not (landed.fixes and has_checks)
    if landed and stands:
        stands = await branch_upkeep.publish(run, intent.onto.branch, landed.commit, intent.parent)
    if landed is None or not stands:
        if intent.writes:
            await checkpoints.save_tree(
                run, f"Before putting back files that task {chain.task.id} was moving."
            )
        await target.take_back(chain, intent, landed)
        job.record(facts.TakenBack())
        return landed
    if landed.warning:
        run.bus.caution(landed.warning, chain.task.id)
    await target.finish(chain, intent, landed)
    job.record(facts.Committed(landed.commit))
    run.bus.emit(
        events.TaskDone(
            task=chain.task.id,
            session=chain.session,
            title=chain.task.title,
            epic=chain.task.epic,
            kind=kind_of(chain.task),
            commit=landed.commit and landed.commit[:12],
            tokens=run.ledger.sessions_spend(chain.all_sessions).tokens,
            sessions=len(chain.history.sessions),
            note=None if intent.files else UNCHANGED_NOTE,
            rung=chain.effort.rung,
        )
    )
    return landed


def _story(run: Run, job: Job) -> Story:
    chain, scrub = job.chain, run.host.redact.scrub
    bare = Story(chain.task.id, run.project.plan_name(run.plan.path), chain.session or 0)
    if not job.tells_story:
        return bare
    decisions, lessons = tuple(scrub(chain.handoff.decisions)), tuple(scrub(chain.handoff.lessons))
    return replace(bare, summary=scrub(chain.summary), decisions=decisions, lessons=lessons)


def _record(run: Run, chain: Chain, intent: CommitIntent) -> Record:
    checks, spend = (
        all_checks(run.settings, chain.checks),
        run.ledger.sessions_spend(chain.all_sessions),
    )
    tests = f"{plural(len(checks), 'check')} passed" if checks else "no check configured"
    if not intent.files:
        tests += ", no file changed"
    return Record(
        files=tuple(run.host.redact.scrub(intent.files)),
        tests=tests,
        tokens=spend.tokens,
        sessions=chain.history.sessions,
        cost=spend.cost,
        lessons=tuple(chain.handoff.lessons),
    )
