"""Putting the chosen boxes, headings and rows under one another."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from forge_supervisor.plan.markdown.selection.choosing import Chosen, Series, above
from forge_supervisor.plan.markdown.selection.survey import TRACKER, Survey
from forge_supervisor.plan.nodes import Node
from forge_supervisor.plan.syntax.outline import Heading


@dataclass
class Tree:
    boxes: list[Node] = field(default_factory=list)
    """Those that are not a heading's steps."""
    headings: list[Node] = field(default_factory=list)
    """The headings that are work, or for one with nothing beneath it, its tracking line."""
    bare: set[Node] = field(default_factory=set)
    """Those among them that nothing shows to be a task."""


def _adopt(parent: Node, child: Node) -> None:
    child.parent = parent
    parent.children.append(child)


def _take_place(old: Node, new: Node) -> None:
    if old.parent is not None:
        old.parent.children[old.parent.children.index(old)] = new
        new.parent = old.parent


class _Builder:
    def __init__(self, survey: Survey, chosen: Chosen, *, boxes_are_steps: bool) -> None:
        self.survey = survey
        self.chosen = chosen
        self.boxes_are_steps = boxes_are_steps
        self.nodes = survey.headings.nodes
        self.work = {heading: self.nodes[heading] for series in chosen.series for heading in series}
        self.lines = {target: line for line, target in survey.joined.items() if line.kind == "box"}
        self.tree = Tree()

    def _holder(self, heading: Heading | None) -> Node | None:
        return next((self.work[each] for each in above(heading) if each in self.work), None)

    def _give_boxes(self) -> None:
        held: defaultdict[Node | None, list[Node]] = defaultdict(list)
        for box in self.survey.loose:
            held[self._holder(box.heading)].append(box)
        for holder, boxes in held.items():
            work = [box for box in boxes if not self.survey.is_criterion(box)]
            if holder is not None and not holder.children and (self.boxes_are_steps or not work):
                holder.steps = boxes
                continue
            self.tree.boxes += boxes
            if holder is not None and self.chosen.form == "boxes":
                for box in boxes:
                    if box.parent is None and not self.survey.is_aside(box):
                        _adopt(holder, box)
        self.tree.boxes.sort(key=lambda box: box.row)

    def _give_text(self, heading: Heading, node: Node) -> None:
        if not node.children:
            node.rows = list(range(heading.row, heading.end))
        elif TRACKER in node.statuses:
            below = {row for child in node.children for each in child.walk() for row in each.rows}
            node.rows = [row for row in range(heading.row, heading.own_end) if row not in below]
        else:
            node.kind = "section"
        if node.rows:
            self.survey.headings.trim(node)
        if node.children and not node.mark.text:
            node.mark = replace(node.mark, ticked="")
        node.children.sort(key=lambda child: child.row)

    def _is_bare(self, heading: Heading, *, among_sections: bool) -> bool:
        node, named = self.nodes[heading], self.survey.headings.labels[heading]
        if node.children or node.steps or node in self.lines:
            return False
        if self.survey.headings.is_task(heading):
            if any(parent in self.lines for parent in node.ancestors()):
                return False
            in_earnest = among_sections and heading not in self.survey.history and not self.survey.boxes_only
            return self.chosen.keeps_boxes and not (in_earnest and self.survey.has_status(heading))
        plainly_work = bool(named.word) or len(named.number) > 2
        return among_sections and not (plainly_work and self.survey.has_status(heading))

    def _with_its_line(self, node: Node) -> Node:
        line = self.lines.get(node)
        if line is None:
            return node
        if line.parent in self.survey.joined:
            line.parent = None
        elif line.parent is not None and node.parent is not None:
            # Of its two parents, the box in the list is the one that waits for a tick.
            node.parent.children.remove(node)
            node.parent = None
        if node.children or node.steps:
            _take_place(line, node)
            return node
        _take_place(node, line)
        line.detail, line.aliases = node, tuple(filter(None, (node.id, *node.aliases)))
        line.statuses = {place: mark for place, mark in node.statuses.items() if place != TRACKER}
        line.statuses["heading's box"] = node.mark if node.mark.text else replace(node.mark, ticked="")
        return line

    def _add(self, series: Series) -> None:
        tasks = self.survey.headings.is_task
        among_sections = any(self.nodes[h].children or (tasks(h) and self.nodes[h].steps) for h in series)
        for heading in series:
            if not tasks(heading):
                self._give_text(heading, self.nodes[heading])
            if self._is_bare(heading, among_sections=among_sections):
                self.tree.bare.add(self.nodes[heading])

    def build(self) -> Tree:
        for box in self.survey.boxes:
            if box.heading is not None and box.heading in self.survey.headings.owners:
                self.survey.headings.owners[box.heading].steps.append(box)
        for node in (*self.work.values(), *self.chosen.rows):
            if node.parent is None and (holder := self._holder(node.heading)):
                _adopt(holder, node)
        for node in self.work.values():
            if node.children and node.steps:
                # It has work of its own, so it is a task beside those beneath it and not their parent.
                for child in node.children:
                    child.parent, child.labels = None, (node.text,)
                node.children = []
        self._give_boxes()
        for series in self.chosen.series:
            self._add(series)
        for node in self.tree.bare:
            if node.parent is not None and node.parent.kind == "section":
                node.parent.children.remove(node)
        self.tree.headings = [
            self._with_its_line(node) for node in sorted(self.work.values(), key=lambda n: n.row)
        ]
        return self.tree


def build(survey: Survey, chosen: Chosen, *, boxes_are_steps: bool) -> Tree:
    return _Builder(survey, chosen, boxes_are_steps=boxes_are_steps).build()
