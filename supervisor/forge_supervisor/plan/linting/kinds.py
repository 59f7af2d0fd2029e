"""What kind of work a task is, as far as its text tells."""

import re
from typing import Literal

from forge_supervisor.plan.task import Task

TaskKind = Literal["simple", "complex", "research"]
_RESEARCH = re.compile(
    r"\W*(\[\w+\]\s*)*(research|investigate|explore|survey|audit|evaluate|analy[sz]e|compare|study)\b", re.I
)
_LEAD = r"\W*(?:\[\w+\]\s*)*(?:step \w+\W+)?(?:(?:final|full|last) )?(?:checkpoint\W+)?"
_CHECKS = r"(?:tests?|suite|checks?|lint\w*|type ?check\w*|build|ci|coverage)"
_ASKS_FOR_CHECK = re.compile(
    rf"{_LEAD}(?:(?:(?:re-?)?run|execute|verify|confirm|validate|double-check|check|lint|type-?check)\b(?! in\b)"
    rf"|(?:verification|validation|checkpoint)\W*$|(?:ensure|make sure)\b.*\b{_CHECKS}\b"
    rf"|(?:all |the )?(?:\w+ )?{_CHECKS} (?:must |should |still )?(?:pass|succeed|is green|are green))",
    re.I,
)
_ASKS_FOR_MORE = re.compile(
    r"(?:[,;]|\band|\bthen) (?:add|create|implement|write|update|remove|replace)\b", re.I
)


def only_asks_for_a_check(task: Task) -> bool:
    """Such a task can be done with no change to any file."""
    title = task.title[:500]
    return bool(_ASKS_FOR_CHECK.match(title)) and not _ASKS_FOR_MORE.search(title) and not task.joined


def kind_of(task: Task) -> TaskKind:
    if _RESEARCH.match(task.title):
        return "research"
    many_files = len({*task.targets, *task.mentions}) > 2
    big = (task.estimate or 0) > 12_000 or (task.minutes or 0) > 15 or len(task.acceptance) > 5
    return "complex" if many_files or big else "simple"
