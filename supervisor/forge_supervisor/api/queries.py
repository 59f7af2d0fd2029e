"""The questions about a project. Only `accept` changes anything, and all see the same plan, settings and states."""

import contextlib
import copy
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

from forge_supervisor import plan as plans
from forge_supervisor.commands import client, requests
from forge_supervisor.config import Settings
from forge_supervisor.errors import ConfigError, ForgeError, PlanError
from forge_supervisor.files import write_atomic
from forge_supervisor.loop.branches import refs
from forge_supervisor.loop.branches.names import suggestion
from forge_supervisor.loop.request import Request, flags_from, last_plans, locate_plans, read_plans
from forge_supervisor.plan.disk import file_of
from forge_supervisor.project import Project, find_project
from forge_supervisor.store import Ledger
from forge_supervisor.store.checkpoints import Checkpoint, Checkpoints
from forge_supervisor.store.standing import FOR_A_PERSON, flagged
from forge_supervisor.text import Redactor
from forge_supervisor.views.log_reader import Filter, Level, read_log
from forge_supervisor.views.needs import needs
from forge_supervisor.views.shapes import Finished, Need, Shown
from forge_supervisor.views.status import Status, Unread, is_queued, status
from forge_supervisor.views.tasks import TaskEntry, task_list

if TYPE_CHECKING:
    from forge_supervisor.api.review import Review

_Answer = TypeVar("_Answer")


def _scrubbed(answer: _Answer) -> _Answer:
    return cast(_Answer, Redactor(os.environ).scrub(answer))


def _viewing(
    project: Project, settings: Settings, ledger: Ledger, *, whole: bool = False
) -> contextlib.AbstractContextManager[Project]:
    """The project as the branch that tasks land on has it."""
    if settings.commit.branch is None:
        return contextlib.nullcontext(project)
    # Loading this takes a quarter of all the time that `status` does.
    from forge_supervisor.loop.branches.view import viewing

    return viewing(project, settings, ledger, whole=whole)


