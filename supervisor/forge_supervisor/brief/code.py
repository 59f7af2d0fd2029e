"""What to show of a file that the task names."""

import re
from collections.abc import Sequence
from dataclasses import replace

from forge_supervisor.brief.model import Candidate, Part
from forge_supervisor.context.outline import Symbol, outline
from forge_supervisor.context.tokens import Counter

WHOLE_SHARE = 0.5
"""Of the budget. A file that takes no more is small."""
OUTLINE_SHARE = 0.25
LONGEST_USUAL_LINE = 2_000
"""Characters, on average. A file with more is minified."""
OUTLINE = "outline, with line ranges"


def is_generated(file: Candidate) -> bool:
    return len(file.text) > LONGEST_USUAL_LINE * file.last


def is_small(file: Candidate, budget: int, count: Counter) -> bool:
    most = int(budget * WHOLE_SHARE)
    return count.up_to(file.text, most) <= most


def lines_of(file: Candidate, first: int, last: int, heading: str = "") -> Candidate:
    text = "\n".join(file.text.split("\n")[first - 1 : last])
    return replace(file, text=text, first=first, heading=heading, whole=False)


def own_name(symbol: Symbol) -> str:
    return re.split(r"\.|::", symbol.name)[-1]


def plain_names(title: str) -> list[str]:
    """The words that may name a symbol though they are not written as code. The first is the task's verb."""
    return re.findall(r"(?<![\w./])[A-Za-z]\w{3,}(?![\w/]|\.\w)", title.partition(" ")[2])


def bodies(file: Candidate, symbols: Sequence[Symbol], named: Sequence[str]) -> list[Candidate]:
    """In the task's order. With `Cart.total` it is the method that is meant, and not all of its class."""
    wanted = [symbol for name in named for symbol in symbols if own_name(symbol) == name]

    def holds(outer: Symbol, inner: Symbol) -> bool:
        return outer.depth < inner.depth and outer.first <= inner.first <= outer.last

    classes = [outer for outer in wanted if any(holds(outer, inner) for inner in wanted)]
    in_a_named_class = {inner for inner in wanted if any(holds(outer, inner) for outer in classes)}
    settled = {own_name(symbol) for symbol in in_a_named_class}
    found = []
    for symbol in wanted:
        namesake = own_name(symbol) in settled and symbol not in in_a_named_class
        if symbol not in classes and not namesake:
            found.append(lines_of(file, symbol.first, symbol.last, symbol.name))
    return found


def outline_of(file: Candidate, symbols: Sequence[Symbol], budget: int, count: Counter) -> list[Candidate]:
    text = outline(symbols, int(budget * OUTLINE_SHARE), count) if symbols else ""
    return [Candidate(Part.CODE, text.rstrip("\n"), file.path, heading=OUTLINE)] if text else []
