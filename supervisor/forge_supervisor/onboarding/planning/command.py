"""`plan` from end to end: what is refused before any session, the questions, and what came of it."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from forge_supervisor import events
from forge_supervisor import plan as plans
from forge_supervisor.agents import ladder
from forge_supervisor.brief.files import Folder
from forge_supervisor.config import Settings
from forge_supervisor.context.tokens import Counter
from forge_supervisor.errors import ConfigError, PlanError
from forge_supervisor.loop.request import Request
from forge_supervisor.onboarding.consulting import consulting
from forge_supervisor.onboarding.planning import document
from forge_supervisor.onboarding.planning import draft as drafts
from forge_supervisor.onboarding.planning.destination import USE_OUT, Destination
from forge_supervisor.onboarding.planning.planner import Planner, Progress
from forge_supervisor.onboarding.planning.prompting import DOCUMENT_SHARE, IDEA_SHARE, Prompter
from forge_supervisor.plan import ids
from forge_supervisor.plan.markdown.plain import plain
from forge_supervisor.plan.matching import is_pattern
from forge_supervisor.project import Project
from forge_supervisor.store import Ledger
from forge_supervisor.text import some

Interview = Callable[[Sequence[str]], list[tuple[str, str]]]
"""Puts questions to the person, and gives those that were answered, each with its answer."""


@dataclass(frozen=True)
class Wish:
    idea: str = ""
    source: Path | None = None
    out: Path | None = None


class Planning:
    """Making one refuses bad input, and changes nothing."""

    def __init__(self, request: Request, wish: Wish, progress: Progress) -> None:
        self.progress = progress
        self.cost = 0.0
        self._request, self._idea = request, wish.idea.strip()
        project, settings = request.project, request.load().settings
        if not self._idea and wish.source is None:
            raise ConfigError("There is nothing to plan.", "Give an idea in quotes, or --from FILE.")
        text = document.read(wish.source) if wish.source else ""
        name = project.show(wish.source) if wish.source else ""
        path = wish.out or _only_plan(project, settings, wish.source)
        if wish.source and path.resolve() == wish.source.resolve():
            raise PlanError(f"{path} is the document to plan from.", USE_OUT)
        opening = ["# Plan", "", plain(self._idea or f"Build what {name} describes.")]
        # Each box must be a task of its own here, so that all of their checks are shown.
        self.destination = Destination(path, project.root, opening, plans.Choices(read_as=settings.read_as))
        self.draft_file = request.state.for_plan(
            project.plan_key(path), f"{ids.digest(self._idea, text)}.draft"
        )
        self._files = Folder.in_git(project.root)
        unfinished = drafts.load(self.draft_file)
        self.resumed = unfinished is not None
        self.draft = unfinished or drafts.Draft(_parts(self._idea, text, name, settings))
        if wish.out and os.path.lexists(path) and not self.draft.has_written:
            fix = "Name a new file, or add to that one with --plan."
            raise PlanError(f"{path} exists, and is never overwritten.", fix)
        self.destination.require_usable()
        if wish.source and not self._files.holds(wish.source):
            progress.warnings.append(
                f"{name} is ignored or outside the project, so briefs cannot quote what the tasks cite."
            )
        self._settings = _with_own_cap(request, settings, path)

    def carry_out(self, interview: Interview | None) -> None:
        draft = self.draft
        if interview and draft.questions is None and draft.epics is None and draft.at == 0:
            asyncio.run(self._find_questions())
        if interview and draft.questions:
            draft.answers, draft.questions = interview(draft.questions), []
            self._save()
        asyncio.run(self._write_all())
        self.draft_file.unlink()

    async def _find_questions(self) -> None:
        async with self._planner() as planner:
            await planner.find_questions()

    async def _write_all(self) -> None:
        async with self._planner() as planner:
            await planner.write_all()

    @contextlib.asynccontextmanager
    async def _planner(self) -> AsyncIterator[Planner]:
        async with consulting(
            self._request, self._settings, [self._hear], self.destination.path
        ) as consultant:
            prompter = Prompter(consultant, self._idea, self.draft, self.destination, self._files.names)
            yield Planner(prompter, self.progress, self._save)

    def _hear(self, event: events.Event) -> None:
        if isinstance(event, events.SessionEnded):
            self.cost += event.cost
        elif isinstance(event, events.Caution):
            self.progress.warnings.append(event.message)

    def _save(self) -> None:
        drafts.save(self.draft, self.draft_file)


def _parts(idea: str, text: str, name: str, settings: Settings) -> list[document.Part]:
    count, room = Counter.best(os.environ), ladder.limits_of(settings, ladder.Choice()).warning
    most = int(room * (IDEA_SHARE if text else IDEA_SHARE + DOCUMENT_SHARE))
    if count.up_to(idea, most) > most:
        cause = f"The idea is over the {most:,} tokens that a session has for it."
        raise ConfigError(cause, "Put it in a file, and give that to --from.")
    return document.parts(text, name, int(room * DOCUMENT_SHARE), count) or [[]]


def _only_plan(project: Project, settings: Settings, source: Path | None) -> Path:
    named = [project.root / Path(name).expanduser() for name in settings.plans]
    if len(named) > 1 or any(map(is_pattern, named)):
        raise PlanError("There are several plans, so there is no one file to add to.", USE_OUT)
    if named:
        return named[0]
    with contextlib.suppress(PlanError):
        return plans.locate(project.root, None)
    # A new progress.md would hide them from `run`.
    if others := [project.show(path) for path in plans.candidates(project.root) if path != source]:
        cause = f"No plan is chosen, and these look like plans: {some(others)}."
        raise PlanError(cause, "Add to one with --plan FILE, or start another with --out FILE.md.")
    return project.root / "progress.md"


def _with_own_cap(request: Request, settings: Settings, plan: Path) -> Settings:
    """The cap counts all that a plan has cost, but here `--max-cost` means what the planning may add."""
    if (allowed := request.flags.get("max_cost")) is None:
        return settings
    with Ledger(request.state) as ledger:
        spent = ledger.plan_spend(request.project.plan_key(plan)).cost
    budgets = settings.budgets.model_copy(update={"max_cost": spent + allowed})
    return settings.model_copy(update={"budgets": budgets})
