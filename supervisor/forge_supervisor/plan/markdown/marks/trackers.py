"""Which line of a tracking list, or row of a table, stands for work that is described elsewhere."""

import re
from collections import Counter, defaultdict

from forge_supervisor.plan.markdown.marks.headings import Label, label
from forge_supervisor.plan.nodes import Node

_FILLER = frozenset(["a", "an", "the", "and", "for", "to", "of", "in", "with", "add", "create", "implement"])
_LINK = re.compile(r"\[([^\[\]]++)\]\([^()]*+\)")
_WORD = re.compile(r"\w+")


def titles_disagree(ours: str, theirs: str) -> bool:
    """People shorten titles and append remarks, so only titles that share few words disagree."""
    one, other = (
        {word[:5] for word in _WORD.findall(t.lower()) if word not in _FILLER} for t in (ours, theirs)
    )
    return 2 * len(one & other) <= min(len(one), len(other)) > 0


def label_of(line: Node) -> Label:
    named = label(_LINK.sub(r"\1", line.text))
    return Label("", line.id, line.title) if line.id and line.id != named.number else named


def _gist(title: str) -> str:
    return " ".join(_WORD.findall(title.lower()))


def _number(named: Label) -> str:
    return named.number.lower().lstrip("0")


def _agree(line: Label, target: Label) -> bool:
    if line.title and target.title:
        return not titles_disagree(line.title, target.title)
    return line.word == target.word or len(line.number) > 2


class _Index:
    def __init__(self, targets: dict[Node, Label]) -> None:
        self.by_number: defaultdict[tuple[str, str], list[Node]] = defaultdict(list)
        self.by_title: defaultdict[tuple[str, str], list[Node]] = defaultdict(list)
        for target, named in targets.items():
            for word in {named.word, "any"} if named.number else ():
                self.by_number[word, _number(named)].append(target)
            gist = _gist(named.title)
            for number in {_number(named), ""} if named.title else ():
                self.by_title[number, gist].append(target)

    def with_title(self, line: Label) -> list[Node]:
        return self.by_title.get((_number(line), _gist(line.title)), [])

    def with_number(self, line: Label) -> list[Node]:
        """Where very many share a number, as steps do, it tells nothing."""
        words = (line.word, "") if line.word else ("any",)
        found = next(filter(None, (self.by_number.get((word, _number(line))) for word in words)), [])
        return found if len(found) < 10 else []


def pair(lines: list[Node], targets: dict[Node, Label]) -> dict[Node, Node]:
    """Line -> the one target that has its number and a like title, or with no number, its very title."""
    if not (lines and targets):
        return {}
    index = _Index(targets)
    sure: dict[Node, Node] = {}
    by_title: dict[Node, Node] = {}
    by_number: dict[Node, Node] = {}
    for line in lines:
        named = label_of(line)
        alike = []
        found = index.with_title(named)
        if len(found) != 1:
            alike = index.with_number(named)
            found = [each for each in alike if _agree(named, targets[each])]
        if len(found) == 1:
            (sure if named.number else by_title)[line] = found[0]
        elif len(alike) == 1 and alike[0].kind == "heading" and (named.word or len(named.number) > 2):
            by_number[line] = alike[0]
    # One like title may be chance, but several in one place are a list. In a list, a number is enough.
    places = Counter(line.heading for line in (*sure, *by_title))
    listed = {line: target for line, target in by_title.items() if places[line.heading] > 1}
    return sure | listed | (by_number if len(sure) >= len(by_number) else {})
