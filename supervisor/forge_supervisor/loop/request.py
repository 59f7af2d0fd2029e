"""What was asked for, and the settings and the plan that it means. Every command finds them here."""

import contextlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from forge_supervisor import config
from forge_supervisor import plan as plans
from forge_supervisor.config import Settings
from forge_supervisor.errors import PlanError
from forge_supervisor.project import Project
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
    def named_plan(self) -> str | None:
        return self.flags.get("plan") or os.environ.get("FORGE_PLAN") or None

    def load(self) -> config.Loaded:
        return config.load(self.project.root, os.environ, self.flags)

    def is_about_last_plan(self, ledger: Ledger) -> bool:
        """Whether a plan has run, or is running, and no other was named."""
        last: str | None = ledger.fact("plan")
        if self.named_plan is None:
            return last is not None
        return last == self.project.plan_key(self.project.root / Path(self.named_plan).expanduser())

    def in_force(self, settings: Settings, ledger: Ledger) -> Settings:
        """For a command about work under way: it follows the running supervisor, or else the last one."""
        if not self.is_about_last_plan(ledger):
            return settings
        last = self.project.plan_path(ledger.fact("plan"))
        if self.state.holder() is not None:
            optional = settings.optional or ledger.fact("optional", False)
            return settings.model_copy(update={"plan": str(last), "optional": optional})
        if settings.plan is None and last.exists():
            return settings.model_copy(update={"plan": str(last)})
        return settings

    def for_next_run(self, settings: Settings, ledger: Ledger) -> Settings:
        """For a command about work to come: it follows the last run only if `run` would find no plan."""
        with contextlib.suppress(PlanError):
            locate_plan(self.project, settings, ledger)
            return settings
        return self.in_force(settings, ledger)


def flags_from(folder: Path, options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that were given. The plan's path is relative to `folder`, not to the project's root."""
    flags = {name: value for name, value in options.items() if value is not None}
    if plan := flags.pop("plan", None):
        flags["plan"] = os.path.normpath(folder.resolve() / Path(plan).expanduser())
    return flags


def locate_plan(project: Project, settings: Settings, ledger: Ledger) -> Path:
    """A plan that is gone is still ours to find while a task of it is unfinished: the task may have moved it."""
    named = Path(settings.plan).expanduser() if settings.plan else None
    try:
        return plans.locate(project.root, named)
    except PlanError as error:
        key = project.plan_key(project.root / named) if named else ledger.fact("plan")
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


def read_plan(project: Project, settings: Settings, ledger: Ledger) -> plans.Plan:
    return plans.load(locate_plan(project, settings, ledger), project.root, choices_of(settings))
