"""Which headings are work: `Task <id>:`, and any series of headings, such as phases, that carries statuses."""

import re
from collections.abc import Collection, Hashable
from dataclasses import dataclass

from forge_supervisor.plan import ids
from forge_supervisor.plan.markdown.marks import asides, boxes, heading_marks
from forge_supervisor.plan.nodes import Mark, Node
from forge_supervisor.plan.syntax.outline import Heading, Outline

_TRAILING_MARK = re.compile(r" ?\[[ xX~-]\](?=[*_]{0,2}(?: ++#++)?\s*+$)")
_LEADING_MARK = re.compile(r" {0,3}#++( \[[ xX~-]\])")
_LABEL = re.compile(
    r"(?:\[.\]|[\W_]){0,8}?(?:(?P<word>(?i:user story)|[^\W\d_]{2,15}+) ++)?#?"
    r"(?P<number>(?:[A-Z]{1,10}+-?){0,3}\d{1,6}+[a-zA-Z]?(?:[.-]\d{1,6}+[a-z]?)*+|(?<= )[A-Z](?= ?[:—–-]))"
    r"[*_`\]]{0,2}(?P<separator>[:：]|[.)](?= |$)| [—–-](?= )|(?= \()|$|)(?(separator)|(?!))(?:(?<=[:：])|(?= |$))"
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_SERIES_WORDS = ("task", "phase", "stage", "step", "story", "milestone", "epic")


@dataclass(frozen=True, slots=True)
class Label:
    """`Phase 2: Loans` is ("phase", "2", "Loans")."""

    word: str
    number: str
    title: str


def label(text: str) -> Label:
    """A text with no number is all title."""
    match = _LABEL.match(text)
    word = (match["word"] or "").lower() if match else ""
    if match is None:
        return Label("", "", ids.tidy(text))
    # "Python 3 support" and "5 things to do" are not numbered.
    numbered = match["separator"] or match.end() == len(text) or word in _SERIES_WORDS
    if not (numbered or (not word and not match["number"].isdigit() and len(match["number"]) > 2)):
        return Label("", "", ids.tidy(text))
    return Label(word, match["number"], ids.tidy(text[match.end() :]))


def _box_in(heading: Heading, line: str) -> Mark:
    if match := _TRAILING_MARK.search(line):
        return Mark(heading.row, match.start(), match[0], " [x]" if match[0][0] == " " else "[x]", "")
    if match := _LEADING_MARK.match(line):
        return Mark(heading.row, match.start(1), match[1], " [x]", "")
    return Mark(heading.row, line.find(heading.text) + len(heading.text), "", " [x]", "")


def is_marked(node: Node) -> bool:
    return any(mark.text for mark in node.marks)


def _has_more_than_an_icon(node: Node) -> bool:
    return any(mark.text for mark in node.marks if mark is not node.statuses["before"])


class Headings:
    """Every heading as a node that may turn out to be work."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.nodes: dict[Heading, Node] = {}
        self.labels: dict[Heading, Label] = {}
        self.owners: dict[Heading, Node] = {}
        """For each heading that is a `Task <id>:` or lies beneath one, that task."""
        for heading, marked in heading_marks.read(outline).items():
            self._add(heading, marked)
        for node in set(self.owners.values()):
            self.trim(node)

    def _add(self, heading: Heading, marked: heading_marks.Marked) -> None:
        text = boxes.without_comments(_TRAILING_MARK.sub("", marked.text))
        mark = _box_in(heading, self.outline.source.lines[heading.row])
        node = self.nodes[heading] = Node("heading", heading.row, mark, text, heading=heading.parent)
        node.statuses = marked.marks
        owner = self.owners.get(heading.parent) if heading.parent else None
        if task := ids.split_heading(text):
            node.id, node.title = task
            self.labels[heading] = Label("task", *task)
            node.parent, owner = owner, node
            if node.parent is not None:
                node.parent.children.append(node)
        else:
            named = self.labels[heading] = label(text.removeprefix(mark.text.strip()).strip())
            node.title = named.title
            own_word = named.word not in ("", "task") and named.number[0].isdigit()
            node.id = f"{named.word.split()[-1]}-{named.number}" if own_word else named.number or None
            node.aliases = (
                (f"{named.word.title()} {named.number}", f"{named.word} {named.number}") if own_word else ()
            )
        node.optional = boxes.is_optional(node.title)
        if owner is not None:
            self.owners[heading] = owner
            owner.rows.extend(range(heading.row, heading.own_end))

    def trim(self, node: Node) -> None:
        node.last_indented = self.outline.last_filled(node.row, node.rows[-1] + 1)
        node.rows = [row for row in node.rows if row <= node.last_indented]

    def is_task(self, heading: Heading) -> bool:
        return self.owners.get(heading) is self.nodes[heading]

    def series_of(self, heading: Heading) -> Hashable:
        """Headings of a series are alike: all the phases, all of `US-1`, `US-2`, or else all its siblings."""
        named = self.labels[heading]
        shape = re.sub(r"\d+[a-zA-Z]?", "0", named.number)
        if named.word:
            return named.word, 0 if named.word == "task" else heading.level
        return (shape, heading.level) if len(shape) > 1 else (shape, heading.level, heading.parent)

    def _could_be_work(self, heading: Heading) -> bool:
        """The file's title, a task's own subheadings, "Overview" and the entries of a diary could not."""
        if heading in self.owners:
            return self.is_task(heading)
        named = self.labels[heading]
        if (
            heading is next(iter(self.nodes))
            and heading.level == 1
            and heading.end == len(self.outline.source.lines)
        ):
            return False
        if named.word or len(named.number) > 2:
            return not _DATE.match(named.number)
        has_name = bool(named.number) or any(map(str.isalnum, named.title))
        return has_name and (_has_more_than_an_icon(self.nodes[heading]) or not asides.is_prose(heading))

    def series(self, left_out: Collection[Heading]) -> list[list[Heading]]:
        """The headings that could be work, in groups. Beneath `left_out`, only `Task` headings could."""
        groups: dict[Hashable, list[Heading]] = {}
        for heading in filter(self._could_be_work, self.nodes):
            if self.is_task(heading) or heading.parent not in left_out:
                groups.setdefault(self.series_of(heading), []).append(heading)
        return list(groups.values())

    def carries_statuses(self, series: list[Heading]) -> bool:
        """Icons in front of headings with no numbers may be decoration, as in "✅ Benefits", "🔧 Setup"."""
        nodes = [self.nodes[heading] for heading in series]
        marked = [node for node in nodes if any(mark.text and not mark.withholds for mark in node.marks)]
        if not marked or self.labels[series[0]].number:
            return bool(marked)
        beyond_icons = list(filter(_has_more_than_an_icon, marked))
        finished = any(node.statuses["end"].done for node in marked)
        return 1 < len(series) <= 5 * len(marked) and (
            finished or len(beyond_icons) > 1 or 2 * len(marked) > len(series)
        )