class Queries:
    def __init__(self, path: str | os.PathLike[str] = ".", **options: Any) -> None:
        """`options` are the flags of `run`, such as `plan="tasks.md"` or `max_cost=5`."""
        folder = Path(path)
        self.project = find_project(folder)
        self.request = Request(self.project, flags=flags_from(folder, options))
        self._keeps_plans = False
        self._kept_plans: plans.Plans | None = None

    def at_a_glance(self) -> Self:
        """A copy that reads the plans only once, for several questions that make up one picture."""
        glance = copy.copy(self)
        glance._keeps_plans = True
        return glance

    def _plans(self, there: Project, settings: Settings, ledger: Ledger) -> plans.Plans:
        if not self._keeps_plans or there is not self.project:
            return read_plans(there, settings, ledger)
        if self._kept_plans is None:
            self._kept_plans = read_plans(self.project, settings, ledger)
        return self._kept_plans

    @contextlib.contextmanager
    def _reading(self) -> Iterator[tuple[Settings, Ledger, plans.Plans]]:
        with self._on_branch() as (there, settings, ledger):
            yield settings, ledger, self._plans(there, settings, ledger)

    @contextlib.contextmanager
    def _on_branch(self) -> Iterator[tuple[Project, Settings, Ledger]]:
        with Ledger(self.request.state) as ledger:
            settings = self.request.in_force(self.request.load().settings, ledger)
            with _viewing(self.project, settings, ledger) as there:
                yield there, settings, ledger

    def tasks(self, epic: str | None = None, *, note: Callable[[str], None] | None = None) -> list[TaskEntry]:
        """The runnable units, in run order. `note` is told what is worth knowing of how the plans were read."""
        with self._reading() as (_, ledger, found):
            if note:
                for text in found.notes:
                    note(text)
            return task_list(found, epic, ledger)

    def _activity(self) -> requests.Activity | None:
        # The ledger answers for a supervisor that is too busy to.
        with contextlib.suppress(ForgeError):
            return client.send(self.request.state, requests.Status(), wait=0)
        return None

    def status(self) -> Status:
        """Once a project has run, this answers even while its plan or its settings are broken."""
        activity = self._activity()
        with Ledger(self.request.state) as ledger, contextlib.ExitStack() as stack:
            settings = self.request.in_force(self._settings_or_defaults(ledger), ledger)
            there = stack.enter_context(_viewing(self.project, settings, ledger))
            found, unread = plans.Plans({}), None
            try:
                found = self._plans(there, settings, ledger)
            except PlanError as error:
                if not self.request.state.ledger.exists():
                    raise
                unread = Unread(self._where_plans_should_be(settings, ledger), str(error))
            return status(
                self.project if unread else there,
                ledger,
                found,
                unread,
                activity or {"caps": settings.budgets.caps},
                settings.commit.branch if there.stands_in_for else None,
            )

    def _where_plans_should_be(self, settings: Settings, ledger: Ledger) -> list[Path]:
        try:
            return list(locate_plans(self.project, settings, ledger))
        except PlanError:
            if not self.request.is_about_last_plan(ledger):
                raise
            return last_plans(self.project, ledger)

    def _settings_or_defaults(self, ledger: Ledger) -> Settings:
        try:
            return self.request.load().settings
        except ConfigError:
            if not (ledger.fact("plan") or self.request.named_plans):
                raise
            return Settings(plan=self.request.named_plans, optional=ledger.fact("optional", False))

    def lint(self, epic: str | None = None) -> dict[str, Any]:
        """What the next `run` would do, and what it would pass over."""
        loaded = self.request.load()
        with Ledger(self.request.state) as ledger:
            settings = self.request.for_next_run(loaded.settings, ledger)
            with _viewing(self.project, settings, ledger, whole=True) as there:
                found = read_plans(there, settings, ledger)
                report = self._lint(there, found, task_list(found, epic, ledger), epic, settings)
        return report | {"config_notes": loaded.notes}

    def _lint(
        self,
        there: Project,
        found: plans.Plans,
        listed: list[TaskEntry],
        epic: str | None,
        settings: Settings,
    ) -> dict[str, Any]:
        from forge_supervisor.context.tokens import Counter

        here = refs.checked_out(self.project)
        advice = filter(None, (suggestion(plan, settings, here) for plan in found.by_key.values()))
        findings, count = [], Counter.best(os.environ)
        for plan in found.with_epic(epic).values():
            has_checks = bool(settings.verify or plan.checks)
            for finding in plans.lint(plan, epic, has_project_checks=has_checks, count_tokens=count):
                findings.append(asdict(finding) | {"plan": there.show(file_of(plan, finding.task))})
        ambiguous = [
            f"{found.file(key)}: {plan.ambiguity}" for key, plan in found.by_key.items() if plan.ambiguity
        ]
        return {
            "plan": found.title,
            "will_run": [task for task in listed if task["state"] == "open"],
            "for_person": [task for task in listed if task.get("reason") == FOR_A_PERSON],
            "findings": findings,
            "notes": [*found.passed_over, *ambiguous, *advice],
        }

    @contextlib.contextmanager
    def _reviewing(self) -> Iterator["Review"]:
        from forge_supervisor.api.review import Review

        with self._on_branch() as (there, settings, ledger):
            yield Review(there, settings, ledger, self._plans(there, settings, ledger))

    def show(self, name: str, *, diff: bool = False, transcript: bool = False) -> Shown:
        """All that is known of one task, whatever its state."""
        with self._reviewing() as review:
            shown = review.show(name, diff=diff, transcript=transcript)
        for session in shown["sessions"]:
            if not (session["outcome"] or session["calls"]):
                session["queued"] = is_queued(session["id"], session["worker"], self._activity() or {})
        return _scrubbed(shown)

    def review(self) -> list[Finished]:
        """The tasks that agents have finished: those not yet accepted first, and the riskiest first."""
        with self._reviewing() as review:
            return _scrubbed(review.finished())

    def needs_you(self) -> list[Need]:
        """Questions, other blocked tasks, steps for a person, then flags."""
        with self._reading() as (_, ledger, found):
            return _scrubbed(needs(task_list(found, None, ledger), flagged(ledger, found, found.by_key)))

    def accept(self, name: str) -> str:
        """Mark a finished task as seen, and clear its flags. Both are only in the ledger, so no supervisor is told."""
        with self._reviewing() as review:
            return review.accept(name)

    def report(self, html: str | os.PathLike[str] | None = None) -> dict[str, Any]:
        """What got done, what needs a person, and what it cost. `html` is a file to write it to as well."""
        from forge_supervisor.views.report import report
        from forge_supervisor.views.report_html import page

        with self._reviewing() as review:
            settings, ledger, found = review.settings, review.ledger, review.plans
            budgets = {plans.normalise_epic(name): tokens for name, tokens in settings.budgets.epics.items()}
            made = report(found, ledger, budgets, bookkeeping=settings.bookkeeping)
            made |= _scrubbed({"needs_you": made["needs_you"], "review": review.finished()})
            if html is None:
                return made
            target, taken = Path(html), [self.project.plan_path(key).resolve() for key in found.by_key]
            if not target.parent.is_dir() or target.resolve() in taken:
                fix = "Name a file of its own, in a folder that exists."
                raise ForgeError(f"The report cannot go to {html}.", fix)
            write_atomic(
                target, page(Redactor(os.environ).scrub(made), ledger, found).encode(), new_mode=0o644
            )
        return made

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
