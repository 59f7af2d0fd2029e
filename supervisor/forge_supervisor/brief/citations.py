"""What a task's text refers to: ids, files, places in files, and symbols."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

Id = tuple[str, str]
"""A family and a number: FR-003 is ("fr", "3"). A section's family is empty."""

LONGEST_TEXT = 40_000
LONGEST_RANGE = 30
_FAMILIES = {
    "requirement": r"requirements?|reqs?|requisitos?|exigences?|anforderung(?:en)?|需求|要件",
    "fr": r"functional requirements?",
    "ac": r"acceptance criteri(?:a|on)|criteri(?:a|on)|acs?",
    "us": r"user stor(?:y|ies)|stor(?:y|ies)",
    "property": r"propert(?:y|ies)",
    "d": r"decisions?",
    "scenario": r"scenarios?",
    "rule": r"rules?",
    "adr": r"adrs?",
    "nfr": r"nfrs?",
    "": r"sections?|sec\.|chapters?|§§?",
}
_WORD = f"(?i:{'|'.join(_FAMILIES.values())})"
_PREFIX = r"[A-Z]{1,8}(?:[-_][A-Z]{1,12}){0,2}"
_NUMBER = r"\d{1,5}(?:\.\d{1,3}){0,3}[a-z]?(?![^\W_])"
_TO = r" ?(?:[-–—]|\.\.\.?|\bto\b|\bthrough\b) ?"
_AND = r" ?(?:,? and |[,;/&、]) ?"
_LABEL = rf"(?<![^\W_])(?:(?P<word>{_WORD})[*_:： -]{{0,6}}[#(\[]?|(?P<prefix>{_PREFIX})[-_#]?)"
_MORE = rf"(?:{_TO}|{_AND})(?:#|(?P=prefix)[-_]?|(?P=word)[- ]?)?{_NUMBER}"
_CITED = re.compile(rf"{_LABEL}(?P<numbers>{_NUMBER}(?:{_MORE})*)")
_DEFINED = re.compile(rf"{_LABEL}(?P<numbers>{_NUMBER})")
_STEP = re.compile(rf"(?P<to>{_TO})?(?:#|[A-Za-z]+[-_ ]?)?(?P<number>{_NUMBER})")

_URL = re.compile(r"\b[a-z]++://\S++")
_LINK = re.compile(r"\]\((?:<([^>\n]++)>|([^)\s]++))|\[\[(?:file:)?([^\]|\n]++)|`([^`\n]+\.\w{1,8})`")
_PATH = re.compile(
    r"(?<![\w@./+-])(?P<path>[\w@./+-]++(?:[\[(][\w.-]++[\])][\w@./+-]*/[\w@./+-]*+)*+)(?P<place>#[\w%.-]++|:\d++(?:[-–]\d++)?)?"
)
_LINES = re.compile(r"[:#]L?(\d+)(?:[-–]L?(\d+))?")
_LINES_IN_WORDS = re.compile(r"[`\s(,]*+lines? (\d+)(?:(?:[-–]| to )(\d+))?")
_HAS_EXTENSION = re.compile(r".*\.[A-Za-z]\w{0,9}|(?:.*/)?[A-Z][a-z]+file")
_CODE_SPAN = re.compile(r"`([^`\n]++)`")
_IDENTIFIER = re.compile(r"[A-Za-z_]\w++", re.ASCII)
_LOOKS_LIKE_CODE = re.compile(r"[^_]_[^_]|[a-z][A-Z]")


@dataclass(frozen=True)
class Reference:
    """To a file. With no name, to the plan itself."""

    name: str
    anchor: str = ""
    lines: tuple[int, int] | None = None
    linked: bool = False
    sentence: str = ""
    """The line that it stands in, which may name a heading."""


def family_of(word: str) -> str | None:
    return next((family for family, words in _FAMILIES.items() if re.fullmatch(words, word, re.I)), None)


