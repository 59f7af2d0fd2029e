"""What kind of work a task is, as far as its text tells."""

import re
from typing import Literal

from forge_supervisor.plan.task import Task

TaskKind = Literal["simple", "complex", "research"]
_RESEARCH = re.compile(
    r"\W*(\[\w+\]\s*)*(research|investigate|explore|survey|audit|evaluate|analy[sz]e|compare|study)\b", re.I
)


def kind_of(task: Task) -> TaskKind:
    if _RESEARCH.match(task.title):
        return "research"
    many_files = len({*task.targets, *task.mentions}) > 2
    big = (task.estimate or 0) > 12_000 or (task.minutes or 0) > 15 or len(task.acceptance) > 5
    return "complex" if many_files or big else "simple"
