"""Reading a markdown plan: joins the units to their fields, parents, epics and TASKS.md sections."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from types import MappingProxyType
from typing import TypeVar

from forge_supervisor.errors import PlanError
from forge_supervisor.plan import identity, ids
from forge_supervisor.plan.choices import Choices
from forge_supervisor.plan.markdown import folders, units
from forge_supervisor.plan.markdown.epics import EpicIndex
from forge_supervisor.plan.model import Plan
from forge_supervisor.plan.nodes import NOTE_LABELS, Layout, Node
from forge_supervisor.plan.source import Source
from forge_supervisor.plan.syntax import fields, sections
from forge_supervisor.plan.syntax.fields import Fields
from forge_supervisor.plan.syntax.outline import ITEM, Outline, refuse_conflicts, scan
from forge_supervisor.plan.task import Task

T = TypeVar("T")

_PARALLEL = re.compile(r"((?:\[[^\]]{1,20}\] *+){0,5}?)\[P\](?!\() *+")
_ANY_MARK = re.compile(r" ?\[[ xX~-]\]")
_FILLER = frozenset(["a", "an", "the", "and", "for", "to", "of", "in", "with", "add", "create", "implement"])


@dataclass(frozen=True, slots=True)
class _Text:
    """What one node says, in the plan and in its TASKS.md section."""

    block: str
    unmarked: str
    section: str
    said: tuple[Fields, ...]


def _first(values: Iterable[T | None]) -> T | None:
    for value in values:
        if value is not None:
            return value
    return None


def _titles_disagree(ours: str, theirs: str) -> bool:
    """People shorten titles and append remarks, so only titles that share few words disagree."""
    one, other = (
        {word[:5] for word in re.findall(r"\w+", t.lower()) if word not in _FILLER} for t in (ours, theirs)
    )
    return 2 * len(one & other) <= min(len(one), len(other)) > 0


def _find_notes(lines: list[str], rows: list[int]) -> range:
    """Our notes are always all four lines together, which tells them from a task's own `Files:` field."""
    for row in reversed(rows[len(NOTE_LABELS) :]):
        if "- Session: " in lines[row]:
            notes = range(row + 1 - len(NOTE_LABELS), row + 1)
            pairs = zip(notes, NOTE_LABELS, strict=True)
            if all(lines[at].lstrip(" \t>").startswith(f"- {label}: ") for at, label in pairs):
                return notes
    return range(0)


