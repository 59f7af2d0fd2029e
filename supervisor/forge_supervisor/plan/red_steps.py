"""A step that leaves a test failing can never pass the checks, so it runs with the step that follows."""

import re
from collections.abc import Iterable
from dataclasses import replace

from forge_supervisor.plan import ids
from forge_supervisor.plan.model import Plan
from forge_supervisor.plan.nodes import Node
from forge_supervisor.plan.syntax.outline import CODE_SPAN
from forge_supervisor.plan.task import Check, Task

_TEST = r"(?:tests?|specs?|test ?cases?)"
_WRITE = r"(?:write|add|create|commit|draft|start with)"
_CONFIRM = r"(?:verify|confirm|ensure|check|see|watch|observe|make sure|expect|show|prove)"
_THE_TESTS = rf"(?:it|they|them|(?:(?:the|all|these|those|each|new|[\w-]+_\w+) ){{0,3}}(?:\w+ )?{_TEST})"
# "Verify it fails on bad input" describes the code's behaviour, and such a test passes.
_FAIL = r"fail(?:s|ing)?\b(?! (?:on|when|if|gracefully|fast|unless|after|for (?!the \w+ reason))\b)"
_RED = re.compile(
    "|".join(
        [
            rf"\b(?:{_WRITE}|reproduce\b.{{0,80}}? (?:with|in)) (?:(?:an?|the|one|some|new|first|\d+) ){{0,3}}"
            rf"(?:failing|red),? (?:[\w/-]+ ){{0,3}}{_TEST}\b",
            rf"^(?:step \w+ )?(?:an? )?failing (?:[\w-]+ )?{_TEST}(?: (?:for|that|first)\b|:|$)",
            rf"\b{_TEST}\b.*\b{_CONFIRM} (?:that )?{_THE_TESTS} (?:to |still |all )?{_FAIL}",
            rf"^(?:step \w+:? )?(?:run (?:it|them|code),? (?:to |and )?)?"
            rf"{_CONFIRM} (?:that )?{_THE_TESTS} (?:to )?{_FAIL}",
            rf"\b{_WRITE}\b.*\b{_TEST} (?:that|which) (?:currently |initially )?{_FAIL}",
            rf"\b{_TEST}\b.*(?:[(,;:–—-] ?|\b(?:it|they|which|and) |\b{_TEST} )"
            rf"(?:(?:should|must|will|expected to) {_FAIL}|expect(?:ed)?:? fail(?:ures?)?\W*$)",
            r"^(?:step \w+:? |tdd:? )?[\[(]?red(?: phase| step)?(?:[\]):]| [–—-] )",
            r"[\[(](?:tdd:? )?red(?: phase| step)[\])]",
            rf"\b{_TEST}\b.*[\[(](?:tdd:? )?red[\])]",
        ]
    )
)
_ALSO_GREEN = re.compile(
    r"(?:[,;.+>→]|\band|\bthen) (?:then )?(?:implement|fix|make (?:\w+ ){1,3}pass|get (?:\w+ ){1,3}(?:pass|green))"
    r"|\bgreen\b|^(?:fix|implement|repair)\b"
)
_TAGS = re.compile(r"^(?:\[(?!red\])[^\]]{1,20}\] *|[^\w\[(]+)*")
_EXPECTS_FAILURE = re.compile(
    r"(?im)(?:^|[;&(] *|\bif )! |\bgrep\b.*(?:fail|error)|\$\?|&& *(?:exit 1|false)"
)


def is_red(title: str) -> bool:
    text = CODE_SPAN.sub("code", title[:500]).lower().replace("*", "")
    if "fail" not in text and "red" not in text:
        return False
    text = _TAGS.sub("", text)
    return bool(_RED.search(text)) and not _ALSO_GREEN.search(text)


def _leaves_a_test_failing(task: Task, node: Node) -> bool:
    above = [parent for parent in node.ancestors() if parent.kind != "section"]
    return is_red(task.title) or any(is_red(each.title) for each in (*above, *node.parts[-1:]))


def lasting(checks: Iterable[Check]) -> list[Check]:
    """Those of a red step's checks that still hold once its test passes."""
    return [check for check in checks if not _EXPECTS_FAILURE.search(check.command)]


def _all(groups: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each for group in groups for each in group))


def _unit(red: list[Task], last: Task) -> Task:
    steps = [*red, last]
    fingerprint = last.fingerprint
    # An edit of any step is an edit of the unit. But twins are told apart by theirs, which a tick must not change.
    if last.twins[1] == 1:
        fingerprint = ids.digest(*(step.fingerprint for step in steps))
    checks = lasting(check for step in red for check in step.checks)
    return replace(
        last,
        block="\n".join(step.block.rstrip() for step in steps),
        section="\n\n".join(_all((step.section,) for step in steps if step.section)),
        parents=_all(step.parents for step in steps),
        targets=_all(step.targets for step in steps),
        mentions=_all(step.mentions for step in steps),
        acceptance=_all(step.acceptance for step in steps),
        fingerprint=fingerprint,
        joined=tuple(step.id for step in red),
        joined_checks=tuple(checks),
    )


def done_together(plan: Plan, task: Task) -> list[Task]:
    """The unit that a task which is done would have run in: the red steps, then the step that they led to."""
    unit: list[Task] = []
    for other in plan.tasks:
        fits = other.state == "done" and not other.for_person and other.epic == task.epic
        unit = [*unit, other] if fits else []
        if fits and not _leaves_a_test_failing(other, plan.layout.nodes[other.id]):
            if task in unit:
                return unit
            unit = []
    return [task]


def join(plan: Plan) -> Plan:
    """Only open steps are joined, so what is ticked reads as it always has. Each step stays in `tasks`."""
    changed: dict[str, Task] = {}
    red: list[Task] = []
    for task in plan.tasks:
        if task.state == "done" or task.for_person or (red and red[0].epic != task.epic):
            red = []
        if task.state != "open" or task.for_person:
            continue
        if _leaves_a_test_failing(task, plan.layout.nodes[task.id]):
            red.append(task)
        elif red:
            changed |= {step.id: replace(step, runs_with=task.id) for step in red}
            changed[task.id] = _unit(red, task)
            red = []
    if not changed:
        return plan
    return replace(plan, tasks=tuple(changed.get(task.id, task) for task in plan.tasks))
