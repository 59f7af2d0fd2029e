"""Running a check that belongs to no task: before the first, or on somebody else's commits."""

from pathlib import Path

from forge_supervisor import events
from forge_supervisor.agents.runner import Control
from forge_supervisor.checks import CheckResult, run_check, shown
from forge_supervisor.errors import Blocked, ConfigError
from forge_supervisor.loop.run import Run
from forge_supervisor.plan import Check
from forge_supervisor.snapshots import Baseline, Work
from forge_supervisor.text import one_line
from forge_supervisor.work import WorkOrder, task_environment
from forge_supervisor.workspace import Workspace


async def run_project_check(run: Run, check: Check, workspace: Workspace, cwd: Path) -> CheckResult:
    """`cwd` is the workspace's, or a copy's."""
    if run.cluster:
        return await run.gate.unless_stopped(_on_a_worker(run, check, workspace))
    env, timeout, redact = task_environment(run.host, "", None), run.settings.timeouts.check, run.host.redact
    with shown("check", check.command, run.bus.emit, redact):
        return await run.gate.unless_stopped(run_check(check, workspace.repo, cwd, env, timeout, redact))


async def _on_a_worker(run: Run, check: Check, workspace: Workspace) -> CheckResult:
    """The workspace is then a worktree with nothing uncommitted."""

    def emit(event: events.Event) -> None:
        if not isinstance(event, events.CheckPassed):
            run.bus.emit(event)

    commit = (await workspace.repo.head()).commit or ""
    order = WorkOrder("", 0, Work(Baseline(None, commit, commit), commit), checks=(check,))
    try:
        return (await run.worker(workspace).do(order, emit, Control())).checks[0]
    except Blocked as blocked:
        raise ConfigError(f"The check `{one_line(check.command)}` cannot be run.", str(blocked)) from None
