"""Numbering a proposed epic for its place in the plan, and finding what is wrong with it there."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from forge_supervisor import plan as plans
from forge_supervisor.context.tokens import Counter
from forge_supervisor.onboarding.planning import document
from forge_supervisor.onboarding.planning.answers import ProposedEpic, ProposedTask, Unusable, label_of
from forge_supervisor.onboarding.planning.destination import Addition, Block
from forge_supervisor.plan import ids
from forge_supervisor.plan.markdown.plain import plain
from forge_supervisor.text import some

_NAME = re.compile(r"(?i)\bepics?[ -](?P<epic>\w+)|\w(?:[\w.-]*\w)?")


@dataclass(frozen=True)
class Numbered:
    block: Block
    names: dict[str, str]
    """The id that each of the model's labels, and each task's `likeness`, now stands for."""


@dataclass(frozen=True)
class Review:
    faults: list[str]
    """These go back to the model. If it cannot mend them, they become warnings."""
    warnings: list[str]


def likeness(task: ProposedTask) -> str:
    """Alike for a task that is proposed twice."""
    targets = [line.strip() for line in task.body if label_of(line) == "targets"]
    return ids.digest(task.title.casefold(), *targets)


def numbered(epic: ProposedEpic, number: int, earlier: Mapping[str, str], part: document.Part) -> Numbered:
    """`earlier` holds the `names` of the epics that are written. Their tasks are not written again."""
    names = dict(earlier)
    fresh: dict[str, ProposedTask] = {}
    for task in epic.tasks:
        if likeness(task) not in names:
            names[likeness(task)] = f"{number}.{len(fresh) + 1}"
            fresh[names[likeness(task)]] = task
        if task.label:
            names[task.label] = names[likeness(task)]
    lines = [*epic.intro, ""] if epic.intro else []
    for task_id, task in fresh.items():
        lines.append(f"- [ ]{'*' if task.optional else ''} Task {task_id}: {task.title}")
        lines += [f"  {line}".rstrip() for line in (*_renamed(task.body, names), *_source(task, epic, part))]
    if epic.label and fresh:
        names[f"epic-{epic.label}"] = f"Epic {number}"
    return Numbered(Block(number, plain(epic.title), lines, list(fresh)), names)


def _renamed(body: list[str], names: Mapping[str, str]) -> list[str]:
    """With the plan's ids in place of the model's, on a `Depends:` line and in the list under it."""

    def rename(found: re.Match[str]) -> str:
        name = f"epic-{ids.normalise_epic(found['epic'])}" if found["epic"] else found[0]
        return names.get(name, found[0])

    lines, depends_at = [], None
    for line in body:
        indent = len(line) - len(line.lstrip())
        if label_of(line) == "depends":
            depends_at = indent
        elif depends_at is not None and (indent <= depends_at or label_of(line)):
            depends_at = None
        lines.append(line if depends_at is None else _NAME.sub(rename, line))
    return lines


def _source(task: ProposedTask, epic: ProposedEpic, part: document.Part) -> list[str]:
    """For a task that cites nothing: what its epic cites, or else all that its writer was shown."""
    if not part or document.cited_in("\n".join([task.title, *task.body]), part):
        return []
    cited = document.cited_in("\n".join(epic.intro), part) or [document.whole(part)]
    return [f"- Source: {', '.join(excerpt.link for excerpt in cited)}"]


def review(addition: Addition, count: Counter, *, has_project_checks: bool) -> Review:
    """Raises Unusable for what a run would refuse or get wrong."""
    new = {task.id: task for task in addition.tasks}
    findings = plans.lint(addition.plan, None, has_project_checks=has_project_checks, count_tokens=count)
    errors, faults, cannot_run = [], [], []
    for finding in findings:
        task = new.get(finding.task or "")
        if task is None or finding.severity == "note":
            continue
        if finding.severity == "error":
            errors.append(f"Task {task.id}: {finding.message}")
        elif finding.kind == "cannot_run":
            # No fault of the model's: an earlier task may well provide the program.
            cannot_run.append(task.id)
        elif not task.for_person:
            faults.append(f"Task {task.id}: {finding.message}")
    for task in addition.tasks:
        if task.agent or task.model or task.budget:
            errors.append(f"Task {task.id}: Take out its `Agent`, `Model` and `Budget`.")
        wanted = {"Target": task.targets, "Acceptance": task.acceptance}
        if not task.for_person:
            faults += [f"Task {task.id}: It has no `{name}:` line." for name in wanted if not wanted[name]]
    if errors:
        raise Unusable(*errors, *faults)
    warning = f"The checks of {some(cannot_run)} need a program that is not there yet. `lint` names it."
    return Review(faults, [warning] if cannot_run else [])
