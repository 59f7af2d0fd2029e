"""Reading a markdown plan: joins the units to their fields, parents, epics and TASKS.md sections."""

import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from types import MappingProxyType
from typing import TypeVar

from forge_supervisor.errors import NoTasksError, PlanError
from forge_supervisor.plan import identity, ids, red_steps
from forge_supervisor.plan.choices import Choices
from forge_supervisor.plan.markdown import folders, progress
from forge_supervisor.plan.markdown.epics import EpicIndex
from forge_supervisor.plan.markdown.marks import bold_lines
from forge_supervisor.plan.markdown.marks.trackers import titles_disagree
from forge_supervisor.plan.markdown.selection import forms, units, wholes
from forge_supervisor.plan.model import Plan
from forge_supervisor.plan.nodes import Layout, Node
from forge_supervisor.plan.source import Source
from forge_supervisor.plan.syntax import fields, quotes, sections
from forge_supervisor.plan.syntax.fields import Fields
from forge_supervisor.plan.syntax.outline import ITEM, Outline, refuse_conflicts, scan
from forge_supervisor.plan.task import Task

T = TypeVar("T")

_PARALLEL = re.compile(r"((?:\[[^\]]{1,20}\] *+){0,5}?)\[P\](?!\() *+")
_ANY_MARK = re.compile(r" ?\[[ xX~-]\]")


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


def _amount(node: Node, stated: list[int | None]) -> int | None:
    """A parent that is taken whole and states none has the sum of its parts'."""
    if node.parts and stated[0] is None:
        return sum(filter(None, stated)) or None
    return _first(stated)


def _issues(said: list[Fields]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(number for each in said for number in each.issues))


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
        lines = {row: self.lines[row] for row in rows}
        marks = [mark for each in (node, *node.steps, *node.ancestors()) for mark in each.marks if mark.text]
        for mark in sorted(marks, key=lambda mark: -mark.start):
            if line := lines.get(mark.row):
                lines[mark.row] = line[: mark.start] + line[mark.end :]
        return " ".join(" ".join(lines.values()).split())

    def _block(self, node: Node) -> str:
        """A row is shown under its table's header, and a parent that is taken whole above its parts."""
        shown = [each for part in (node, *node.parts) for each in (part, part.detail) if each]
        rows = dict.fromkeys(row for each in shown for row in each.rows)
        return self.outline.source.text([*node.header, *rows])

    def _part(self, part: Node) -> tuple[Fields, ...]:
        """A check that expects a test to fail cannot hold once the whole is done."""
        said = self.text(part).said
        if red_steps.is_red(part.title):
            return tuple(replace(each, checks=red_steps.lasting(each.checks)) for each in said)
        return said

    def text(self, node: Node) -> _Text:
        if node in self.texts:
            return self.texts[node]
        rows = [row for row in node.rows if row not in node.notes] if node.notes else node.rows
        if len(rows) > 1:
            fields.read(self.outline, rows[1:], node.fields)
        if "Verify:" in node.text:
            node.fields.checks[:0] = fields.checks_in_title(node.text)
        section, said = "", [node.fields]
        if node.detail is not None:
            said += self.text(node.detail).said
        if node.kind != "section" and (joined := self.index.section(node)):
            file, other = joined
            section = file.outline.source.text(other.rows)
            # Only the plan itself is watched for an `Issue:` field that an agent adds.
            said.append(replace(other.fields, issues=[]))
            if titles_disagree(node.title, other.title):
                node.disagreement = (
                    f'title of task {node.id} is "{node.title}" here '
                    f'but "{other.title}" in {file.path}, line {other.row + 1}'
                )
                self.warnings.append(f"line {node.row + 1}: the {node.disagreement}")
        said += [each for part in node.parts for each in self._part(part)]
        parts = [self.text(part) for part in node.parts]
        unmarked = " ".join([self._unmarked(node, rows), *(part.unmarked for part in parts)])
        section = "\n\n".join(filter(None, [section, *(part.section for part in parts)]))
        text = _Text(self._block(node), unmarked, section, tuple(said))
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
        return " ".join(parts).strip() or (node.detail and node.detail.title) or node.id or ""

    def _depends(self, node: Node, leading: list[Fields], previous: str) -> tuple[str, ...] | None:
        stated = [f.depends for f in leading if f.depends is not None]
        names = tuple(dict.fromkeys(name for names in stated for name in names))
        if not node.parts:
            return names if stated else None
        inside = {node.id, *node.aliases}
        outside = tuple(name for name in names if name.removeprefix("#") not in inside)
        if any(
            self.text(each).said[0].depends is not None for each in (node, node.parts[0], *node.ancestors())
        ):
            return outside
        # Its first part waits its turn in the file, whatever else the later ones wait for.
        return tuple(dict.fromkeys(filter(None, (previous, *outside)))) if outside else None

    def task(self, node: Node, who: identity.Identity, previous: str) -> Task:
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
        title = self._title(node)
        if tag := _PARALLEL.match(title):
            title = tag[1] + title[tag.end() :]
        own_title = "" if quotes.is_in(own.block) else title
        return Task(
            id=who.id,
            title=title,
            epic=self.index.epic_of(node),
            state=node.state,
            line=node.row + 1,
            block=own.block,
            parents=tuple(filter(None, parents)),
            section=section,
            checks=tuple(dict.fromkeys([check for f in gating for check in f.checks])),
            targets=tuple(dict.fromkeys([path for f in own.said for path in f.targets])),
            mentions=tuple(fields.paths(" ".join([own_title, *(part.title for part in node.parts)]))),
            acceptance=tuple([text for f in gating for text in f.acceptance]),
            depends=self._depends(node, leading, previous),
            parallel=tag is not None or node.text.startswith("[P] "),
            heading_line=node.heading.row + 1 if node.heading else 0,
            budget=_amount(node, [f.budget for f in own.said]),
            estimate=_amount(node, [f.estimate for f in own.said]),
            minutes=_amount(node, [f.minutes for f in own.said]),
            agent=_first([f.agent for f in family]),
            model=_first([f.model for f in family]),
            fingerprint=ids.digest(own.unmarked, " ".join(_ANY_MARK.sub("", section).split())),
            issues=_issues(family),
            closes=_issues(gating),
            key=who.key,
            twins=who.twins,
            landmarks=who.landmarks,
        )


