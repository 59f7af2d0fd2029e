"""What was asked for, and the settings and the plan that it means. Every command finds them here."""

import contextlib
import fnmatch
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from forge_supervisor import config
from forge_supervisor import plan as plans
from forge_supervisor.config import Settings
from forge_supervisor.config.sources import Given, from_environment
from forge_supervisor.errors import NoMatchError, NoTasksError, PlanError
from forge_supervisor.plan.matching import is_pattern, matches
from forge_supervisor.project import Project, git_word
from forge_supervisor.store import Ledger, StateFolder


@dataclass(frozen=True)
class Request:
    project: Project
    epic: str | None = None
    flags: Mapping[str, Any] = field(default_factory=dict)

    @property
    def state(self) -> StateFolder:
        return StateFolder(self.project.state)

    @property
    def named_plans(self) -> tuple[str, ...]:
        """Those that a flag or a variable names. They are known even while the config is broken."""
        named = self.flags.get("plan") or from_environment(os.environ).get("plan", Given((), "")).value
        return (named,) if isinstance(named, str) else tuple(map(str, named))

    def load(self) -> config.Loaded:
        loaded = config.load(self.project.users.root, os.environ, self.flags)
        return replace(loaded, settings=_implied(loaded.settings))

    def is_about_last_plan(self, ledger: Ledger) -> bool:
        """Whether plans have run, or are running, and no others were named."""
        last = last_plans(self.project, ledger)
        named = [self.project.plan_key(_path(self.project, name)) for name in self.named_plans]
        return bool(last) and named in ([], list(map(self.project.plan_key, last)))

    def is_about_another_branch(self) -> bool:
        """Whether a branch was named that the last run, or the running one, does not land on."""
        if "branch" not in self.flags:
            return False
        with Ledger(self.state) as ledger:
            last = ledger.fact("landing", {}).get("branch") or git_word(
                self.project.top, "branch", "--show-current"
            )
        return not fnmatch.fnmatchcase(self.flags["branch"], _as_pattern(last or ""))

    def in_force(self, settings: Settings, ledger: Ledger) -> Settings:
        """For a command about work under way: it follows the running supervisor, or else the last one."""
        return self._with_last_plans(self._on_last_branch(settings, ledger), ledger)

    def _on_last_branch(self, settings: Settings, ledger: Ledger) -> Settings:
        last, commit = ledger.fact("landing", {}), settings.commit
        running = self.state.holder() is not None
        if "branch" in self.flags or (commit.branch and not running):
            same = fnmatch.fnmatchcase(commit.branch or "", _as_pattern(last.get("branch") or ""))
            last = last | {"branch": commit.branch}
        else:
            same = running or _still_exists(self.project, last.get("branch"))
        if not last or not same:
            return settings
        return _implied(settings.model_copy(update={"commit": commit.model_copy(update=last)}))

    def _with_last_plans(self, settings: Settings, ledger: Ledger) -> Settings:
        if not self.is_about_last_plan(ledger):
            return settings
        last = last_plans(self.project, ledger)
        # The ids in the ledger are those of that run's reading.
        reading = ledger.fact("reading", {})
        followed = {name: value for name, value in reading.items() if name not in settings.model_fields_set}
        if self.state.holder() is not None:
            followed["optional"] = settings.optional or ledger.fact("optional", False)
        else:
            configured_otherwise = _paths(self.project, settings) not in ([], last)
            gone = not settings.commit.branch and not any(p.exists() or is_pattern(p) for p in last)
            if configured_otherwise or gone:
                return settings
        return settings.model_copy(update=followed | {"plan": tuple(map(str, last))})

    def for_next_run(self, settings: Settings, ledger: Ledger) -> Settings:
        """For a command about work to come: it follows the last run only if `run` would find no plan."""
        with contextlib.suppress(PlanError):
            locate_plans(self.project, settings, ledger)
            return self._on_last_branch(settings, ledger)
        return self.in_force(settings, ledger)


def _implied(settings: Settings) -> Settings:
    """A pull request needs a push."""
    commit = settings.commit.model_copy(update={"push": settings.commit.push or settings.host.pr})
    return settings if commit == settings.commit else settings.model_copy(update={"commit": commit})


def _still_exists(project: Project, branch: str | None) -> bool:
    """For a template, any branch that it could name."""
    if branch is None:
        return True
    return bool(git_word(project.top, "for-each-ref", "--count=1", f"refs/heads/{_as_pattern(branch)}"))