class _Reader:
    def __init__(self, outline: Outline, index: EpicIndex, found: units.Units) -> None:
        self.outline = outline
        self.lines = outline.source.lines
        self.index = index
        self.warnings = found.warnings
        self.texts: dict[Node, _Text] = {}
        # A parent's checks gate whichever of its tasks will finish it; its `Depends:` holds back the first.
        self.first_leaf: dict[Node, Node] = {}
        self.last_leaf: dict[Node, Node] = {}
        for leaf in found.leaves:
            for parent in leaf.ancestors():
                self.first_leaf.setdefault(parent, leaf)
                last = self.last_leaf.get(parent)
                if last is None or leaf.state == "open" or (leaf.state == "done" and last.state != "open"):
                    self.last_leaf[parent] = leaf

    def _unmarked(self, node: Node, rows: list[int]) -> str:
        marks = {each.row: each.mark for each in (node, *node.steps)}
        words: list[str] = []
        for row in rows:
            line, mark = self.lines[row], marks.get(row)
            words += (line[: mark.start] + line[mark.end :] if mark else line).split()
        return " ".join(words)

    def text(self, node: Node) -> _Text:
        if node in self.texts:
            return self.texts[node]
        rows = node.rows
        if self.index.state is not None:
            node.notes = _find_notes(self.lines, rows)
            rows = [row for row in rows if row not in node.notes]
        if len(rows) > 1:
            fields.read(self.outline, rows[1:], node.fields)
        if "Verify:" in node.text:
            node.fields.checks[:0] = fields.checks_in_title(node.text)
        section, said = "", [node.fields]
        if joined := self.index.section(node):
            file, other = joined
            section = file.outline.source.text(other.rows)
            said.append(other.fields)
            if _titles_disagree(node.title, other.title):
                node.disagreement = (
                    f'title of task {node.id} is "{node.title}" here '
                    f'but "{other.title}" in {file.path}, line {other.row + 1}'
                )
                self.warnings.append(f"line {node.row + 1}: the {node.disagreement}")
        text = _Text(self.outline.source.text(node.rows), self._unmarked(node, rows), section, tuple(said))
        self.texts[node] = text
        return text

    def _title(self, node: Node) -> str:
        """With the lines that its sentence wraps onto."""
        parts = [node.title]
        for expected, row in enumerate(node.rows[1:8] if node.kind == "box" else (), node.row + 1):
            line = self.lines[row].strip(" \t>")
            apart = row != expected or row in self.outline.hidden or not line or ITEM.match(line)
            if apart or fields.split_label(line) or parts[-1].endswith((".", ":", "**")):
                break
            parts.append(line)
        return " ".join(parts).strip() or node.id or ""

    def task(self, node: Node, who: identity.Identity) -> Task:
        own = self.text(node)
        gating, leading, family = list(own.said), list(own.said), list(own.said)
        section, parents = own.section, list(node.labels)
        for parent in node.ancestors():
            text = self.text(parent)
            gating += text.said if self.last_leaf[parent] is node else ()
            leading += text.said if self.first_leaf[parent] is node else ()
            family += text.said
            section = section or text.section
            parents[:0] = [*parent.labels, text.block]
        stated = [f.depends for f in leading if f.depends is not None]
        title = self._title(node)
        if tag := _PARALLEL.match(title):
            title = tag[1] + title[tag.end() :]
        return Task(
            id=who.id,
            title=title,
            epic=self.index.epic_of(node),
            state=node.state,
            line=node.row + 1,
            block=own.block,
            parents=tuple(parents),
            section=section,
            checks=tuple(dict.fromkeys([check for f in gating for check in f.checks])),
            targets=tuple(dict.fromkeys([path for f in own.said for path in f.targets])),
            mentions=tuple(fields.paths(title)),
            acceptance=tuple([text for f in gating for text in f.acceptance]),
            depends=tuple(dict.fromkeys(name for names in stated for name in names)) if stated else None,
            parallel=tag is not None or node.text.startswith("[P] "),
            heading_line=node.heading.row + 1 if node.heading else 0,
            budget=_first([f.budget for f in own.said]),
            estimate=_first([f.estimate for f in own.said]),
            minutes=_first([f.minutes for f in own.said]),
            agent=_first([f.agent for f in family]),
            model=_first([f.model for f in family]),
            fingerprint=ids.digest(own.unmarked, " ".join(_ANY_MARK.sub("", section).split())),
            key=who.key,
            twins=who.twins,
            landmarks=who.landmarks,
        )


def read(raw: bytes, source: Source, root: Path, choices: Choices) -> Plan:
    try:
        outline = scan(source)
    except PlanError:
        # A conflict can leave a fence open, and is then the cause to report.
        refuse_conflicts(source, {})
        raise
    refuse_conflicts(source, outline.hidden)
    found = units.find(outline, optional=choices.optional)
    if not found.leaves:
        hint = "".join(f" Line {each.line} was passed over: {each.reason}." for each in found.passed_over[:1])
        raise PlanError(
            f"{source.path} holds no task.{hint}",
            "Write each task as a line like `- [ ] Add a login page`, or as a `### Task 1: ...` heading.",
        )
    index = EpicIndex(outline, root)
    reader = _Reader(outline, index, found)
    tasks = tuple(map(reader.task, found.leaves, identity.assign(found.leaves, found.warnings)))
    epics = index.epics(tasks, found.criteria)
    files = [file for file in index.files.values() if file is not None]
    return Plan(
        path=source.path,
        root=root,
        raw=raw,
        tasks=tasks,
        layout=Layout(outline, {t.id: node for t, node in zip(tasks, found.leaves, strict=True)}),
        choices=choices,
        epics=MappingProxyType(epics),
        intro=sections.intro(outline),
        patterns=sections.patterns(outline),
        checks=sections.validation_commands(outline),
        spec_files=folders.spec_files(source.path),
        warnings=(*found.warnings, *(warning for file in files for warning in file.warnings)),
        passed_over=tuple(replace(each, epic=index.epic_at(each.line - 1)) for each in found.passed_over),
        tracks_state=index.state is not None,
        sources=tuple(file.path for file in files),
    )
