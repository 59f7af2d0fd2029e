"""Running a task's checks, and the project's checks at start."""

from collections.abc import Sequence

from forge_supervisor import events, git
from forge_supervisor.checks import CheckResult, run_check
from forge_supervisor.context.trim import fit
from forge_supervisor.errors import ConfigError
from forge_supervisor.loop.chain import Chain, Phase
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.workspace import Workspace
from forge_supervisor.plan import Check
from forge_supervisor.text import one_line

LOGGED_TOKENS = 300


def environment(run: Run, chain: Chain | None) -> dict[str, str]:
    task, session = (chain.task.id, str(chain.session)) if chain else ("", "")
    return {**run.host.environment, "FORGE_TASK_ID": task, "FORGE_SESSION_ID": session}


async def _run(workspace: Workspace, check: Check, chain: Chain | None) -> CheckResult:
    run = workspace.run
    env, timeout = environment(run, chain), run.settings.timeouts.check
    return await run.gate.unless_stopped(
        run_check(check, workspace.repo, workspace.cwd, env, timeout, run.host.redact)
    )


def record_failure(run: Run, chain: Chain, failure: CheckResult) -> str:
    """Log a failed check and put it in the handoff. Returns it in a sentence."""
    command, output = one_line(failure.command), fit(failure.output, LOGGED_TOKENS, run.host.count)
    run.emit(
        events.CheckFailed(
            task=chain.task.id, session=chain.session, command=command, status=failure.verdict, output=output
        )
    )
    chain.handoff = chain.handoff.with_tests(failure.command, False, failure.output, conclusive=True)
    chain.failures.append(chain.handoff.failing or [command])
    return f"The check `{command}` failed ({failure.verdict})."


async def run_checks(workspace: Workspace, chain: Chain) -> str | None:
    """Stops at the first check that fails, and says why."""
    run, why = workspace.run, None
    if not run.checks(chain):
        return None
    chain.enter(Phase.CHECKING)
    run.save(chain)
    for check in run.checks(chain):
        result = await _run(workspace, check, chain)
        if not result.passed:
            why = record_failure(run, chain, result)
            break
        run.emit(
            events.CheckPassed(task=chain.task.id, session=chain.session, command=one_line(result.command))
        )
    else:
        chain.handoff = chain.handoff.with_checks_passed([check.command for check in run.checks(chain)])
    await workspace.after_checks(chain)
    chain.enter(Phase.IDLE)
    return why


async def try_project_checks(workspace: Workspace, checks: Sequence[Check]) -> None:
    """A check that cannot run would fail every task all night, so it stops the run now."""
    run = workspace.run
    before = await workspace.baseline()
    try:
        for check in checks:
            result = await _run(workspace, check, None)
            command, last = one_line(result.command), one_line(result.output[-300:], 300)
            if result.missing:
                cause = f"The check `{command}` cannot run: a command is missing or not executable ({last})."
                raise ConfigError(cause, "Install it, or mend the check in `verify`, --verify or the plan.")
            if not result.passed:
                run.caution(f"The check `{command}` already fails before any task ({result.verdict}). {last}")
    finally:
        left = await git.diff(workspace.repo, before.tree, await git.snapshot(workspace.repo))
        workspace.keep_byproducts({change.path: change.new for change in left}, before)
