"""At `checking`: the task's checks, then the search for drift."""

import time

from forge_supervisor import events
from forge_supervisor.agents.runner import Control
from forge_supervisor.checks import CheckResult, all_checks
from forge_supervisor.context.trim import fit
from forge_supervisor.loop.job import Job
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.sessions import ticks
from forge_supervisor.loop.steps import drift_gate
from forge_supervisor.snapshots import Work
from forge_supervisor.task import facts
from forge_supervisor.text import one_line
from forge_supervisor.work import WorkOrder
from forge_supervisor.workspace.plan_watch import PlanWatch

LOGGED_TOKENS = 300


async def check(run: Run, job: Job) -> None:
    workspace, before = job.workspace, job.chain
    failure = await run_checks(run, job)
    work = job.chain.work
    changed = await workspace.changes_to_commit(work) != await workspace.changes_to_commit(before.work)
    # The checks have not seen what they changed, as a formatter does. But some change a file every time.
    if changed and not failure and not before.vetting.rechecks:
        job.record(facts.ChangedByChecks())
    elif failure := failure or await drift_gate.search(run, job):
        job.record(facts.Failed(failure))
    else:
        job.record(facts.Cleared(needs_review=run.settings.review.enabled))


async def run_checks(run: Run, job: Job) -> str | None:
    """Stops at the first check that fails, and says why."""
    chain, began = job.chain, time.time()
    task, session = chain.task, chain.session or 0
    checks = all_checks(run.settings, chain.checks)
    if not checks:
        job.record(facts.ChecksPassed(chain.work))
        return None
    job.record(facts.ChecksBegun(began))
    # The checks run the agent's code.
    PlanWatch(run.plan, run.state.session(session)).begin_turn()
    order = WorkOrder(task.id, session, chain.work, checks=checks)
    report = await run.gate.unless_stopped(run.worker(job.workspace).do(order, run.bus.emit, Control()))
    drift_gate.note_edited_checks(
        run, job, await ticks.take_back(run, task, session, began), surely_agent=False
    )
    work = report.work or chain.work
    if not report.checks[-1].passed:
        failed, why = report_failure(run, job, work, report.checks[-1])
        job.record(failed)
        return why
    job.record(facts.ChecksPassed(work, tuple(check.command for check in checks)))
    return None


def report_failure(run: Run, job: Job, work: Work, failure: CheckResult) -> tuple[facts.CheckFailed, str]:
    """Log a failed check. Returns it as a fact, and in a sentence."""
    command, output = one_line(failure.command), run.host.redact(failure.output)
    event = events.CheckFailed(
        command=command, status=failure.verdict, output=fit(output, LOGGED_TOKENS, run.host.count)
    )
    event.task, event.session = job.chain.task.id, job.chain.session
    run.bus.emit(event)
    return facts.CheckFailed(
        work, failure.command, output
    ), f"The check `{command}` failed ({failure.verdict})."
