"""Finding the passage that a citation means."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from forge_supervisor.brief import citations
from forge_supervisor.brief.citations import Id, Reference
from forge_supervisor.brief.passages import Passage, blocks, trimmed, undecorated, whole_section
from forge_supervisor.plan.markdown.prose import Document, Section
from forge_supervisor.plan.syntax.outline import ITEM

LINES_AROUND = 15
_ALSO_CALLED = {"requirement": ("r", "fr", "ac", ""), "r": ("requirement",), "ac": ("requirement",)}
_NUMBERED = re.compile(r"[\s*_|-]*+(\d{1,4}(?:\.\d{1,3})*+)[.):*]*+\s")
_NAMED = re.compile(r"(?i)(?:requirement|scenario|decision|story)[^:]{0,8}: *(.{6,})")
_QUOTED = re.compile(r'["“]([^"“”\n]{4,100})["”]')


def slug(text: str) -> str:
    """Letters and digits only, since every host has its own way to make an anchor of a heading."""
    return "".join(re.findall(r"[^\W_]+", text.lower()))


def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"[^\W_]+", text.lower()), ""])


def _heading_id(title: str) -> Id | None:
    if found := citations.leading_id(re.sub(r"^[^\w§]+", "", title)):
        return found
    number = _NUMBERED.match(title)
    return ("", citations.plain_number(number[1])) if number else None


def _item_ids(section: Section, block: Passage, position: int) -> Iterator[Id]:
    """An item that has only a number, or only its place in a list, is named by the headings above it."""
    written = _NUMBERED.match(block.text)
    number = citations.plain_number(written[1]) if written else str(position)
    if "." in number:
        yield "", number
    for title in reversed(section.titles):
        above = _heading_id(title)
        if above and above[0] in ("requirement", "r", "fr", ""):
            yield above[0], number if "." in number else f"{above[1]}.{number}"
            break
    if section.titles:
        family = citations.family_of(re.sub(r"\(.*|[^\w ]|\d", "", section.titles[-1]).strip())
        if family:
            yield family, number


@dataclass
class _Definitions:
    sure: dict[Id, Passage] = field(default_factory=dict)
    """A heading or an item that opens with the id."""
    loose: dict[Id, Passage] = field(default_factory=dict)
    """A row of a table, a nested line, or a heading that has the id further on. These may only mention it."""

    def add_block(self, block: Passage, position: int) -> None:
        if own := citations.leading_id(undecorated(block.text)):
            known = self.loose if block.text.startswith("|") else self.sure
            known.setdefault(own, block)
        for each in _item_ids(block.section, block, position) if _is_item(block) else ():
            self.sure.setdefault(each, block)
        for each, line in _nested(block):
            self.loose.setdefault(each, line)


def _is_item(block: Passage) -> bool:
    return bool(ITEM.match(block.text) or _NUMBERED.match(block.text))


def _definitions(document: Document) -> _Definitions:
    found = _Definitions()
    for title, section in _titled(document):
        whole = whole_section(document, section)
        if own := _heading_id(title):
            found.sure.setdefault(own, whole)
        for each in citations.ids(title):
            found.loose.setdefault(each, whole)
    for section in document.sections:
        position = 0
        for block in blocks(document, section):
            if block.start not in document.code:
                position += _is_item(block)
                found.add_block(block, position)
    # A record of a decision is numbered in its file's name.
    numbered = re.match(r"(?i)(?:adr-?)?(\d+)-", document.path.name)
    if numbered and re.search(r"(?i)\b(adrs?|decisions)\b", "/".join(document.path.parts[-2:])):
        everything = trimmed(document, document.sections[0], 0, len(document.lines))
        found.sure.setdefault(("adr", citations.plain_number(numbered[1])), everything)
    return found


def _nested(block: Passage) -> Iterator[tuple[Id, Passage]]:
    for row in range(block.start + 1, block.end):
        if own := citations.leading_id(undecorated(block.document.lines[row])):
            yield own, Passage(block.document, block.section, row, row + 1)


def _with_its_text(passage: Passage) -> list[Passage]:
    """A row needs its table's header, and a label on a line of its own needs what follows it."""
    document, section = passage.document, passage.section
    if passage.start == section.body and passage.end > section.own_end:
        return [passage]
    if passage.text.startswith("|"):
        top = passage.start
        while top and document.lines[top - 1].startswith("|"):
            top -= 1
        return [Passage(document, section, top, top + 1), passage]
    if ITEM.match(passage.text) or not passage.text.endswith(("**", ":")):
        return [passage]
    end = passage.end
    for block in blocks(document, section):
        if block.start >= passage.end:
            if citations.leading_id(undecorated(block.text)):
                break
            end = block.end
    return [Passage(document, section, passage.start, end)]


