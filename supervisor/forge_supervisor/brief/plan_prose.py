"""Sorting what a plan says besides its tasks by how much a builder needs it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from forge_supervisor.brief.passages import Passage, passages
from forge_supervisor.plan import Task
from forge_supervisor.plan.markdown.prose import Document

INTRO_CHARS = 1_200
_GUIDANCE = re.compile(
    r"(?i)\b(?:notes?|technical|decisions?|constraints?|conventions?|guidelines?|guardrails?|rules?|standards?"
    r"|principles?|architecture|design|approach|strategy|context|gotchas?|pitfalls?|assumptions?|invariants?|important"
    r"|non-goals|scope|must|testing|acceptance criteria|definition of done|tech stack)\b"
)
_INTRO = re.compile(
    r"(?i)\W*(?:overview|introduction|summary|goals?|(?:user )?story|background|objectives?|purpose)\W*"
)
# Records of past work, and the advice on running a plan that its generator puts in every one.
_NOT_FOR_BUILDERS = re.compile(
    r"(?i)\W*(?:dev agent record|change ?log|qa results|senior developer review|progress tracking|status\W*$"
    r"|token budget|session (?:log|history)|format\W+\[|path conventions|dependencies (?:&|and) execution"
    r"|parallel (?:example|opportunit|execution|team)|mvp first|incremental delivery|post-completion)"
)
_BOILERPLATE = re.compile(
    r"(?i)\W*(?:(?:input|prerequisites|organization|status)\W*:|\[?p\] tasks\b|\[?story\] label"
    r"|tasks marked with|each task references|checkpoints ensure|commit after each|stop at any checkpoint"
    r"|each user story should be|avoid: vague tasks|this implementation plan (?:converts|breaks))"
)
_ONLY_HOLDS_TASKS = re.compile(r"(?i)\W*(?:\w+ )?(?:tasks?|steps|to ?do|progress|plan)(?: / subtasks)?\W*")


@dataclass
class Prose:
    phase: list[Passage] = field(default_factory=list)
    """The text under the headings that the task stands under."""
    guidance: list[Passage] = field(default_factory=list)
    """What holds for every task."""
    intro: list[Passage] = field(default_factory=list)
    other: list[Passage] = field(default_factory=list)
    """Of use only if it matches the task."""


def without_boilerplate(document: Document) -> Document:
    lines = ["" if _BOILERPLATE.match(line) else line for line in document.lines]
    depth = 1 if title(document) else 0
    for section in document.sections:
        if any(map(_NOT_FOR_BUILDERS.match, section.titles[depth:])):
            lines[section.body : section.own_end] = [""] * (section.own_end - section.body)
    return replace(document, lines=lines)


def title(document: Document) -> str:
    """The heading that all of the document stands under, if it has one."""
    first = next((section for section in document.sections if section.titles), None)
    if first and first.end == len(document.lines) and not document.lines[first.row].startswith("##"):
        return first.titles[0]
    return ""


def sort(documents: Sequence[Document], task: Task) -> Prose:
    """The first document is the one that holds the task."""
    prose = Prose()
    for document in documents:
        room = INTRO_CHARS
        # The title is above every passage, so it says nothing about one.
        depth = 1 if title(document) else 0
        for passage in passages(document):
            titles, section = passage.section.titles[depth:], passage.section
            if titles and document is documents[0] and section.row < task.line <= section.end:
                prose.phase.append(passage)
            elif any(map(_GUIDANCE.search, titles)):
                prose.guidance.append(passage)
            elif room > 0 and (not titles or _INTRO.fullmatch(titles[-1])):
                prose.intro.append(passage)
                room -= len(passage.text)
            else:
                prose.other.append(passage)
    prose.phase.sort(key=lambda passage: abs(passage.start - task.line))
    return prose


def phase_title(document: Document, task: Task) -> str:
    """The nearest two headings above the task that say what the work is."""
    above = [each for each in document.sections if each.titles and each.row < task.line <= each.end]
    titles = [each.titles[-1] for each in above if not _ONLY_HOLDS_TASKS.fullmatch(each.titles[-1])]
    return " > ".join(titles[-2:])
