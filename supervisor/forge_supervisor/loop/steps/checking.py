"""At `checking`: the task's checks, then the search for drift."""

import time

from forge_supervisor import events
from forge_supervisor.agents.runner import Control
from forge_supervisor.checks import CheckResult, all_checks, worktree_advice
from forge_supervisor.context.trim import fit
from forge_supervisor.loop.interruptions import Outdated
from forge_supervisor.loop.job import Job
from forge_supervisor.loop.merge_queue import Spot
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.sessions import other_plans, ticks
from forge_supervisor.loop.steps import drift_gate
from forge_supervisor.snapshots import Work
from forge_supervisor.task import facts
from forge_supervisor.text import clip, one_line
from forge_supervisor.work import WorkOrder, old_failures

LOGGED_TOKENS = 300
FAILURE_CHARACTERS = 200_000


async def check(run: Run, job: Job, spot: Spot | None = None) -> None:
    """With a `spot`, the work lies on a guess of the merge queue's, and it may raise Outdated."""
    workspace, before = job.workspace, job.chain
    head = await workspace.repo.head()
    failure = await run_checks(run, job, spot)
    if failure:
        job.record(await _verdict_on(run, job, failure))
        return
    work = job.chain.work
    changed = await workspace.changes_to_commit(work) != await workspace.changes_to_commit(before.work)
    # In the checkout, a person may have committed meanwhile.
    changed = changed or (work.tree != before.work.tree and await workspace.repo.head() != head)
    # The checks have not seen what they changed, as a formatter does. But some change a file every time.
    if changed and not before.vetting.rechecks:
        job.record(facts.ChangedByChecks())
    elif drift := await drift_gate.search(run, job):
        job.record(facts.Failed(drift))
    else:
        job.record(facts.Cleared(needs_review=run.settings.review.enabled))


async def run_checks(run: Run, job: Job, spot: Spot | None = None) -> CheckResult | None:
    """Stops at the first check that fails, and returns it."""
    chain, began = job.chain, time.time()
    task, session = chain.task, chain.session or 0
    checks = all_checks(run.settings, chain.checks_with_joined)
    if not checks:
        job.record(facts.ChecksPassed(chain.work))
        return None
    job.record(facts.ChecksBegun(began))
    # The checks run the agent's code.
    ticks.begin_turn(run, session)
    other_plans.remember(run, job)
    may_fail = old_failures.allowed(run.settings, run.ledger, task)
    order = WorkOrder(task.id, session, chain.work, checks=checks, may_fail=may_fail)
    checking = run.worker(job.workspace).do(order, run.bus.emit, Control())
    report = await run.gate.unless_stopped(spot.unless_outdated(checking) if spot else checking)
    drift_gate.note_edited_checks(
        run, job, await ticks.take_back(run, task, session, began), surely_agent=False
    )
    work = await other_plans.take_back(run, job, (report and report.work) or chain.work)
    if report is None or (report.failure and spot and not await _is_to_blame(run, job, spot)):
        raise Outdated
    if failure := report.failure:
        job.record(report_failure(run, job, work, failure)[0])
        return failure
    job.record(facts.ChecksPassed(work, tuple(check.command for check in checks), report.left_failing))
    return None


async def _is_to_blame(run: Run, job: Job, spot: Spot) -> bool:
    """A failure on a guess counts only if the guess comes true."""
    if not await spot.stand_aside():
        return False
    head = await run.repo.head()
    if head.branch != job.chain.work.baseline.branch or await run.same_code(spot.built_on, head.commit):
        return True
    run.merge_queue.start_again_from(head.commit or "")
    return False


async def _verdict_on(run: Run, job: Job, failure: CheckResult) -> facts.Failed | facts.Stuck:
    advice = worktree_advice(failure, run.settings)
    if failure.missing and await _could_never_run(run, job, failure):
        return facts.Stuck(
            f"The task's check `{one_line(failure.command)}` cannot run, before the session or after it "
            f"({failure.verdict}): {one_line(failure.output[-300:], 300)} "
            f"Install the command, or mend the check in the plan.{advice}"
        )
    if old := old_failures.recognise(run.settings, run.ledger, failure):
        return facts.Failed(f"{_sentence(failure)} {old_failures.ADVICE[old]}{advice}", old)
    return facts.Failed(_sentence(failure) + advice)


async def _could_never_run(run: Run, job: Job, failure: CheckResult) -> bool:
    """It is asked only now, and of a copy, so that no other task pays for a second run of its check."""
    chain, task = job.chain, job.chain.task
    own = [c for c in (*task.checks, *task.joined_checks) if run.host.redact(c.command) == failure.command]
    # The copy shares the ignored files, so it cannot show one that the session removed.
    ignored = [name.rstrip("/") for name in chain.work.baseline.ignored]
    removed = [name for name in ignored if not (job.workspace.repo.top / name).exists()]
    if not own or any(name.rpartition("/")[2] in failure.output for name in removed):
        return False
    order = WorkOrder(task.id, chain.session or 0, chain.work, checks=(own[0],), on_baseline=True)
    report = await run.gate.unless_stopped(run.worker(job.workspace).do(order, lambda _: None, Control()))
    return report.checks[0].missing


def _sentence(failure: CheckResult) -> str:
    return f"The check `{one_line(failure.command)}` failed ({failure.verdict})."


def report_failure(run: Run, job: Job, work: Work, failure: CheckResult) -> tuple[facts.CheckFailed, str]:
    """Log a failed check. Returns it as a fact, and in a sentence."""
    said = f"{failure.output.rstrip()}\n[{failure.advice.strip()}]" if failure.advice else failure.output
    command, output = one_line(failure.command), clip(run.host.redact(said), FAILURE_CHARACTERS)
    event = events.CheckFailed(
        command=command, status=failure.verdict, output=fit(output, LOGGED_TOKENS, run.host.count)
    )
    event.task, event.session = job.chain.task.id, job.chain.session
    run.bus.emit(event)
    return facts.CheckFailed(work, failure.command, output), _sentence(failure)
