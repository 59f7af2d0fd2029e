"""Files as prose to quote from: a spec, or what a plan says besides its tasks."""

import bisect
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from forge_supervisor.errors import PlanError
from forge_supervisor.plan import ids
from forge_supervisor.plan.markdown import folders
from forge_supervisor.plan.model import Plan
from forge_supervisor.plan.nodes import Node
from forge_supervisor.plan.source import Source
from forge_supervisor.plan.syntax import sections
from forge_supervisor.plan.syntax.outline import Heading, Outline
from forge_supervisor.plan.task import Task

MARKDOWN = (".md", ".markdown", ".mdx", ".mdc")


@dataclass(frozen=True)
class Section:
    """Rows count from 0, and an end is the row after the last."""

    titles: tuple[str, ...]
    """Its heading, after those that it stands under. Text before any heading has none."""
    row: int
    body: int
    own_end: int
    end: int
    """With its subsections."""


@dataclass(frozen=True, eq=False)
class Document:
    path: Path
    lines: list[str]
    """Blank where there is nothing to quote, so that the others keep their numbers."""
    code: frozenset[int]
    sections: tuple[Section, ...]


def _titles(heading: Heading | None) -> tuple[str, ...]:
    return (*_titles(heading.parent), heading.text) if heading else ()


def _document(outline: Outline, left_out: Iterable[int] = ()) -> Document:
    lines = list(outline.source.lines)
    code = frozenset(row for row, reason in outline.hidden.items() if reason == "code")
    blank = {*left_out, *(outline.hidden.keys() - code)}
    for row in blank:
        lines[row] = ""
    top = next(iter(outline.headings), len(lines))
    found = [Section((), 0, 0, top, top)]
    for heading in outline.headings.values():
        if heading.row not in blank:
            found.append(Section(_titles(heading), heading.row, heading.body, heading.own_end, heading.end))
    return Document(outline.source.path, lines, code, tuple(found))


def read_document(text: str, path: Path) -> Document:
    """A file that is not markdown, or is too broken to read as such, is one section."""
    source = Source(text.encode(errors="replace"), path)
    if path.suffix.lower() not in MARKDOWN:
        return _document(Outline(source))
    try:
        return _document(folders.scan_past_stray_fences(source)[0])
    except PlanError:
        return _document(Outline(source))


def _other_work(outline: Outline, task_rows: list[int], task: Task) -> Iterable[int]:
    """The rows of the phases and epics that the task is not in."""
    for heading in outline.headings.values():
        if heading.row < task.line <= heading.end:
            continue
        holds_tasks = bisect.bisect_left(task_rows, heading.row) < bisect.bisect_left(task_rows, heading.end)
        epic = ids.epic_of_heading(heading.text)
        if holds_tasks or (epic and epic[0] != task.epic):
            yield from range(heading.row, heading.end)


def _bookkeeping(outline: Outline) -> Iterable[int]:
    """The rows that reach a session in another form, or are of no use to it."""
    headings = [*sections.named(outline, sections.PATTERNS), *sections.named(outline, sections.VALIDATION)]
    for heading in filter(None, [*headings, sections.state_heading(outline)]):
        yield from range(heading.body, heading.own_end)


def _with_kin(leaf: Node) -> list[Node]:
    return [each for node in (leaf, *leaf.parts, *leaf.ancestors()) for each in (node, node.detail) if each]


def around(plan: Plan, task: Task) -> list[Document]:
    """The plan, then the task file of the task's epic, without any task's text. A JSON plan has no prose."""
    nodes = plan.layout.nodes.values()
    if any(node.kind == "record" for node in nodes):
        return []
    outline = plan.layout.outline
    task_rows = sorted({row for leaf in nodes for node in _with_kin(leaf) for row in node.rows})
    own = _document(outline, [*task_rows, *_other_work(outline, task_rows, task), *_bookkeeping(outline)])
    documents = [own]
    epic = plan.epics.get(task.epic or "")
    if epic and epic.folder and (file := folders.task_file(epic.folder, plan.path)):
        documents.append(_document(file.outline, [row for node in file.tasks.values() for row in node.rows]))
    return documents