class Index:
    """Where each id is defined. Of two documents that define one, the earlier is meant."""

    def __init__(self, plan: Sequence[Document], others: Sequence[Document]) -> None:
        self._plan, self._others = plan, others
        self._known: dict[Document, _Definitions] = {}

    def _in(self, document: Document) -> _Definitions:
        if document not in self._known:
            self._known[document] = _definitions(document)
        return self._known[document]

    def _tables(self, documents: Sequence[Document]) -> Iterator[dict[Id, Passage]]:
        for document in documents:
            yield self._in(document).sure
            if document not in self._plan:
                yield self._in(document).loose
        # A plan's tables and headings mostly say which tasks cover an id, and not what it is.
        yield from (self._in(document).loose for document in documents if document in self._plan)

    def find(self, cited: Id, within: Sequence[Document] = ()) -> list[Passage]:
        family, number = cited
        for name in (family, *_ALSO_CALLED.get(family, ())):
            for table in self._tables(within or [*self._plan, *self._others]):
                if passage := table.get((name, number)):
                    return _with_its_text(passage)
        return []

    def others_of(self, cited: Id, document: Document) -> list[Passage]:
        """All that the document numbers in the same way."""
        tables = self._tables([document])
        return [passage for table in tables for (family, _), passage in table.items() if family == cited[0]]

    def place(self, reference: Reference, document: Document) -> list[Passage]:
        """What a reference means within its file. Nothing, if it is to the whole."""
        if reference.lines:
            first, last = widened(reference.lines)
            passage = trimmed(document, document.sections[0], first - 1, last)
            return [passage] if passage.text else []
        found = _by_anchor(reference, document)
        if not found:
            for cited in citations.ids(f"{reference.anchor.upper()} {reference.sentence}"):
                found += self.find(cited, [document])
        return found or _by_heading(reference.sentence.replace(reference.name, " "), document)


def widened(lines: tuple[int, int]) -> tuple[int, int]:
    """One line says little without those around it."""
    first, last = sorted(lines)
    if first == last:
        return max(1, first - LINES_AROUND), last + LINES_AROUND
    return max(1, first), last


def _titled(document: Document) -> Iterator[tuple[str, Section]]:
    return ((section.titles[-1], section) for section in document.sections if section.titles)


def _by_anchor(reference: Reference, document: Document) -> list[Passage]:
    anchor = slug(reference.anchor)
    if not anchor:
        return []
    # An anchor may have spaces in it, as in `[Source: architecture.md#Data Models]`.
    rest = slug(reference.sentence.partition(f"{reference.name}#")[2])
    slugs = [(slug(title), section) for title, section in _titled(document)]
    exact = [pair for pair in slugs if pair[0] == anchor]
    longer = [pair for pair in slugs if pair[0].startswith(anchor) and rest.startswith(pair[0])]
    if exact or longer:
        return [whole_section(document, max(exact + longer, key=lambda pair: len(pair[0]))[1])]
    if reference.anchor[0].isdigit() or citations.ids(reference.anchor.upper()):
        slugs = [pair for pair in slugs if _words(pair[1].titles[-1]).startswith(_words(reference.anchor))]
    return [whole_section(document, section) for title, section in slugs if anchor in title][:1]


def _by_heading(sentence: str, document: Document) -> list[Passage]:
    """The sections whose headings the sentence spells as the document does."""
    found: dict[str, Section] = {}
    for title, section in _titled(document):
        name = _NUMBERED.sub("", title, count=1) if _NUMBERED.match(title) else title
        is_title = len(section.titles) == 1 and section.end == len(document.lines)
        # The first word of a sentence has a capital in any case.
        if (
            len(name) > 3
            and name in sentence
            and not is_title
            and re.search(rf"\w\W+{re.escape(name)}(?!\w)", sentence)
        ):
            found.setdefault(name, section)
    longest = [name for name in found if not any(name in other and name != other for other in found)]
    return [whole_section(document, found[name]) for name in longest]


def by_name(text: str, documents: Sequence[Document]) -> list[Passage]:
    """The sections that a text cites by name: `Requirement: Idle timeout`, or a heading in quotation marks."""
    said, quoted = _words(text), set(map(slug, _QUOTED.findall(text)))
    found: dict[str, Passage] = {}
    for document in documents:
        for title, section in _titled(document):
            named = _NAMED.match(title)
            if slug(title) in quoted or (named and _words(named[1]) in said):
                found.setdefault(slug(title), whole_section(document, section))
    return list(found.values())