def _family(match: re.Match[str]) -> str:
    label = match["word"] or match["prefix"]
    known = family_of(label)
    return label.lower().replace("_", "-") if known is None else known


def plain_number(number: str) -> str:
    return re.sub(r"\b0+(?=\d)", "", number)


def _between(low: str, high: str) -> list[str]:
    """1.1 and 1.4 have 1.2 and 1.3 between them."""
    stem, dot, start = low.rpartition(".")
    other_stem, _, end = high.rpartition(".")
    if stem != other_stem or not (start + end).isdigit() or int(end) - int(start) > LONGEST_RANGE:
        return []
    return [f"{stem}{dot}{number}" for number in range(int(start) + 1, int(end))]


def ids(text: str) -> list[Id]:
    found: list[Id] = []
    for match in _CITED.finditer(_URL.sub(" ", text[:LONGEST_TEXT])):
        numbers: list[str] = []
        for step in _STEP.finditer(match["numbers"]):
            number = plain_number(step["number"])
            if step["to"] and numbers:
                numbers += _between(numbers[-1], number)
            numbers.append(number)
        found += [(_family(match), number) for number in numbers]
    return list(dict.fromkeys(found))


def leading_id(text: str) -> Id | None:
    match = _DEFINED.match(text)
    return (_family(match), plain_number(match["numbers"])) if match else None


def _span(match: re.Match[str] | None) -> tuple[int, int] | None:
    return (int(match[1][:9]), int((match[2] or match[1])[:9])) if match else None


def _references_in(line: str) -> Iterator[Reference]:
    for link in _LINK.finditer(line):
        name, mark, anchor = unquote(link[1] or link[2] or link[3] or link[4]).partition("#")
        lines = _span(_LINES.fullmatch(mark + anchor)) if anchor.startswith("L") else None
        if link[3] and "." not in name:
            name += ".md"
        # In backticks it is only a name with a space in it that the search below would miss.
        if not link[4] or " " in name:
            yield Reference(name, "" if lines else anchor, lines, not link[4], line)
    unlinked = re.sub(r"\]\([^)]*+\)", "]", line)
    for match in _PATH.finditer(unlinked):
        name, place = match["path"].rstrip("."), match["place"] or ""
        if name.endswith("_"):
            name = name.removeprefix("_").rstrip("_.")
        name = name.removeprefix("@")
        if not _HAS_EXTENSION.fullmatch(name):
            continue
        if place.startswith((":", "#L")) and (lines := _span(_LINES.fullmatch(place.rstrip(".")))):
            yield Reference(name, lines=lines, sentence=line)
        else:
            lines = _span(_LINES_IN_WORDS.match(unlinked, match.end()))
            yield Reference(name, unquote(place[1:]).rstrip("."), lines, sentence=line)


def references(text: str, definitions: str = "") -> list[Reference]:
    """`definitions` is where to look up a link of the form `[text][label]`."""
    text = _URL.sub(" ", text[:LONGEST_TEXT].replace("\0", ""))
    for label, target in re.findall(r"(?m)^ {0,3}\[([^\]\n]++)\]: ++(\S++)", definitions):
        text = text.replace(f"[{label}]", f"[{label}]({target})")
    found = (each for line in text.splitlines() for each in _references_in(line))
    return list(dict.fromkeys(each for each in found if "\0" not in each.name and "://" not in each.name))


def symbols(text: str) -> list[str]:
    """The words that are written as code is: in backticks, before a bracket, or in snake or camel case."""
    text = text[:LONGEST_TEXT]
    quoted = set(_IDENTIFIER.findall(" ".join(_CODE_SPAN.findall(text))))
    found = []
    for match in _IDENTIFIER.finditer(text):
        word = match[0]
        if word in quoted or text.startswith("(", match.end()) or _LOOKS_LIKE_CODE.search(word):
            found.append(word)
    return list(dict.fromkeys(found))
