"""From the request to the written epics: outline a part, then write each of its epics, and so on."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeVar

from forge_supervisor.errors import PlanError, UnfinishedError
from forge_supervisor.onboarding.consulting import Consultant
from forge_supervisor.onboarding.planning import answers, document, fitting
from forge_supervisor.onboarding.planning.answers import ProposedEpic, Unusable
from forge_supervisor.onboarding.planning.destination import Addition
from forge_supervisor.onboarding.planning.prompting import Prompter, Retry
from forge_supervisor.plan import Task
from forge_supervisor.text import one_line, some

T = TypeVar("T")

TRIES = 3
SAVE_TRIES = 5
NOTHING = "Nothing to build"
_NOT_AS_MEANT = (
    "It would not read as one open box a task. Keep to the form, with no comment and no open fence."
)


@dataclass(frozen=True)
class WrittenEpic:
    id: str
    title: str
    tasks: list[Task]


@dataclass
class Progress:
    """Told of each thing as it happens, since a later step may fail."""

    on_epic: Callable[[WrittenEpic], None] = lambda _: None
    on_step: Callable[[str], None] = lambda _: None
    epics: list[WrittenEpic] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Fit:
    numbered: fitting.Numbered
    addition: Addition | None
    """None if all of its tasks are written already."""
    review: fitting.Review


class Planner:
    def __init__(self, prompter: Prompter, progress: Progress, save: Callable[[], None]) -> None:
        self._prompter = prompter
        self._consultant: Consultant = prompter.consultant
        self._draft = prompter.draft
        self._destination = prompter.destination
        self._progress = progress
        self._save = save

    @property
    def _part(self) -> document.Part:
        return self._draft.parts[self._draft.at]

    async def find_questions(self) -> None:
        self._progress.on_step("Looking for what only you can decide.")
        prompt = self._prompter.questions()
        reply = await self._consultant.ask("plan", "questions", prompt)
        self._draft.questions = answers.questions(reply.text.replace(prompt, ""))
        self._save()

    async def write_all(self) -> None:
        draft = self._draft
        while not draft.finished:
            if draft.epics is None:
                draft.epics, draft.uncited = await self._outline(), document.uncited([], self._part)
            elif draft.epics:
                draft.epics[0] = await self._with_tasks(draft.epics[0])
                self._save()
                self._write(draft.epics[0])
                del draft.epics[0]
            else:
                if left := [each.link for each in draft.uncited]:
                    self._progress.warnings.append(f"The model tied no task to: {', '.join(left)}.")
                draft.at, draft.epics = draft.at + 1, None
            self._save()

    async def _until_sound(
        self,
        subject: str,
        prompt_for: Callable[[Retry | None], str],
        judge: Callable[[str], tuple[T, list[str]]],
        usable: T | None = None,
        retry: Retry | None = None,
    ) -> T:
        """The first answer with no fault, or else the last that can be used at all."""
        for _ in range(TRIES - bool(retry)):
            prompt = prompt_for(retry)
            # Mending an answer takes no exploring, and the answer takes the room for it.
            reply = await self._consultant.ask("plan", subject, prompt, tools=not (retry and retry.answer))
            text = reply.text.replace(prompt, "")
            try:
                if reply.why_none:
                    raise Unusable(f"There was no answer. {reply.why_none}")
                usable, faults = judge(text)
            except Unusable as error:
                faults = list(error.args)
            if not faults:
                break
            retry = Retry(text, faults)
            self._progress.on_step(f"  {one_line(some(faults, 1), 160)}")
        if usable is None:
            why = " ".join(retry.faults[:5]) if retry else ""
            cause = f"In {TRIES} tries the agent gave no usable answer for {subject.replace('-', ' ')}. {why}"
            raise UnfinishedError(cause, "See `logs`, or try a higher --ceiling or another --model.")
        return usable

    async def _outline(self) -> list[ProposedEpic]:
        at, parts = self._draft.at + 1, len(self._draft.parts)
        self._progress.on_step("Writing the epics" + (f" of part {at} of {parts}." if parts > 1 else "."))
        return await self._until_sound("the-epics", self._prompter.epics, self._judge_outline)

    def _judge_outline(self, answer: str) -> tuple[list[ProposedEpic], list[str]]:
        epics = answers.epics(answer)
        if not epics and len(self._draft.parts) > 1 and NOTHING.lower() in answer.lower():
            return [], []
        if not epics:
            raise Unusable("It has no heading of the form `## Epic 1: Title`.")
        # An answer that cites nothing at all leaves every epic the whole part.
        if not document.cited_in(answer, self._part):
            return epics, []
        missed = document.uncited([answer], self._part)
        return epics, [
            f"{each.link} is neither an epic's source nor listed as not needed." for each in missed
        ]

    async def _with_tasks(self, epic: ProposedEpic) -> ProposedEpic:
        number = self._destination.next_number()
        usable, retry = None, None
        if epic.tasks:
            # It came with the outline, or was saved just before a stop.
            try:
                usable, faults = epic, self._fit(epic).review.faults
            except Unusable as error:
                faults = list(error.args)
            if not faults:
                return epic
            retry = Retry("\n".join(self._numbered(epic).block.lines), faults)
        self._progress.on_step(f"Writing the tasks of epic {number}: {one_line(epic.title, 80)}")

        def judge(answer: str) -> tuple[ProposedEpic, list[str]]:
            chosen = _section_for(epic, number, answers.epics(answer))
            whole = replace(epic, tasks=chosen.tasks, notes=[*epic.notes, *chosen.notes])
            return whole, self._fit(whole).review.faults

        return await self._until_sound(
            f"epic-{number}", lambda again: self._prompter.tasks(epic, again), judge, usable, retry
        )

    def _numbered(self, epic: ProposedEpic) -> fitting.Numbered:
        titled = replace(epic, title=epic.title or one_line(self._prompter.idea, 60) or epic.tasks[0].title)
        return fitting.numbered(titled, self._destination.next_number(), self._draft.names, self._part)

    def _fit(self, epic: ProposedEpic) -> _Fit:
        run, numbered = self._consultant.run, self._numbered(epic)
        if not numbered.block.task_ids:
            return _Fit(numbered, None, fitting.Review([], []))
        addition = self._destination.with_block(numbered.block)
        if addition is None:
            raise Unusable(_NOT_AS_MEANT)
        review = fitting.review(addition, run.host.count, has_project_checks=bool(run.settings.verify))
        return _Fit(numbered, addition, review)

    def _append(self, epic: ProposedEpic) -> _Fit:
        """It is fitted again, since a person may have edited the plan meanwhile."""
        with contextlib.suppress(Unusable):
            for _ in range(SAVE_TRIES):
                fit = self._fit(epic)
                if fit.addition is None or self._destination.write(fit.addition):
                    return fit
        raise PlanError(f"{self._destination.path} changed while an epic was being added to it.")

    def _write(self, epic: ProposedEpic) -> None:
        fit = self._append(epic)
        draft, progress, block = self._draft, self._progress, fit.numbered.block
        draft.names = fit.numbered.names
        draft.uncited = document.uncited(
            ["\n".join([task.title, *task.body]) for task in epic.tasks], draft.uncited
        )
        progress.warnings += [*epic.notes, *fit.review.faults, *fit.review.warnings]
        if fit.addition is None:
            progress.warnings.append(
                f'The epic "{epic.title}" only repeated earlier tasks, and was left out.'
            )
            return
        draft.has_written = True
        progress.epics.append(WrittenEpic(str(block.number), block.title, fit.addition.tasks))
        progress.on_epic(progress.epics[-1])


def _section_for(epic: ProposedEpic, number: int, answered: list[ProposedEpic]) -> ProposedEpic:
    """The answer may be the whole plan again."""
    filled = [each for each in answered if each.tasks]
    by_title = [each for each in filled if each.title.casefold() == epic.title.casefold()]
    by_label = [each for label in (str(number), epic.label) for each in filled if each.label == label]
    if not filled:
        raise Unusable("It has no task of the form `- [ ] Task 1.1: Title`.")
    if chosen := by_title or by_label:
        return chosen[0]
    return replace(filled[0], tasks=[task for each in filled for task in each.tasks])
