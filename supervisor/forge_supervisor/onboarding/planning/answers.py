"""Taking the epics, tasks and questions out of a model's answer, and leaving the rest."""

import re
import textwrap
from dataclasses import dataclass, field
from pathlib import Path

from forge_supervisor import plan as plans
from forge_supervisor.errors import PlanError
from forge_supervisor.plan import ids
from forge_supervisor.plan.markdown.plain import plain
from forge_supervisor.plan.syntax import fields
from forge_supervisor.plan.syntax.outline import ITEM, RULE, looks_like_task
from forge_supervisor.text import one_line

MOST_QUESTIONS = 5
_NOWHERE = Path("/dev/null")
"""Stands for the answer's folder, so that no file of the project is read as a part of it."""
_FENCE = re.compile(r"(\s*)(`{3,}|~{3,})\s*([^`\s]*)[^`]*$")
_HEADING = re.compile(r" {0,3}#{1,6} +(.*)")
_BOX = re.compile(r"^([ \t]*)(?:[-*+]|\d{1,9}[.)])[ \t]+\[.\](?:\\?\*)?[ \t]+")
_QUESTION = re.compile(r"^[\s*\d.)-]*(?:Question|Q)(?: ?\d+)?\**:\**\s*(\S.*)$", re.MULTILINE)
_LISTED_QUESTION = re.compile(r"^(?:[-*]|\d+[.)]) +(?!\[.\])(\S.*\?.*)$", re.MULTILINE)
_NOT_THE_MODELS_TO_SET = ("agent", "model", "budget")


class Unusable(Exception):
    """The arguments say what is wrong with an answer, in words for the model."""


@dataclass(frozen=True)
class ProposedTask:
    label: str | None
    """The id that the model gave it."""
    title: str
    body: list[str]
    optional: bool = False


@dataclass(frozen=True)
class ProposedEpic:
    label: str | None
    title: str
    intro: list[str] = field(default_factory=list)
    tasks: list[ProposedTask] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What the model wrote and the plan will not hold, for the person."""

    @property
    def text(self) -> str:
        bodies = (line for task in self.tasks for line in (task.title, *task.body))
        return "\n".join([*self.intro, *bodies])


def questions(answer: str) -> list[str]:
    found = _QUESTION.findall(answer) or _LISTED_QUESTION.findall(answer)
    return list(dict.fromkeys(one_line(text, 400) for text in found))[:MOST_QUESTIONS]


def epics(answer: str) -> list[ProposedEpic]:
    """Tasks that stand under no epic's heading make an epic with no label."""
    if "\n[…]\n" in answer:
        raise Unusable("The answer was too long, and was cut. Keep it under 15,000 characters.")
    sections: list[tuple[str | None, str, list[str]]] = [(None, "", [])]
    for line, is_code in _unwrapped(answer.split("\n")):
        heading = None if is_code else _HEADING.match(line)
        if heading and (named := ids.epic_of_heading(heading[1])):
            sections.append((*named, []))
        else:
            sections[-1][2].append(line)
    found = [_epic(*section) for section in sections]
    if len(found) > 1 and not found[0].tasks:
        found[1].notes.extend(found[0].notes)
    return [epic for epic in found if epic.label or epic.tasks]


def _unwrapped(lines: list[str]) -> list[tuple[str, bool]]:
    """Each line, and whether it is code. If fences are put around the plan, only what is inside them."""
    inside: list[tuple[str, bool]] = []
    outside: list[tuple[str, bool]] = []
    wrapped, code = False, ""
    for row, line in enumerate(lines):
        fence, was_code = _FENCE.match(line), bool(code)
        if fence and code:
            code = "" if fence[2].startswith(code) and not fence[3] else code
        elif fence and not fence[1] and wrapped and not fence[3]:
            wrapped = False
            continue
        elif fence and not fence[1] and not wrapped and _holds_plan(fence[3], lines[row + 1 : row + 4]):
            wrapped = True
            continue
        elif fence:
            code = fence[2]
        (inside if wrapped else outside).append((line, was_code or bool(code)))
    has_tasks = [any(looks_like_task(line) for line, _ in each) for each in (inside, outside)]
    return outside if not inside or has_tasks == [False, True] else inside


