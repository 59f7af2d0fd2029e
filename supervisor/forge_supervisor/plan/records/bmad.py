"""A line of BMAD's sprint-status.yaml is only a story's name. What is to be built is written elsewhere."""

import os
import re
from dataclasses import replace
from pathlib import Path

from forge_supervisor.plan import ids
from forge_supervisor.plan.markdown.folders import listing
from forge_supervisor.plan.model import Epic, Plan
from forge_supervisor.plan.task import Task

_NUMBERS = re.compile(r"(\d+[a-z]?)[-.](\d+[a-z]?)\b")
_EPICS = ("epics.md", "../epics.md", "../planning-artifacts/epics.md")


def _shown(path: Path, root: Path) -> str:
    return os.path.relpath(path, root)


def with_stories(plan: Plan, location: str) -> Plan:
    """Each task names its story's file, and belongs to the epic that its number gives."""
    beside = plan.path.parent
    location = location.removeprefix("{project-root}/")
    folders = (beside / "stories", beside, beside / location, plan.root / location)
    files = {path.stem: path for folder in folders for path in listing(folder) if path.suffix == ".md"}
    epics = next((_shown(beside / name, plan.root) for name in _EPICS if (beside / name).is_file()), None)

    def told(task: Task) -> Task:
        numbers = _NUMBERS.match(task.key)
        where = "This story has no story file yet."
        if task.key in files:
            where = f"Build the story in {_shown(files[task.key], plan.root)}."
        elif numbers and epics:
            where += f" It is Story {numbers[1]}.{numbers[2]} in {epics}."
        epic = ids.normalise_epic(numbers[1]) if numbers else None
        return replace(task, block=f"{task.block}\n{where}", epic=epic)

    tasks = tuple(map(told, plan.tasks))
    return replace(plan, tasks=tasks, epics={task.epic: Epic(task.epic) for task in tasks if task.epic})
