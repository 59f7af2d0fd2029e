"""Running a project's checks once, and saying what to do about each result."""

import os
from collections.abc import Sequence

from forge_supervisor import config, hosts
from forge_supervisor.checks import CheckResult
from forge_supervisor.config import CONFIG_FILE, Settings
from forge_supervisor.contain import containment_for
from forge_supervisor.errors import ForgeError
from forge_supervisor.onboarding.checking import try_checks
from forge_supervisor.onboarding.containment import turned_on
from forge_supervisor.onboarding.setup.choosing import Say
from forge_supervisor.plan import Check
from forge_supervisor.project import Project, git_names
from forge_supervisor.text import one_line, some
from forge_supervisor.work import failing_tests


def run_once(project: Project, settings: Settings, extras: Sequence[str], say: Say) -> list[str]:
    """Runs `verify`, then `extras`. Returns those that passed."""
    before, passed = _changed_files(project), []
    for command in (*settings.verify, *extras):
        say(f"Running `{one_line(command)}` once, for at most {settings.timeouts.check:g} s ...")
        [result] = try_checks(project, settings, [Check(command)])
        if result.passed:
            passed.append(command)
        if command not in extras:
            say(f"  {_advice(result, settings)}{result.advice}")
        elif result.passed:
            say("  It passes, so it is a check too.")
        else:
            say(f"  It does not pass ({result.verdict}), so it is only a comment in the config.")
    if changed := sorted(_changed_files(project) - before):
        say(f"The checks changed {some(changed)}. Have git ignore what they generate.")
    return passed


def why_not_contained(project: Project, checks: Sequence[str], passed: Sequence[str], say: Say) -> str:
    """Nothing, if containment works here and all of `checks` pass under it. `passed` did so outside it."""
    try:
        settings = turned_on(config.load(project.root, os.environ).settings)
        containment_for(settings, project, hosts.work_environment(settings.host))
        if not checks:
            return "There is no check to try under it."
        if failing := [command for command in checks if command not in passed]:
            return f"`{one_line(failing[0])}` must pass before it can be tried under it."
        for command in checks:
            say(f"Running `{one_line(command)}` again, contained ...")
            [result] = try_checks(project, settings, [Check(command)])
            if not result.passed:
                last = one_line(result.output.strip().rpartition("\n")[2], 200)
                advice = result.advice or " It may need a path in `contain.read` or `contain.write`."
                return f"`{one_line(command)}` passes only outside it ({result.verdict}: {last}).{advice}"
    except ForgeError as error:
        return one_line(error.cause, 400)
    return ""


def _changed_files(project: Project) -> set[str]:
    query = ("ls-files", "-z", "--modified", "--others", "--exclude-standard", "--directory")
    return set(git_names(project.root, *query, "--no-empty-directory"))


def _advice(result: CheckResult, settings: Settings) -> str:
    if result.passed:
        return "It passes."
    mend = f"mend `verify` in {CONFIG_FILE}"
    if result.timed_out:
        return f"It timed out. If it is only slow, raise `timeouts.check`. If it waits for changes, {mend}."
    last = one_line(result.output[-300:], 300)
    if result.lacks_something:
        setup = settings.worktree.setup
        install = f"Install what it needs, perhaps with `{setup}`" if setup else "Install what it needs"
        return f"It cannot run ({result.verdict}): {last}\n  {install}, or {mend}."
    excuse = " `run --allow-failing` excuses the tests that fail now." if failing_tests(result) else ""
    return f"It fails ({result.verdict}): {last}\n  No task is ticked until it passes. Fix that, or {mend}.{excuse}"
