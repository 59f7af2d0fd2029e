"""Which line of a tracking list, or row of a table, stands for work that is described elsewhere."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from forge_supervisor.plan.markdown.headings import Label, label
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


def pair(lines: Iterable[Node], targets: dict[Node, Label]) -> dict[Node, Node]:
    """Line -> the one target that has its number and a like title, or with no number, its very title."""
    by_number: defaultdict[tuple[str, str], list[Node]] = defaultdict(list)
    by_title: defaultdict[tuple[str, str], list[Node]] = defaultdict(list)
    for target, named in targets.items():
        for word in {named.word, ""} if named.number else ():
            by_number[word, _number(named)].append(target)
        for number in {_number(named), ""}:
            by_title[number, _gist(named.title)].append(target)
    pairs: dict[Node, Node] = {}
    by_title_alone: list[Node] = []
    for line in lines if targets else ():
        named = label_of(line)
        found = by_title.get((_number(named), _gist(named.title)), [])
        if len(found) != 1 and named.number:
            alike = by_number.get((named.word, _number(named))) or by_number.get(("", _number(named)), [])
            # Where very many share a number, as steps do, it tells nothing.
            found = [each for each in alike if _same_work(named, targets[each])] if len(alike) < 10 else []
        if len(found) == 1 and (named.number or named.title):
            pairs[line] = found[0]
            by_title_alone += [] if named.number else [line]
    # One like title may be chance. Several in one place are a list.
    places = Counter(line.heading for line in pairs)
    for line in by_title_alone:
        if places[line.heading] < 2:
            del pairs[line]
    return pairs


def _same_work(line: Label, target: Label) -> bool:
    if line.word and target.word and line.word != target.word:
        return False
    # A code such as T012 or US-3 is used once in a file.
    return (line.number[0].isalpha() and len(line.number) > 2) or not titles_disagree(
        line.title, target.title
    )
