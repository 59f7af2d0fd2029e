"""`lint`: what is wrong with a plan, before any tokens are spent on it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from forge_supervisor.plan import order
from forge_supervisor.plan.linting import doubtful_checks, unit_advice
from forge_supervisor.plan.model import Plan
from forge_supervisor.plan.syntax.outline import CODE_SPAN
from forge_supervisor.plan.task import Check, Task

MAX_TOKENS = 12_000
MAX_MINUTES = 15
MAX_FILES = 2

_VERBS = (
    "add|build|configure|create|delete|deploy|design|document|fix|implement|integrate|migrate|refactor|"
    "remove|rename|replace|rewrite|set up|update|wire|write"
)
_FURTHER_CONCERN = re.compile(rf"(?i)(?:[,;+&]| and| then| also| plus) (?:{_VERBS}) (?!(?:it|them)\b)")


@dataclass(frozen=True)
class Finding:
    kind: str
    message: str
    line: int
    task: str | None = None
    severity: Literal["error", "warning", "note"] = "warning"


def _size(task: Task, parts: int, count_tokens: Callable[[str], int]) -> Iterator[tuple[str, str]]:
    text = count_tokens("\n".join([*task.parents, task.block, task.section]))
    if text > MAX_TOKENS:
        yield "too_many_tokens", f"its text alone is {text:,} tokens, over {MAX_TOKENS:,}"
    elif (task.estimate or 0) > MAX_TOKENS:
        yield "too_many_tokens", f"it is estimated at {task.estimate:,} tokens, over {MAX_TOKENS:,}"
    if (task.minutes or 0) > MAX_MINUTES:
        yield "too_long", f"it is estimated at {task.minutes} minutes, over {MAX_MINUTES}"
    if len(files := task.targets or task.mentions) > MAX_FILES * (1 + len(task.joined) + parts):
        yield "too_many_files", f"it names {len(files)} files, over {MAX_FILES}"
    if further := _FURTHER_CONCERN.findall(CODE_SPAN.sub("code", task.title[:2000])):
        yield "several_concerns", f"its title asks for {len(further) + 1} things"


def _verification(plan: Plan, task: Task, *, has_project_checks: bool) -> Iterator[Finding]:
    for text in plan.layout.nodes[task.id].fields.not_commands:
        message = f'"Verify: {text}" reads as prose and will not be run. Put a command in backticks.'
        yield Finding("not_a_command", message, task.line, task.id)
    for text in plan.layout.nodes[task.id].fields.outcomes:
        message = (
            f'"{text}" after its check is not tested: only exit status 0 passes. Make the command test it.'
        )
        yield Finding("trailing_prose", message, task.line, task.id)
    if not (task.checks or task.joined_checks or task.runs_with or plan.checks or has_project_checks):
        message = "There is nothing to verify it by. Add a `Verify:` line, or set `verify` for the project."
        yield Finding("unverifiable", message, task.line, task.id)


def _doubts(plan: Plan, check: Check, task: Task | None) -> Iterator[Finding]:
    line, owner = (task.line, task.id) if task else (1, None)
    if not check.script and (prose := doubtful_checks.trailing_prose(check.command)):
        message = f'"{prose}" would be run as part of `{check.command}`. Put only the command in backticks.'
        yield Finding("trailing_prose", message, line, owner)
    program = doubtful_checks.missing_program(check.command, plan.root)
    if program and not (task and program.removeprefix("./") in (*task.targets, *task.mentions)):
        message = (
            f"The check `{check.command}` cannot run now (exit 126 or 127): {program} is missing or not "
            "executable. Unless a task provides it, install it or mend the check."
        )
        yield Finding("cannot_run", message, line, owner)


def _dependencies(plan: Plan, tasks: tuple[Task, ...]) -> Iterator[Finding]:
    references = order.References(plan)
    waiting = {task.id: task for task in tasks if task.state == "open"}
    for task in waiting.values():
        for name in task.depends or ():
            if references.resolve(name) is None:
                message = f"It depends on {name}, which is not in the plan. Correct the id or remove it."
                yield Finding("unknown_dependency", message, task.line, task.id, "error")
    busy = {task.epic for task in waiting.values()}
    for epic in plan.epics.values():
        for name in epic.depends or () if epic.id in busy else ():
            # Only a warning: finished epics are often dropped from a progress file.
            if name not in plan.epics:
                message = f"Epic {epic.id} depends on epic {name}, which is not in the plan."
                yield Finding("unknown_dependency", message, epic.line)
    is_open = {task.id for task in plan.tasks if task.state == "open"}
    edges = {
        name: names if name in is_open else () for name, names in order.declared_prerequisites(plan).items()
    }
    for cycle in order.cycles(edges):
        if first := next((waiting[name] for name in cycle if name in waiting), None):
            names = ", ".join(cycle[:10]) + (f" and {len(cycle) - 10} more" if len(cycle) > 10 else "")
            message = f"A dependency cycle holds back {names}. Remove one of the dependencies."
            yield Finding("dependency_cycle", message, first.line, first.id, "error")


def _advice(plan: Plan) -> Iterator[Finding]:
    for row in plan.layout.outline.nested_fences:
        message = (
            "This code fence holds another of the same length. It is read as one block, but other tools "
            "end it early. Make the outer fence longer."
        )
        yield Finding("nested_fence", message, row + 1, severity="note")
    if gain := unit_advice.gain_from_auto(plan):
        message = (
            f"Many tasks are small parts of one parent. With `unit: auto` or `--unit auto`, "
            f"the {gain[0]} open tasks would run as {gain[1]}."
        )
        yield Finding("small_tasks", message, 1, severity="note")


def lint(
    plan: Plan, selector: str | None, *, has_project_checks: bool, count_tokens: Callable[[str], int]
) -> list[Finding]:
    """Findings in line order. Sizes and checks are judged for open tasks only."""
    tasks = plan.select(selector)
    findings = [*_dependencies(plan, tasks), *_advice(plan)]
    findings += [finding for check in plan.checks for finding in _doubts(plan, check, None)]
    chosen = None if selector is None else plan.epic_id(selector)
    for entry in plan.passed_over:
        if chosen is None or entry.epic in (chosen, None):
            message = f'Passed over "{entry.text[:80]}": {entry.reason}.'
            findings.append(
                Finding("passed_over", message, entry.line, None, "warning" if entry.odd else "note")
            )
    for task in tasks:
        node = plan.layout.nodes[task.id]
        if node.id is not None and task.id != task.key:
            message = f"The id {task.key} is used more than once, so this task is {task.id}. Renumber it."
            findings.append(Finding("duplicate_id", message, task.line, task.id))
        if node.disagreement:
            findings.append(Finding("title_mismatch", f"The {node.disagreement}.", task.line, task.id))
        if task.runs_with:
            message = (
                f"Task {task.id} leaves a test failing, so it runs with task {task.runs_with}, as one unit."
            )
            findings.append(Finding("joined", message, task.line, task.id, "note"))
        if task.state == "open" and not task.for_person:
            findings += [finding for check in task.checks for finding in _doubts(plan, check, task)]
            for kind, why in _size(task, len(node.parts), count_tokens):
                findings.append(Finding(kind, f"Too big: {why}. Split it.", task.line, task.id))
            findings += _verification(plan, task, has_project_checks=has_project_checks)
    return sorted(findings, key=lambda finding: finding.line)