def _as_pattern(branch: str) -> str:
    return re.sub(r"\{[{%].*[}%]\}", "*", branch)


def flags_from(folder: Path, options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that were given. A plan's path is relative to `folder`, not to the project's root."""
    flags = {name: value for name, value in options.items() if value is not None}
    named = flags.pop("plan", None) or []
    named = named if isinstance(named, list | tuple) else [named]
    if paths := [os.path.normpath(folder.resolve() / Path(each).expanduser()) for each in named if each]:
        flags["plan"] = paths if len(paths) > 1 else paths[0]
    return flags


def _path(project: Project, name: str) -> Path:
    return project.here(Path(os.path.normpath(project.users.root / Path(name).expanduser())))


def _paths(project: Project, settings: Settings) -> list[Path]:
    return [_path(project, name) for name in settings.plans]


def patterns_of(project: Project, settings: Settings) -> list[Path]:
    return list(filter(is_pattern, _paths(project, settings)))


def note_plans(project: Project, settings: Settings, ledger: Ledger) -> None:
    """So that later commands follow this run. The fact `plan` is the one that it is working on."""
    named = _paths(project, settings)
    several = len(named) > 1 or any(map(is_pattern, named))
    ledger.set_fact("plans", list(map(project.plan_key, named)) if several else [])
    ledger.set_fact("landing", settings.commit.model_dump(include={"branch", "push", "remote"}))
    ledger.set_fact("optional", settings.optional)
    ledger.set_fact("reading", {"unit": settings.unit, "read_as": settings.read_as})


def last_plans(project: Project, ledger: Ledger) -> list[Path]:
    """The files, folders and globs of the latest run."""
    keys = ledger.fact("plans") or [ledger.fact("plan")]
    return [project.plan_path(key) for key in keys if key]


def locate_plans(project: Project, settings: Settings, ledger: Ledger) -> dict[Path, bool]:
    """In run order, each with whether it was named. One that a folder or a glob gives may be no plan."""
    named = _paths(project, settings)
    if not named:
        return {_locate_plan(project, None, ledger): True}
    found: dict[Path, bool] = {}
    for path in named:
        moved = ledger.fact(f"moved:{project.plan_key(path)}")
        if is_pattern(path):
            found |= {match: found.get(match, False) for match in matches(path)}
        elif moved and len(named) > 1 and not path.exists():
            # A task has filed its finished plan away, which is no reason to stop before the next.
            found[project.plan_path(moved)] = True
        else:
            found[_locate_plan(project, path, ledger)] = True
    return found


def _locate_plan(project: Project, named: Path | None, ledger: Ledger) -> Path:
    """A plan that is gone is still ours to find while a task of it is unfinished: the task may have moved it."""
    try:
        return plans.locate(project.root, named)
    except PlanError as error:
        key = project.plan_key(named) if named else ledger.fact("plan")
        if key is None:
            raise
        for each in (key, ledger.fact(f"moved:{key}")):
            if each and any(row.chain for row in ledger.unfinished(each)):
                return project.plan_path(each)
        if moved := ledger.fact(f"moved:{key}"):
            raise PlanError(
                error.cause, f"A task moved it to {project.plan_path(moved)}; name that with --plan."
            ) from None
        # A plan that has run before may be back, as after a checkout. Reading it will say where its copy is.
        usual = named is not None or Path(key).name == "progress.md"
        if usual and StateFolder(project.state).for_plan(key, Path(key).name).exists():
            return project.plan_path(key)
        raise


def choices_of(settings: Settings) -> plans.Choices:
    return plans.Choices(settings.optional, settings.unit, settings.read_as)


def load_plans(project: Project, settings: Settings, paths: Mapping[Path, bool]) -> plans.Plans:
    found, passed_over = {}, []
    for path, named in paths.items():
        try:
            found[project.plan_key(path)] = plans.load(path, project.root, choices_of(settings))
        except NoTasksError:
            if named:
                raise
            passed_over.append(f"{project.show(path)} holds no task, so it is passed over.")
    if not found:
        where = ", ".join(map(project.show, _paths(project, settings)))
        raise NoMatchError(f"There is no plan in {where}.", "Add one, or name another with --plan.")
    return plans.Plans(found, tuple(passed_over))


def read_plans(project: Project, settings: Settings, ledger: Ledger) -> plans.Plans:
    return load_plans(project, settings, locate_plans(project, settings, ledger))
