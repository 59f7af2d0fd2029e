"""How the checks stand now. They run on a copy, since a check may well change files."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from forge_supervisor.checks import run_check
from forge_supervisor.config import Settings
from forge_supervisor.git import Repo
from forge_supervisor.loop.opening import secrets_of
from forge_supervisor.plan import Check
from forge_supervisor.project import Project, git_word
from forge_supervisor.text import Redactor, one_line
from forge_supervisor.work import failing_tests
from forge_supervisor.workspace.scratch_copy import scratch_copy

TASK_SECONDS = 60
"""For all of the tasks' own checks together."""

State = Literal["passes", "fails", "cannot run", "not tried"]


@dataclass(frozen=True)
class Tried:
    command: str
    tasks: list[str]
    """Whose own check it is. Empty for one of the project's."""
    state: State
    detail: str = ""
    excused: bool = False
    """`allow_failing` lets the tests that fail go on failing."""
    advice: str = ""
    """The setting to change, if containment is why it failed."""


async def try_all(
    project: Project,
    settings: Settings,
    repo: Repo,
    checks: Sequence[tuple[Check, list[str]]],
    progress: Callable[[str], None],
) -> list[Tried]:
    """`checks` has the project's first. Each comes with the tasks whose own it is.

    `repo` is the user's checkout, which lends its ignored files to the copy of a branch.
    """
    if not checks:
        return []
    redact, tried, left = Redactor(*secrets_of(settings)), [], float(TASK_SECONDS)
    if settings.cluster.temporal:
        return [Tried(redact(check.command), tasks, "not tried") for check, tasks in checks]
    tip = git_word(project.top, "rev-parse", "HEAD") if project.stands_in_for else None
    async with scratch_copy(repo, project.users.root, tip) as cwd:
        for check, tasks in checks:
            if tasks and left <= 0:
                tried.append(Tried(redact(check.command), tasks, "not tried"))
                continue
            progress(f"Running `{one_line(redact(check.command), 70)}`")
            timeout, began = settings.timeouts.check, time.monotonic()
            env = {**repo.env, "FORGE_TASK_ID": tasks[0] if tasks else "", "FORGE_SESSION_ID": ""}
            result = await run_check(check, repo, cwd, env, min(timeout, left) if tasks else timeout, redact)
            if tasks:
                left -= time.monotonic() - began
            if result.passed:
                tried.append(Tried(result.command, tasks, "passes"))
            elif result.timed_out and tasks:
                tried.append(Tried(result.command, tasks, "not tried"))
            else:
                last = one_line(result.output.strip().rpartition("\n")[2], 120)
                detail = f"{result.verdict}: {last}" if last else result.verdict
                state: State = "cannot run" if result.missing else "fails"
                excused = settings.allow_failing and failing_tests(result) is not None
                tried.append(Tried(result.command, tasks, state, detail, excused, result.advice.strip()))
    return tried
