"""Which boxes, headings and rows are tasks, what state each is in, and the order in which they stand."""

from dataclasses import dataclass, field

from forge_supervisor.plan.markdown.marks import asides
from forge_supervisor.plan.markdown.marks.headings import is_marked
from forge_supervisor.plan.markdown.selection import choosing, forms, states, tree, wholes
from forge_supervisor.plan.markdown.selection.survey import Survey
from forge_supervisor.plan.model import PassedOver
from forge_supervisor.plan.nodes import Node
from forge_supervisor.plan.syntax.outline import Heading, Outline, looks_like_task
from forge_supervisor.text import without_escapes


@dataclass
class Units:
    leaves: list[Node] = field(default_factory=list)
    criteria: list[Node] = field(default_factory=list)
    passed_over: list[PassedOver] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    ambiguity: str = ""

    def pass_over(self, node: Node, reason: str, *, odd: bool = False) -> None:
        self.passed_over.append(PassedOver(node.row + 1, node.text, reason, odd))
        if odd:
            self.warnings.append(f"line {node.row + 1}: not run, because {reason}")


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


def _heading_tasks(units: Units, found: tree.Tree) -> None:
    for node in found.headings:
        if node.children or node.kind == "section":
            continue
        if node in found.bare:
            units.pass_over(node, "a log entry or a note: it has no box, and this file's tasks have")
        elif not (node.steps or is_marked(node)) and asides.says_finished(node.heading):
            units.pass_over(node, "it stands among the finished tasks, and has no mark that says otherwise")
        elif node.steps and all(step.mark.odd for step in node.steps):
            units.pass_over(node, "none of its steps has a mark that is open or done")
        else:
            units.leaves.append(node)


def _mark_optional(survey: Survey, found: tree.Tree, rows: list[Node]) -> None:
    """Children are left as they are: they follow their parent."""
    for node in (*found.boxes, *found.headings, *rows):
        heading = node.heading
        if node.kind == "heading" and not survey.headings.is_task(own := survey.outline.headings[node.row]):
            heading = own
        if node.parent is None or node.parent.kind != "box":
            node.optional |= heading in survey.for_later or asides.is_for_later(node.caption)


def _why_skipped(survey: Survey, node: Node) -> str:
    for each in (node, *node.ancestors()):
        for mark in each.marks:
            if mark.withholds:
                return f'its status is "{mark.text.strip(" *()[]—–-")}"'
    under = survey.for_later.get(node.heading) if node.heading else None
    where = f', being under "{under.text}"' if under else ""
    return f"optional{where}, and optional tasks were not asked for"


def _why_aside(survey: Survey, heading: Heading) -> str:
    if heading in survey.criteria:
        return f'a criterion under "{survey.criteria[heading].text}", not a task'
    return f'it is under "{survey.background[heading].text}", which holds no tasks'


def _in_order(survey: Survey, leaves: list[Node]) -> list[Node]:
    """File order. A tracked task stands where its heading does, and a line that has none follows its neighbour."""
    places: dict[Node, float] = {}
    if any(leaf.kind == "heading" or any(p.kind == "heading" for p in leaf.ancestors()) for leaf in leaves):
        tracked = {line: target for line, target in survey.joined.items() if target.kind != "box"}
        ends: dict[Heading | None, float] = {}
        for line in sorted({*leaves, *tracked}, key=lambda node: node.row):
            if line in tracked:
                places[line] = tracked[line].row
                ends[line.heading] = survey.outline.headings[tracked[line].row].end - 0.5
            elif line.heading in ends and line.kind != "heading":
                places[line] = ends[line.heading]

    return sorted(leaves, key=lambda leaf: places.get(leaf, leaf.row))


def _report_coloured(units: Units, survey: Survey) -> None:
    """Text that was copied from a terminal may have codes that no editor shows."""
    seen = {node.row for node in (*survey.boxes, *survey.headings.owners.values())}
    for row, line in enumerate(survey.outline.source.lines):
        if "\x1b" not in line or row in seen or row in survey.outline.hidden:
            continue
        if looks_like_task(text := without_escapes(line)):
            reason = "terminal colour codes hide it. Remove them from the line"
            units.passed_over.append(PassedOver(row + 1, text.strip(), reason, odd=True))
            units.warnings.append(f"line {row + 1}: not run, because {reason}")


