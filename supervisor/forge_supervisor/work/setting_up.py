"""`worktree.setup`: the user's command that prepares a new work tree."""

from pathlib import Path

from forge_supervisor import events
from forge_supervisor.agents.runner import Host
from forge_supervisor.checks import run_check, shown
from forge_supervisor.config import Settings
from forge_supervisor.errors import ConfigError
from forge_supervisor.git import Repo
from forge_supervisor.plan import Check
from forge_supervisor.text import one_line


async def set_up(
    repo: Repo, cwd: Path, project: Path, settings: Settings, host: Host, emit: events.Emit
) -> None:
    command, env = settings.worktree.setup or "", {**host.environment, "FORGE_PROJECT": str(project)}
    with shown("setup", command, emit, host.redact):
        result = await run_check(Check(command), repo, cwd, env, settings.timeouts.check, host.redact)
    if not result.passed:
        cause = f"worktree.setup failed ({result.verdict}): {one_line(result.output[-400:], 400)}"
        raise ConfigError(cause, f"Mend that command.{result.advice}")