def _no_tasks(source: Source, found: units.Units, read_as: forms.Form | None) -> PlanError:
    if read_as is not None:
        return forms.nothing_there(source.path, read_as)
    hint = "".join(f" Line {each.line} was passed over: {each.reason}." for each in found.passed_over[:1])
    return NoTasksError(
        f"{source.path} holds no task: nothing in it is marked as open or done.{hint}",
        f"Have a plan written from it with `forge-supervisor plan --from {shlex.quote(str(source.path))}`, "
        "or write each task as a line like `- [ ] Add a login page`.",
    )


def read(raw: bytes, source: Source, root: Path, choices: Choices) -> Plan:
    try:
        outline = scan(source)
    except PlanError:
        # A conflict can leave a fence open, and is then the cause to report.
        refuse_conflicts(source, {})
        raise
    refuse_conflicts(source, outline.hidden)
    read_as = forms.named(source.path, choices.read_as)
    found = units.find(outline, read_as, optional=choices.optional)
    if not found.leaves and (promoted := bold_lines.as_headings(outline)):
        outline, found = promoted, units.find(promoted, read_as, optional=choices.optional)
    if not found.leaves:
        raise _no_tasks(source, found, read_as)
    index = EpicIndex(outline, root)
    if index.state is not None:
        for node in {each for leaf in found.leaves for each in (leaf, *leaf.ancestors())}:
            node.notes = progress.find_notes(source.lines, node.rows)
    found.leaves = wholes.gather(found.leaves, choices.unit, source.lines)
    reader = _Reader(outline, index, found)
    identities = identity.assign(found.leaves, found.warnings)
    tasks = tuple(map(reader.task, found.leaves, identities, ["", *(who.id for who in identities)]))
    epics = index.epics(tasks, found.criteria)
    files = [file for file in index.files.values() if file is not None]
    return Plan(
        path=source.path,
        root=root,
        raw=raw,
        tasks=tasks,
        layout=Layout(outline, {t.id: node for t, node in zip(tasks, found.leaves, strict=True)}),
        choices=choices,
        ambiguity=found.ambiguity,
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
