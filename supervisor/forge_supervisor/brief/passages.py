"""Cutting a document into passages that can be quoted alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from forge_supervisor.brief.citations import leading_id
from forge_supervisor.plan.markdown.prose import Document, Section
from forge_supervisor.plan.syntax.outline import ITEM, RULE

PASSAGE_CHARS = 900
_DECORATION = re.compile(r"[\s>|*_`\[(+•-]*+(?:\[?[ xX]\] ++[*_`]*+)?(?:\d++[.)] ++[*_`]*+)?")


@dataclass(frozen=True)
class Passage:
    document: Document
    section: Section
    start: int
    end: int

    @property
    def text(self) -> str:
        return "\n".join(self.document.lines[self.start : self.end])

    @property
    def heading(self) -> str:
        """The nearest two, not counting the document's title."""
        titles = self.section.titles
        return " > ".join(titles[1:][-2:] or titles)

    @property
    def rows(self) -> list[tuple[Document, int]]:
        return [(self.document, row) for row in range(self.start, self.end)]


def undecorated(line: str) -> str:
    """A line without the bullet, box, bar or emphasis that it opens with."""
    return _DECORATION.sub("", line, count=1)


def _is_blank(line: str) -> bool:
    return not line.strip() or RULE.match(line) is not None


def trimmed(document: Document, section: Section, start: int, end: int) -> Passage:
    """Without blank lines at either end, so it may be empty."""
    end = min(end, len(document.lines))
    while start < end and _is_blank(document.lines[start]):
        start += 1
    while start < end and _is_blank(document.lines[end - 1]):
        end -= 1
    return Passage(document, section, start, end)


def whole_section(document: Document, section: Section) -> Passage:
    passage = trimmed(document, section, section.body, section.end)
    # A heading with nothing under it says all that there is to say.
    return passage if passage.text else Passage(document, section, section.row, section.body)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _starts_block(document: Document, row: int, opener: str) -> bool:
    line, before = document.lines[row], document.lines[row - 1]
    if row in document.code and row - 1 in document.code:
        return False
    if ITEM.match(opener) and _indent(line) > _indent(opener):
        return False
    starts_anew = ITEM.match(line) or line.startswith("|") or leading_id(undecorated(line))
    return bool(starts_anew) or _is_blank(before)


def blocks(document: Document, section: Section) -> Iterator[Passage]:
    """A section's own paragraphs, code blocks, table rows and list items, each item with what is under it."""
    start = None
    for row in range(section.body, section.own_end):
        if _is_blank(document.lines[row]):
            continue
        if start is None:
            start = row
        elif _starts_block(document, row, document.lines[start]):
            yield trimmed(document, section, start, row)
            start = row
    if start is not None:
        yield trimmed(document, section, start, section.own_end)


def _joins(passage: Passage, block: Passage) -> bool:
    # A long gap is where tasks were taken out, and a numbered requirement stands or falls alone.
    if block.start - passage.end > 1 or leading_id(undecorated(block.text)):
        return False
    introduces = passage.text.rstrip("*").endswith(":")
    return introduces or len(passage.text) + len(block.text) <= PASSAGE_CHARS


def passages(document: Document) -> list[Passage]:
    found: list[Passage] = []
    for section in document.sections:
        for block in blocks(document, section):
            if found and found[-1].section is section and _joins(found[-1], block):
                found[-1] = Passage(document, section, found[-1].start, block.end)
            else:
                found.append(block)
    return found
