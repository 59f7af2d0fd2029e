"""Which boxes and headings are tasks, and what state each is in."""

import re
from dataclasses import dataclass, field

from forge_supervisor.plan import ids
from forge_supervisor.plan.markdown import boxes
from forge_supervisor.plan.model import PassedOver
from forge_supervisor.plan.nodes import Mark, Node
from forge_supervisor.plan.syntax.outline import Heading, Outline, looks_like_task

_CRITERIA = ("checklist", "criteria", "requirements", "definition of done")
_TRAILING_MARK = re.compile(r" ?\[[ xX~-]\](?=[*_]{0,2}(?: ++#++)?\s*+$)")
_LEADING_MARK = re.compile(r" {0,3}#++( \[[ xX~-]\])")


@dataclass
class Units:
    leaves: list[Node] = field(default_factory=list)
    criteria: list[Node] = field(default_factory=list)
    passed_over: list[PassedOver] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def pass_over(self, node: Node, reason: str) -> None:
        self.passed_over.append(PassedOver(node.row + 1, node.text, reason, node.mark.odd))


def _heading_node(outline: Outline, heading: Heading) -> Node | None:
    line = outline.source.lines[heading.row]
    text = heading.text
    if match := _TRAILING_MARK.search(line):
        mark = Mark(heading.row, match.start(), match[0], " [x]" if match[0][0] == " " else "[x]", "")
        text = _TRAILING_MARK.sub("", text)
    elif match := _LEADING_MARK.match(line):
        mark = Mark(heading.row, match.start(1), match[1], " [x]", "")
    else:
        mark = Mark(heading.row, line.find(text) + len(text), "", " [x]", "")
    named = ids.split_heading(boxes.without_comments(text))
    if named is None:
        return None
    node = Node("heading", heading.row, mark, text, *named, heading=heading.parent)
    node.optional = boxes.is_optional(node.title)
    return node


def task_headings(outline: Outline) -> dict[Heading, Node]:
    """For each heading that is a `Task <id>:` or lies beneath one, that task, with its rows filled in."""
    owners: dict[Heading, Node] = {}
    for heading in outline.headings.values():
        outer = owners.get(heading.parent) if heading.parent else None
        node = _heading_node(outline, heading)
        if node is not None and outer is not None:
            node.parent = outer
            outer.children.append(node)
        if owner := node or outer:
            owners[heading] = owner
            owner.rows.extend(range(heading.row, heading.own_end))
    for node in set(owners.values()):
        node.last_indented = outline.last_filled(node.row, node.rows[-1] + 1)
        node.rows = [row for row in node.rows if row <= node.last_indented]
    return owners


def criteria_headings(outline: Outline) -> dict[Heading, Heading]:
    """For each heading whose boxes are criteria, the heading that says so. The file's title never does."""
    found: dict[Heading, Heading] = {}
    for index, heading in enumerate(outline.headings.values()):
        if heading.name.endswith(_CRITERIA) and (index > 0 or heading.level > 1):
            found[heading] = heading
        elif heading.parent is not None and heading.parent in found and not ids.epic_of_heading(heading.text):
            found[heading] = found[heading.parent]
    return found


def _settle(node: Node, *, optional: bool) -> None:
    """Parents must be settled first. A parent's tick does not speak for an optional child."""
    outer = node.parent.state if node.parent else "open"
    if node.mark.done or (outer == "done" and not node.optional):
        node.state = "done"
    elif outer == "skipped" or (node.optional and not optional):
        node.state = "skipped"


def _box_tasks(units: Units, found: list[Node]) -> None:
    for node in found:
        if node.mark.odd:
            continue
        if not node.text and len(node.rows) == 1 and not node.children:
            units.pass_over(node, "it has no text")
        elif not node.children:
            units.leaves.append(node)
        elif node.state == "open" and not any(
            child.state == "open" and not child.mark.odd for child in node.children
        ):
            units.pass_over(node, "only its children are run, and none of them is open")


def _heading_tasks(units: Units, headings: list[Node], *, optional: bool) -> None:
    keeps_boxes = bool(units.leaves)
    for node in headings:
        _settle(node, optional=optional)
        steps = [step for step in node.steps if not step.mark.odd]
        if node.children and node.steps:
            # It has work of its own, so it is a task beside those beneath it and not their parent.
            for child in node.children:
                child.parent, child.labels = None, (node.text,)
            node.children = []
        if node.children:
            continue
        if steps:
            if not any(step.state == "open" for step in steps):
                node.state = "done"
            units.leaves.append(node)
        elif node.steps:
            units.pass_over(node, "none of its steps has a mark that is open or done")
        elif keeps_boxes:
            units.pass_over(node, "a log entry: it has no box, and this file keeps its tasks as boxes")
        else:
            units.leaves.append(node)


def find(outline: Outline, *, optional: bool) -> Units:
    units = Units()
    owners = task_headings(outline)
    criteria = criteria_headings(outline)
    loose: list[Node] = []
    for node in boxes.find(outline):
        _settle(node, optional=optional)
        if node.mark.odd:
            reason = f"its mark [{node.mark.text}] is neither open ([ ], [-], [~]) nor done ([x])"
            units.pass_over(node, reason)
            units.warnings.append(f"line {node.row + 1}: not run, because {reason}")
        if node.heading is not None and node.heading in owners:
            owners[node.heading].steps.append(node)
        elif node.heading in criteria:
            units.criteria.append(node)
        else:
            loose.append(node)
    _box_tasks(units, loose)
    _heading_tasks(units, list(dict.fromkeys(owners.values())), optional=optional)
    if not units.leaves:
        _box_tasks(units, units.criteria)
        units.criteria = []
    for node in units.criteria:
        if node.heading is not None and not node.mark.odd:
            units.pass_over(node, f'a criterion under "{criteria[node.heading].text}", not a task')
    units.leaves.sort(key=lambda node: node.row)
    for node in units.leaves:
        if node.state == "skipped":
            units.pass_over(node, "optional, and optional tasks were not asked for")
    for row, place in outline.hidden.items():
        if looks_like_task(line := outline.source.lines[row]):
            units.passed_over.append(PassedOver(row + 1, line.strip(), f"it is inside {place}"))
    units.passed_over.sort(key=lambda entry: entry.line)
    return units