def _report_plain_lists(units: Units, survey: Survey) -> None:
    for line in survey.untracked:
        units.pass_over(line, "it is in a tracking list with no boxes, and names no heading", odd=True)
    will_run = {leaf for leaf in units.leaves if leaf.state == "open"}
    for target, row in survey.called_done.items():
        if target in will_run:
            units.warnings.append(
                f"line {target.row + 1}: it will run, though line {row + 1} lists it as finished. "
                "If it is, end its heading with [x]"
            )


def _report(units: Units, survey: Survey, chosen: choosing.Chosen) -> None:
    for node in survey.boxes:
        if node.mark.odd:
            reason = f"its mark [{node.mark.text}] is neither open ([ ], [-], [~]) nor done ([x])"
            units.pass_over(node, reason, odd=True)
    _report_plain_lists(units, survey)
    _report_coloured(units, survey)
    unknown = {row for table in survey.tables for row in table.unknown}
    for node in units.leaves:
        if node.state == "skipped" and node in unknown:
            units.pass_over(node, f"{_why_skipped(survey, node)}, which is neither open nor done", odd=True)
        elif node.state == "skipped":
            units.pass_over(node, _why_skipped(survey, node))
        elif doubt := states.disagreement(node):
            units.warnings.append(f"line {node.row + 1}: {doubt}")
    for node in units.leaves:
        if node.kind == "heading" and node.id is None and node.state == "open" and not is_marked(node):
            guess = f'"{node.title[:80]}" is read as an open task, because headings beside it have statuses'
            units.warnings.append(f"line {node.row + 1}: {guess}")
    for node in chosen.left_out:
        what = "its table was" if node.kind == "row" else "it was"
        units.pass_over(
            node, f"{what} not read as tasks, since this file's are its {forms.noun(chosen.form)}"
        )
    for row, place in survey.outline.hidden.items():
        if looks_like_task(line := survey.outline.source.lines[row]):
            units.passed_over.append(PassedOver(row + 1, line.strip(), f"it is inside {place}"))
    units.passed_over.sort(key=lambda entry: entry.line)


def find(outline: Outline, read_as: forms.Form | None, *, optional: bool, icons: bool = False) -> Units:
    units = Units()
    survey = Survey(outline, boxes_only=icons or read_as == "boxes", icons=icons)
    chosen = choosing.choose(survey, read_as)
    found = tree.build(survey, chosen, boxes_are_steps=chosen.form != "boxes")
    _mark_optional(survey, found, chosen.rows)
    states.settle([*survey.boxes, *found.headings, *chosen.rows], optional=optional)
    aside = [box for box in found.boxes if survey.is_aside(box)]
    named = set(survey.joined.values())
    for box in found.boxes:
        if survey.is_aside(box):
            continue
        if chosen.form == "boxes" or box in named:
            _box_tasks(units, [box])
        elif not box.mark.odd:
            units.pass_over(box, f"this file's tasks are its {forms.noun(chosen.form)}")
    _heading_tasks(units, found)
    units.leaves += chosen.rows
    if not units.leaves and read_as in (None, "boxes"):
        _box_tasks(units, aside)
        aside = []
    if not (units.leaves or icons or survey.boxes) and read_as in (None, "boxes"):
        return find(outline, read_as, optional=optional, icons=True)
    for box in aside:
        if box.heading is not None and not box.mark.odd:
            units.pass_over(box, _why_aside(survey, box.heading))
    units.criteria = [box for box in aside if box.heading in survey.criteria]
    in_order = _in_order(survey, units.leaves)
    units.leaves = [
        task for leaf in in_order for task in wholes.without_steps_for_person(leaf, optional=optional)
    ]
    _report(units, survey, chosen)
    if icons:
        units.warnings.append(
            "the file has no boxes, so its lists with icons or statuses are read as its tasks"
        )
    if read_as is None:
        units.ambiguity = (
            f"{forms.ambiguity(chosen.form, chosen.counts)} {states.ambiguity(found.headings)}".strip()
        )
    return units
