"""`init`: find the plan, guess the checks, write them into a config, and try them."""

import os
from collections.abc import Sequence

from forge_supervisor import config
from forge_supervisor import plan as plans
from forge_supervisor.config import CONFIG_FILE
from forge_supervisor.context.tokens import vocabulary
from forge_supervisor.errors import ConfigError, ContainmentError, LockedError, PlanError
from forge_supervisor.files import write_atomic
from forge_supervisor.loop.request import Request, read_plans
from forge_supervisor.onboarding.containment import wary_if_on
from forge_supervisor.onboarding.setup import choosing, config_file, first_checks, toolchains
from forge_supervisor.onboarding.setup.choosing import Ask, Say
from forge_supervisor.onboarding.setup.config_file import Value
from forge_supervisor.plan import discovery, usual_places
from forge_supervisor.plan.linting.unit_advice import gain_from_auto
from forge_supervisor.project import Project
from forge_supervisor.store import Ledger, StateFolder, storing
from forge_supervisor.text import plural

_MOST_NOTES = 3


def initialise(
    request: Request,
    *,
    download: bool,
    check: bool = True,
    ask: Ask | None = None,
    tell: Say = lambda _: None,
) -> list[str]:
    """Returns what was done, a line for each step. `tell` hears each as it happens."""
    steps: list[str] = []

    def say(step: str) -> None:
        steps.append(step)
        tell(step)

    project = request.project
    # FORGE_PLAN is for one shell, so only a flag is written down.
    flagged = request.named_plans if "plan" in request.flags else ()
    named = [project.show(project.root / each) for each in flagged]
    with wary_if_on(request), storing("the config and the plan", project.root):
        if os.path.lexists(project.root / CONFIG_FILE):
            has_plan = _keep_config(project, named, say, ask, check=check)
        else:
            has_plan = _write_config(project, named, say, ask, check=check)
    if download and vocabulary.find(os.environ) is None:
        say(fetch_vocabulary())
    say(f"{'Next' if has_plan else 'Then'}: forge-supervisor run --dry-run")
    return steps


def _write_config(project: Project, named: list[str], say: Say, ask: Ask | None, *, check: bool) -> bool:
    path = project.root / CONFIG_FILE
    keys = _plan_keys(project, config.Settings(), named, say, ask, has_config=False)
    guess = toolchains.guess(project.root)
    path.parent.mkdir(exist_ok=True)
    # It is written before the checks run, which may be long enough to be interrupted.
    write_atomic(path, config_file.render(keys, guess.tests, guess.extras, guess.setup), new_mode=0o666)
    say(f"Wrote {CONFIG_FILE}.")
    for note in guess.notes:
        say(note)
    for command in guess.tests:
        say(f"The project's files suggest the check `{command}`.")
    if not guess.tests:
        say("Found no test command. Put yours under `verify`.")
    if guess.setup:
        say(f"Worktrees will be set up with `{guess.setup}`.")
    if not check:
        say("Containment stays off: no check was tried under it.")
        return bool(keys)
    passed = _try(project, guess.extras, say)
    checks = [*guess.tests, *(command for command in guess.extras if command in passed)]
    failed = [command for command in guess.extras if command not in passed]
    write_atomic(path, config_file.render(keys, checks, failed, guess.setup))
    if why_not := first_checks.why_not_contained(project, checks, passed, say):
        say(f"Containment stays off: {why_not}")
    else:
        write_atomic(path, config_file.render(keys, checks, failed, guess.setup, contain=True))
        say("  It passes, so containment is on. `forge-supervisor doctor` shows what the agent can reach.")
    return bool(keys)


def _keep_config(project: Project, named: list[str], say: Say, ask: Ask | None, *, check: bool) -> bool:
    """Only the keys about the plan are ever set in it."""
    try:
        settings = config.load(project.root, {}).settings
    except ConfigError as error:
        if named:
            raise
        say(f"Kept {CONFIG_FILE}, which needs mending: {error}")
        return False
    say(f"Kept {CONFIG_FILE}.")
    if settings.plan and not named:
        has_plan = _kept_plan(project, settings, say)
    else:
        keys = _plan_keys(project, settings, named, say, ask, has_config=True)
        has_plan = bool(keys)
        if not named and keys.get("plan") == _default_plan(project):
            keys = {}
        for key, value in keys.items():
            done = config_file.set_key(project.root / CONFIG_FILE, key, value)
            say(f"Set `{key}: {value}` in it." if done else f"Add `{key}: {value}` to it yourself.")
    if not settings.verify and (tests := toolchains.guess(project.root).tests):
        say(f"It has no check. The project's files suggest `{'`, `'.join(tests)}` for `verify`.")
    if check:
        _try(project, (), say)
    return has_plan


def _default_plan(project: Project) -> str | None:
    """The plan that runs if none is named."""
    return next((name for name in usual_places.DEFAULTS if os.path.lexists(project.root / name)), None)


def _kept_plan(project: Project, settings: config.Settings, say: Say) -> bool:
    try:
        _describe(project, settings, say)
    except PlanError as error:
        say(f"The plan that it names cannot be used: {error}")
        return False
    return True


def _plan_keys(
    project: Project,
    settings: config.Settings,
    named: list[str],
    say: Say,
    ask: Ask | None,
    *,
    has_config: bool,
) -> dict[str, Value]:
    """What the config should say about the plan. Nothing, if there is no plan of the user's."""
    if not named and (chosen := choosing.choose(project.root, say, ask, has_config=has_config)):
        named = [chosen]
    if not named:
        return {}
    keys: dict[str, Value] = {"plan": named[0] if len(named) == 1 else named}
    loaded = _describe(project, settings.model_copy(update={"plan": tuple(named)}), say)
    gains = filter(None, map(gain_from_auto, loaded.by_key.values()))
    if "unit" not in settings.model_fields_set and (saved := sum(now - then for now, then in gains)):
        keys["unit"] = "auto"
        say(f"Its subtasks are small, so `unit: auto` takes them together: {plural(saved, 'session')} fewer.")
    for name in usual_places.DEFAULTS:
        if name not in named and discovery.is_starter(project.root / name):
            say(f"{name} is only the starter that an earlier `init` wrote. You may delete it.")
    return keys


def _describe(project: Project, settings: config.Settings, say: Say) -> plans.Plans:
    with Ledger(StateFolder(project.state)) as ledger:
        loaded = read_plans(project, settings, ledger)
    tasks = [task for plan in loaded.by_key.values() for task in plan.tasks]
    waiting = sum(task.state == "open" for task in tasks)
    subject = "The plans are" if loaded.several else "The plan is"
    say(f"{subject} {loaded.title}, with {waiting:,} of {plural(len(tasks), 'task')} open.")
    for note in loaded.notes[:_MOST_NOTES]:
        say(f"  {note}")
    try:
        for plan in loaded.by_key.values():
            plans.check_writable(plan.path)
    except PlanError as error:
        say(f"  It cannot run yet: {error}")
    return loaded


def _try(project: Project, extras: Sequence[str], say: Say) -> list[str]:
    try:
        return first_checks.run_once(project, config.load(project.root, os.environ).settings, extras, say)
    except (LockedError, ConfigError) as error:
        fix = f" {error.fix}" if isinstance(error, ContainmentError) else ""
        say(f"The checks were not run: {error.cause}{fix}")
        return []


def fetch_vocabulary() -> str:
    try:
        return f"Saved tiktoken's vocabulary as {vocabulary.download(os.environ)}."
    except OSError as error:
        return f"Could not download tiktoken's vocabulary ({error}). A cautious estimator counts instead."
