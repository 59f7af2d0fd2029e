"""Running checks now, in the user's checkout and outside any run."""

import asyncio
import os
from collections.abc import Sequence

from forge_supervisor import hosts
from forge_supervisor.checks import CheckResult, run_check
from forge_supervisor.config import Settings
from forge_supervisor.contain import containment_for
from forge_supervisor.git import Repo
from forge_supervisor.plan import Check
from forge_supervisor.process import Reaper
from forge_supervisor.project import Project
from forge_supervisor.store import StateFolder
from forge_supervisor.text import Redactor


def try_checks(project: Project, settings: Settings, checks: Sequence[Check]) -> list[CheckResult]:
    """A result for each, whatever fails. Raises LockedError while a supervisor works on these files."""
    with StateFolder(project.state).lock():
        return asyncio.run(_run_each(project, settings, checks))


async def _run_each(project: Project, settings: Settings, checks: Sequence[Check]) -> list[CheckResult]:
    env, redact = hosts.work_environment(settings.host), Redactor(os.environ)
    containment = containment_for(settings, project, env)
    reaper = Reaper(f"checks {os.getpid()}", settings.timeouts.stop)
    repo = Repo(project.top, project.git_dir, project.common_dir, reaper, env, containment)
    try:
        return [
            await run_check(check, repo, project.root, env, settings.timeouts.check, redact)
            for check in checks
        ]
    finally:
        await reaper.close()
