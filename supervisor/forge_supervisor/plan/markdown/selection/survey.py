"""Everything in a file that could be a task, with each tracking line joined to the work that it names."""

from collections import Counter

from forge_supervisor.plan.markdown.marks import (
    asides,
    boxes,
    finished_lines,
    heading_marks,
    icon_lists,
    ranges,
    tables,
    trackers,
)
from forge_supervisor.plan.markdown.marks.headings import Headings, Label, is_marked
from forge_supervisor.plan.nodes import Node
from forge_supervisor.plan.syntax import sections
from forge_supervisor.plan.syntax.outline import Heading, Outline, name_of

TRACKER = "tracking list"
_LISTED = "list of finished tasks"


class Survey:
    def __init__(self, outline: Outline, *, boxes_only: bool, icons: bool) -> None:
        self.outline = outline
        self.headings = Headings(outline)
        self.criteria = asides.criteria(outline)
        self.background = asides.background(outline)
        self.for_later = asides.for_later(outline)
        self.history = asides.history(outline)
        self.boxes = icon_lists.find(outline) if icons else boxes.find(outline)
        self.loose = [box for box in self.boxes if box.heading not in self.headings.owners]
        """The boxes that are not the steps of a `Task` heading."""
        # A FORGE progress file has a form of its own, in which tables and headings only report.
        self.boxes_only = boxes_only or bool(self.loose and sections.state_heading(outline))
        self.series = self.headings.series(self.history.keys() | self.criteria.keys())
        self.tables: list[tables.Table] = []
        self.joined: dict[Node, Node] = {}
        """A tracking line or a row -> the heading or box that it names."""
        self.untracked: list[Node] = []
        """The marked lines of a tracking list with no boxes that name no heading."""
        self.called_done: dict[Node, int] = {}
        """A heading -> the row that says it is finished, whether or not that counts as its mark."""
        for series in self.series:
            heading_marks.follow_habit(self.headings.nodes[heading].statuses for heading in series)
        if not self.boxes_only:
            self.tables = [table for table in tables.find(outline) if self._may_hold_tasks(table.heading)]
            self._join()

    def _may_hold_tasks(self, heading: Heading | None) -> bool:
        return heading not in self.headings.owners and heading not in self.history

    def is_aside(self, box: Node) -> bool:
        return box.heading in self.criteria or box.heading in self.background

    def is_criterion(self, box: Node) -> bool:
        return self.is_aside(box) or asides.is_criteria(name_of(box.caption))

    def is_stray(self, box: Node) -> bool:
        """It does not show that the file keeps its tasks as boxes."""
        above = box.heading.text if box.heading and box.heading.level > 1 else ""
        return self.is_aside(box) or asides.is_sign_off(box.caption) or asides.is_sign_off(above)

    def _join(self) -> None:
        nodes = self.headings.nodes
        targets = {
            nodes[h]: self.headings.labels[h]
            for series in self.series
            for h in series
            if h.parent not in self.history
        }
        lines = [box for box in self.loose if not box.mark.odd]
        self._pair(self._of_real_lists(lines, trackers.pair(lines, targets)), TRACKER)
        # A line whose children describe the work is a task in its own right.
        for line in [line for line in self.joined if not all(each in self.joined for each in line.walk())]:
            del self.joined.pop(line).statuses[TRACKER]
        if not self.loose:
            self._join_plain_lists({node: named for node, named in targets.items() if named.number})
        self.loose = [box for box in self.loose if box not in self.joined]
        rows = [row for table in self.tables for row in table.nodes if row not in table.unknown]
        self._pair(trackers.pair(rows, targets), tables.PLACE)
        if rows := [row for row in rows if row not in self.joined]:
            named = {box: trackers.label_of(box) for box in self.loose if not self.is_aside(box)}
            self._pair(trackers.pair(rows, named), tables.PLACE)

    def _join_plain_lists(self, targets: dict[Node, Label]) -> None:
        """A tracking list may have icons or words in place of boxes. It stands outside the work."""
        inside: set[Heading] = set()
        lines: list[Node] = []
        finished: list[Node] = []
        listed = finished_lines.FinishedLines(self.outline, ranges.Numbers(targets.values()))
        for heading, node in self.headings.nodes.items() if targets else ():
            is_work = node in targets and self.headings.labels[heading].word
            if is_work or heading.parent in inside or heading in self.headings.owners:
                inside.add(heading)
                continue
            listed.read(heading)
            items = [item for item in icon_lists.under(self.outline, heading) if item.row not in listed.rows]
            if any(item.mark.text for item in items):
                lines += items
            unmarked = (item for item in items if not item.mark.text)
            finished += [item for item in unmarked if asides.says_finished(heading, item.caption)]
        reported = trackers.pair([*finished, *listed.nodes()], targets)
        if mentioned := listed.mentioned():
            self.called_done = {
                node: mentioned[named] for node, named in targets.items() if named in mentioned
            }
        self.called_done |= {target: line.row for line, target in reported.items()}
        self._pair(trackers.pair(lines, targets), TRACKER)
        self._close(reported)
        lists = {line.heading for line in self.joined}
        self.untracked = [
            line for line in lines if line.heading in lists and line.mark.text and line not in self.joined
        ]

    def _close(self, reported: dict[Node, Node]) -> None:
        """Where nothing else speaks of a task, its line under "Completed:" is its mark."""
        with_boxes = {self.headings.owners.get(box.heading) for box in self.boxes if box.heading}
        for line, target in reported.items():
            if not is_marked(target) and target not in with_boxes:
                rest = self.outline.source.lines[line.row][line.mark.start :].rstrip()
                whole_item = finished_lines.mark(line.row, line.mark.start, rest)
                target.statuses[_LISTED] = line.mark if line.mark.text else whole_item

    def _of_real_lists(self, lines: list[Node], pairs: dict[Node, Node]) -> dict[Node, Node]:
        """A "Progress checklist" that mostly names headings is a tracking list, and all its lines are work."""
        for aside in (self.criteria, self.background):
            named = Counter(aside.get(line.heading) for line in pairs if line.heading)
            total = Counter(aside.get(line.heading) for line in lines if line.heading)
            for heading, outermost in list(aside.items()):
                if 2 * named[outermost] >= total[outermost] > 0:
                    del aside[heading]
        return {line: target for line, target in pairs.items() if not self.is_aside(line)}

    def _pair(self, pairs: dict[Node, Node], place: str) -> None:
        for line, target in pairs.items():
            heading = self.outline.headings.get(target.row)
            if place not in target.statuses and not (heading and heading.row < line.row < heading.end):
                self.joined[line] = target
                target.statuses[place] = line.statuses.get(place) or line.mark
                target.optional |= line.optional

    def marked_series(self) -> list[list[Heading]]:
        """The series that are work: `Task` headings, and those with a status or a tracking line."""
        found = []
        for series in self.series:
            tasks = [heading for heading in series if self.headings.is_task(heading)]
            tracked = [h for h in series if self.headings.nodes[h].statuses.keys() & {TRACKER, tables.PLACE}]
            if self.boxes_only:
                found.append(tasks)
            elif tracked and not self.headings.labels[series[0]].number:
                found.append(tracked)
            else:
                found.append(series if self.headings.carries_statuses(series) else tasks)
        return list(filter(None, found))

    def has_status(self, heading: Heading) -> bool:
        return is_marked(self.headings.nodes[heading])