def _holds_plan(language: str, following: list[str]) -> bool:
    first = next(filter(str.strip, following), "")
    looks_so = _HEADING.match(first) or looks_like_task(first)
    return language.lower() in ("markdown", "md") or (language in ("", "text") and bool(looks_so))


def _epic(label: str | None, title: str, lines: list[str]) -> ProposedEpic:
    lines = _without_inner_boxes(lines)
    notes = []
    if any("validation command" in line.lower() for line in lines if _HEADING.match(line)):
        notes.append("The model's Validation Commands were left out. Checks for every task go in `verify`.")
    found: tuple[plans.Task, ...] = ()
    if any(map(looks_like_task, lines)):
        # Its own heading is left off, since a title such as "Password requirements" would hide its tasks.
        text = "\n".join(["## Epic 1", *lines])
        try:
            found = plans.parse(text.encode(errors="replace"), _NOWHERE / "answer.md", _NOWHERE).tasks
        except PlanError as error:
            raise Unusable(str(error).replace(f"{_NOWHERE}/answer.md", f"Epic {label or 1}")) from None
    rows = sorted((task.line - 2, task.state) for task in found)
    ends = [row for row, _ in rows[1:]] + [len(lines)]
    tasks = [_task(lines[row:end], state) for (row, state), end in zip(rows, ends, strict=False)]
    if any(state == "done" for _, state in rows):
        notes.append("The model ticked some tasks. They were written open, since a tick must be earned.")
    return ProposedEpic(label, title, _intro(lines) if label else [], tasks, notes)


def _without_inner_boxes(lines: list[str]) -> list[str]:
    """A box under a task is one of its steps, and not a session of its own."""
    outermost = min((len(box[1]) for line in lines if (box := _BOX.match(line))), default=0)
    return [
        _BOX.sub(r"\1- ", line) if (box := _BOX.match(line)) and len(box[1]) > outermost + 1 else line
        for line in lines
    ]


def _intro(lines: list[str]) -> list[str]:
    """The first paragraph, then only lists and sources: other text may be the model's farewell."""
    kept: list[str] = []
    first_paragraph = True
    for line in lines:
        if looks_like_task(line) or _HEADING.match(line) or _FENCE.match(line) or RULE.match(line):
            break
        item = ITEM.match(line)
        text = line[item.end() :].strip() if item else line.strip()
        if not text:
            first_paragraph = not kept
        elif (first_paragraph or item or "](" in text) and not fields.is_field(text):
            # `plain` cuts a long line, and a list of sources may be one.
            pieces = re.split(r"(?<=[.,;]) ", text)
            kept.append(("- " if item else "") + " ".join(map(plain, pieces)).replace(" \\[", " ["))
    return kept


def _task(lines: list[str], state: str) -> ProposedTask:
    heading = _HEADING.match(lines[0])
    if heading:
        label, title = ids.split_heading(heading[1]) or (None, heading[1])
        title = re.sub(r"\s*(\[.\]|✅)", "", title)
    else:
        label, title = ids.split_box(_BOX.sub("", lines[0]))
    body = _body(lines[1:], takes_prose=heading is not None)
    return ProposedTask(label, title, textwrap.dedent("\n".join(body)).splitlines(), state == "skipped")


def _body(lines: list[str], *, takes_prose: bool) -> list[str]:
    kept: list[str] = []
    in_code = False
    for line in lines:
        in_code ^= bool(_FENCE.match(line))
        if in_code or _FENCE.match(line):
            kept.append(line)
            continue
        label = label_of(line)
        is_own = line[:1] in ("", " ", "\t") or label or ITEM.match(line) or takes_prose
        if _HEADING.match(line) or RULE.match(line) or not is_own:
            break
        if line.strip() and label not in _NOT_THE_MODELS_TO_SET:
            kept.append(_BOX.sub(r"\1- ", line))
    return kept


def label_of(line: str) -> str | None:
    """The kind of field that a line is, if it is one."""
    item = ITEM.match(line)
    found = fields.split_label(line[item.end() :].strip() if item else line.strip())
    return found[0] if found else None
