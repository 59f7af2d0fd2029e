"""The planner's prompts. Each thing that they carry has its share of the room, and the rest is for exploring."""

from collections import Counter as Tally
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from forge_supervisor.context.tokens import Counter
from forge_supervisor.context.trim import fit, newest, opening
from forge_supervisor.onboarding.consulting import Consultant
from forge_supervisor.onboarding.planning.answers import MOST_QUESTIONS, ProposedEpic
from forge_supervisor.onboarding.planning.destination import Destination
from forge_supervisor.onboarding.planning.draft import Draft
from forge_supervisor.plan import Task
from forge_supervisor.plan.linting.review import MAX_FILES, MAX_MINUTES
from forge_supervisor.text import one_line

# Of the warning line.
DOCUMENT_SHARE = 0.25
IDEA_SHARE = 0.1
TASKS_SHARE = 0.07
FILES_SHARE = 0.05
CONTENTS_SHARE = 0.03
LAST_ANSWER_SHARE = 0.2


@dataclass(frozen=True)
class Retry:
    answer: str
    faults: Sequence[str]


@dataclass(frozen=True)
class Prompter:
    consultant: Consultant
    idea: str
    draft: Draft
    destination: Destination
    files: Collection[str]

    def _room(self, share: float) -> int:
        return int(self.consultant.limits.warning * share)

    @property
    def _count(self) -> Counter:
        return self.consultant.run.host.count

    def questions(self) -> str:
        return self._render("plan_questions", None, most=MOST_QUESTIONS)

    def epics(self, retry: Retry | None) -> str:
        return self._render("plan_epics", retry)

    def tasks(self, epic: ProposedEpic, retry: Retry | None) -> str:
        later = [each.title for each in (self.draft.epics or [])[1:]]
        return self._render("plan_tasks", retry, epic=epic, later=later)

    def _render(self, name: str, retry: Retry | None, **values: Any) -> str:
        run, draft, count = self.consultant.run, self.draft, self._count
        plan = self.destination.read()
        listed = [_task_line(task) for task in plan.tasks[-500:]] if plan else []
        titles = dict.fromkeys(each.title for part in draft.parts[draft.at + 1 :] for each in part)
        setting = run.prompts.render(
            "plan_setting",
            idea=self.idea,
            excerpts=draft.parts[draft.at],
            part=draft.at + 1,
            parts=len(draft.parts),
            later_sections=opening("; ".join(filter(None, titles)), self._room(CONTENTS_SHARE), count),
            answers=draft.answers,
            files=_listing(self.files, self._room(FILES_SHARE), count),
            tasks=newest(listed, self._room(TASKS_SHARE), count),
            checks=[*run.settings.verify, *(check.command for check in (plan.checks if plan else ()))],
            constraints=[constraint.rule for constraint in run.settings.constraints],
        )
        prompt = run.prompts.render(
            name,
            setting=setting,
            number=self.destination.next_number(),
            has_document=bool(draft.parts[draft.at]),
            in_parts=len(draft.parts) > 1,
            target=f"{self.consultant.limits.target:,}",
            most_files=MAX_FILES,
            most_minutes=MAX_MINUTES,
            **values,
        )
        if retry is None:
            return prompt
        answer = fit(retry.answer, self._room(LAST_ANSWER_SHARE), count)
        faults = [one_line(fault, 400) for fault in retry.faults[:15]]
        return run.prompts.render("plan_again", question=prompt, answer=answer, faults=faults)


def _task_line(task: Task) -> str:
    files = f" ({', '.join(task.targets[:2])})" if task.targets else ""
    return f"{task.id}, {task.state}: {one_line(task.title, 100)}{files}"


def _listing(names: Collection[str], budget: int, count: Counter) -> str:
    """Every file, or else the deepest folders that fit, each with its number of files."""
    for depth in (99, 3, 2, 1):
        groups = Tally("/".join(name.split("/")[:depth]) for name in sorted(names))
        text = ", ".join(name if name in names else f"{name}/ ({size})" for name, size in groups.items())
        if count.up_to(text, budget) <= budget:
            break
    return opening(text, budget, count)
