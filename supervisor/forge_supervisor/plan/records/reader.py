"""Reading a list of records as a plan."""

import math
from pathlib import Path

from forge_supervisor.errors import NoTasksError
from forge_supervisor.plan import identity, ids
from forge_supervisor.plan.choices import Choices
from forge_supervisor.plan.markdown import folders
from forge_supervisor.plan.model import Plan
from forge_supervisor.plan.nodes import Layout
from forge_supervisor.plan.records import bmad, dialects, lists, marks, sequence, units, wording
from forge_supervisor.plan.records import vocabulary as words
from forge_supervisor.plan.records.document import Document, Entry
from forge_supervisor.plan.records.json_text import JsonDocument
from forge_supervisor.plan.records.tree import Record, Tree, first_text
from forge_supervisor.plan.source import Source
from forge_supervisor.plan.syntax import commands, fields
from forge_supervisor.plan.syntax.outline import Outline, refuse_conflicts
from forge_supervisor.plan.task import Task


def _document(source: Source) -> Document:
    refuse_conflicts(source, {})
    if source.path.suffix.lower() not in (".yaml", ".yml"):
        return JsonDocument(source)
    from forge_supervisor.plan.records.yaml_text import YamlDocument

    return YamlDocument(source)


def _issues(records: list[Record]) -> tuple[int, ...]:
    said = (
        text for each in records for text in wording.listed(each.entry, words.keys(each.entry, words.ISSUE))
    )
    return tuple(dict.fromkeys(number for text in said for number in fields.issue_numbers(text)))


class _Reader:
    def __init__(self, tree: Tree, dialect: dialects.Dialect, choices: Choices) -> None:
        self.dialect = dialect
        self.is_ralph = dialect is dialects.RALPH
        self.units = units.find(tree.records, choices)
        self.needs = sequence.needs(self.units)
        sequence.hold_back(self.units, self.needs)
        ranked = sequence.by_priority(self.units, dialect)
        self.order = sequence.running_order(ranked, self.units, self.needs)
        self.passed_over = sorted([*tree.strays, *self.units.passed_over], key=lambda each: each.line)
        self.warnings = [
            f"line {each.line}: not run, because {each.reason}" for each in self.passed_over if each.odd
        ]
        self.warnings += units.disagreements(self.units)
        self.warnings += [
            f"line {record.node.row + 1}: the priority of this task is not a number, so it runs last"
            for record in ranked
            if "priority" in record.entry and sequence.priority(record, dialect) == math.inf
        ]
        self.warnings += [
            f"line {record.node.row + 1}: it depends on {need[:80]}, which is no id in this plan"
            for record in filter(self.units.runs, ranked)
            for need in self.needs[record] or ()
            if isinstance(need, str) and need[0].isdigit()
        ]
        # Twins are numbered in an order that no tick changes.
        numbered = ranked if self.is_ralph else self.units.records
        identities = identity.assign([record.node for record in numbered], self.warnings)
        self.identities = dict(zip(numbered, identities, strict=True))
        # A parent's checks gate whichever of its tasks will finish it.
        running = filter(self.units.runs, self.order)
        self.last_task = {parent: record for record in running for parent in record.lineage()}
        self.parent_texts = {each: wording.own_text(each) for each in tree.records if each.children}
        self.taken = {who.id for who in identities}
        self.first_lines: dict[str, int] = {}

    def _said(self, records: list[Record], keys: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(
            text
            for each in records
            for text in wording.listed(each.entry, self.dialect.keys(each.entry, keys))
        )

    def _name(self, need: Record | str) -> str:
        """What a dependency is called, so that `order.References` finds it."""
        if isinstance(need, str):
            return need
        if need in self.identities:
            return self.identities[need].id
        name = need.node.id or need.node.title
        # Phases and their tasks are often both numbered from 1.
        need.node.aliases = (f"group-{name}" if name in self.taken else name,)
        return need.node.aliases[0]

    def task(self, record: Record) -> Task:
        node, who, needs = record.node, self.identities[record], self.needs[record]
        parents, whole = record.lineage()[:0:-1], list(record.walk())
        gating = [*whole, *(parent for parent in parents if self.last_task.get(parent) is record)]
        if self.is_ralph:
            block, fingerprint = wording.story_text(record.entry), wording.story_fingerprint(record.entry)
        else:
            block, fingerprint = wording.whole_text(record), ids.digest(*map(wording.lasting_text, whole))
        # Neighbours in one of ralphy's groups may run side by side. Group 0 is its word for none.
        group = "".join(self._said([record], words.PARALLEL)).removeprefix("0")
        return Task(
            id=who.id,
            title=node.title,
            state="skipped" if record in self.units.held else node.state,
            line=node.row + 1,
            block=block,
            parents=tuple(self.parent_texts[parent] for parent in parents),
            checks=tuple(
                check for text in self._said(gating, words.CHECKS) for check in commands.from_line(text)
            ),
            targets=self._said(whole, words.FILES),
            mentions=tuple(fields.paths(node.title)),
            acceptance=self._said(whole, words.ACCEPTANCE),
            depends=None if needs is None else tuple(map(self._name, needs)),
            parallel=bool(group),
            heading_line=self.first_lines.setdefault(group, node.row + 1) if group else 0,
            fingerprint=fingerprint,
            issues=_issues([*whole, *parents]) if self.dialect.names_issues else (),
            closes=_issues(gating) if self.dialect.names_issues else (),
            key=who.key,
            twins=who.twins,
            landmarks=who.landmarks,
        )


def read(raw: bytes, source: Source, root: Path, choices: Choices) -> Plan:
    document = _document(source)
    chosen, ambiguity = lists.choose(document, root, choices.read_as)
    dialect = dialects.of(document, chosen)
    tree = Tree(document, dialect, chosen)
    if not tree.records:
        raise NoTasksError(f"{source.path} holds no task.", lists.SHAPE)
    marks.assign(document, dialect, tree.records)
    reader = _Reader(tree, dialect, choices)
    top = document.value if isinstance(document.value, Entry) else Entry()
    plan = Plan(
        path=source.path,
        root=root,
        raw=raw,
        tasks=tuple(map(reader.task, reader.order)),
        layout=Layout(Outline(source), {reader.identities[each].id: each.node for each in reader.order}),
        choices=choices,
        ambiguity=ambiguity,
        intro="\n\n".join(wording.listed(top, ("project", "description", "overview"))),
        spec_files=folders.spec_files(source.path),
        warnings=tuple(reader.warnings),
        passed_over=tuple(reader.passed_over),
        branch_name=first_text(top, ("branchName", "branch_name")),
    )
    return bmad.with_stories(plan, first_text(top, ("story_location",))) if dialect is dialects.BMAD else plan
