"""The questions about a project. They change nothing, and all see the same plan, settings and states."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from forge_supervisor import plan as plans
from forge_supervisor.commands import client, requests
from forge_supervisor.config import Settings
from forge_supervisor.errors import ConfigError, ForgeError, PlanError
from forge_supervisor.files import write_atomic
from forge_supervisor.loop.request import Request, choices_of, flags_from, locate_plan, read_plan
from forge_supervisor.project import find_project
from forge_supervisor.store import Ledger
from forge_supervisor.store.checkpoints import Checkpoint, Checkpoints
from forge_supervisor.text import Redactor
from forge_supervisor.views.log_reader import Filter, Level, read_log
from forge_supervisor.views.status import Status, status
from forge_supervisor.views.tasks import TaskEntry, task_list


class Queries:
    def __init__(self, path: str | os.PathLike[str] = ".", **options: Any) -> None:
        """`options` are the flags of `run`, such as `plan="tasks.md"` or `max_cost=5`."""
        folder = Path(path)
        self.project = find_project(folder)
        self.request = Request(self.project, flags=flags_from(folder, options))

    @contextlib.contextmanager
    def _reading(self) -> Iterator[tuple[Settings, Ledger, plans.Plan]]:
        with Ledger(self.request.state) as ledger:
            settings = self.request.in_force(self.request.load().settings, ledger)
            yield settings, ledger, read_plan(self.project, settings, ledger)

    def tasks(self, epic: str | None = None) -> list[TaskEntry]:
        """The runnable units, in run order."""
        with self._reading() as (_, ledger, plan):
            return task_list(plan, epic, ledger, self.project.plan_key(plan.path))

    def status(self) -> Status:
        """Once a project has run, this answers even while its plan or its settings are broken."""
        activity = None
        # The ledger answers for a supervisor that is too busy to.
        with contextlib.suppress(ForgeError):
            activity = client.send(self.request.state, requests.Status(), wait=0)
        with Ledger(self.request.state) as ledger:
            settings = self.request.in_force(self._settings_or_defaults(ledger), ledger)
            try:
                path = locate_plan(self.project, settings, ledger)
            except PlanError:
                if not self.request.is_about_last_plan(ledger):
                    raise
                path = self.project.plan_path(ledger.fact("plan"))
            return status(self.project, ledger, path, activity or {}, choices_of(settings))

    def _settings_or_defaults(self, ledger: Ledger) -> Settings:
        try:
            return self.request.load().settings
        except ConfigError:
            if not (ledger.fact("plan") or self.request.named_plan):
                raise
            return Settings(plan=self.request.named_plan, optional=ledger.fact("optional", False))

    def lint(self, epic: str | None = None) -> dict[str, Any]:
        """What the next `run` would do, and what it would pass over."""
        from forge_supervisor.context.tokens import Counter

        loaded = self.request.load()
        with Ledger(self.request.state) as ledger:
            plan = read_plan(self.project, self.request.for_next_run(loaded.settings, ledger), ledger)
            listed = task_list(plan, epic, ledger, self.project.plan_key(plan.path))
        has_checks = bool(loaded.settings.verify or plan.checks)
        findings = plans.lint(
            plan, epic, has_project_checks=has_checks, count_tokens=Counter.best(os.environ)
        )
        return {
            "plan": self.project.show(plan.path),
            "will_run": [task for task in listed if task["state"] == "open"],
            "findings": list(map(asdict, findings)),
            "config_notes": loaded.notes,
        }

    def report(self, html: str | os.PathLike[str] | None = None) -> dict[str, Any]:
        """What got done, what needs a person, and what it cost. `html` is a file to write it to as well."""
        from forge_supervisor.views.report import report
        from forge_supervisor.views.report_html import page

        with self._reading() as (settings, ledger, plan):
            key = self.project.plan_key(plan.path)
            budgets = {plans.normalise_epic(name): tokens for name, tokens in settings.budgets.epics.items()}
            found = report(
                plan, ledger, key, budgets, table_is_kept=plan.tracks_state and settings.bookkeeping
            )
            if html is None:
                return found
            target = Path(html)
            if not target.parent.is_dir() or target.resolve() == plan.path.resolve():
                fix = "Name a file of its own, in a folder that exists."
                raise ForgeError(f"The report cannot go to {html}.", fix)
            write_atomic(
                target, page(Redactor(os.environ).scrub(found), ledger, key).encode(), new_mode=0o644
            )
        return found

    def events(
        self,
        *,
        follow: bool = False,
        last: int | None = None,
        task: str | None = None,
        level: Level = "debug",
        names: Sequence[str] = (),
    ) -> Iterator[dict[str, Any]]:
        """The logged events, oldest first. With `follow` it goes on to wait for more, for ever."""
        return read_log(self.request.state.log, Filter(level, task, tuple(names)), last, follow=follow)

    def checkpoints(self) -> list[Checkpoint]:
        return Checkpoints(self.request.state).readable()

    def checkpoint(self, number: str) -> Checkpoint:
        return Checkpoints(self.request.state).load(number)
