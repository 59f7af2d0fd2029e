"""Cutting text to a number of tokens."""

from dataclasses import dataclass

from forge_supervisor.context.failures import failure_lines
from forge_supervisor.context.tokens import Counter

HEAD_SHARE, FAILURE_SHARE = 0.3, 0.3
"""Of a trimmed log. The tail, where summaries are, gets the rest."""
LINE_NUMBER_TOKENS = 3


@dataclass(frozen=True)
class Cut:
    head: str
    failures: tuple[str, ...]
    """Lines from the missing middle, each with its number."""
    tail: str
    first_missing: int
    last_missing: int

    def joined(self, where: str = "") -> str:
        gap = f"[lines {self.first_missing}-{self.last_missing} cut{where}]"
        kept = ["[failures among them:]", *self.failures, "[end of cut]"] if self.failures else []
        return "\n".join(filter(None, [self.head.removesuffix("\n"), gap, *kept, self.tail]))


def cut_middle(text: str, budget: int, count: Counter) -> Cut:
    """Head, tail and the failure lines between them. Cuts fall between lines where there are any."""
    head_end = count.reach(text, int(budget * HEAD_SHARE))
    head_end = text.rfind("\n", head_end // 2, head_end) + 1 or head_end
    left = budget - int(budget * HEAD_SHARE)
    failures: list[tuple[int, str]] = []
    room, number, counted = int(budget * FAILURE_SHARE), 1, 0
    for offset, line in failure_lines(text, head_end, len(text)):
        number, counted = number + text.count("\n", counted, offset), offset
        if (cost := count(line) + LINE_NUMBER_TOKENS + 1) > room:
            break
        failures.append((offset, f"{number}: {line}"))
        room, left = room - cost, left - cost
    tail_start = max(head_end, len(text) - count.reach(text, left, from_end=True))
    tail_start = text.find("\n", tail_start, (tail_start + len(text)) // 2) + 1 or tail_start
    return Cut(
        head=text[:head_end],
        failures=tuple(line for offset, line in failures if offset < tail_start),
        tail=text[tail_start:],
        first_missing=text.count("\n", 0, head_end) + 1,
        last_missing=text.count("\n", 0, max(head_end, tail_start - 1)) + 1,
    )


def fit(text: str, budget: int, count: Counter) -> str:
    """A log within about `budget` tokens."""
    if count.up_to(text, budget) <= budget:
        return text
    return cut_middle(text, max(0, budget - 25), count).joined()


def opening(text: str, budget: int, count: Counter) -> str:
    """The start of some prose, within about `budget` tokens."""
    reach = count.reach(text, budget)
    if reach == len(text):
        return text
    word_end = text.rfind(" ", reach // 2, reach) + 1
    return text[: word_end or reach] + "[…]"


def newest(items: list[str], budget: int, count: Counter) -> list[str]:
    """As many of the last items as fit."""
    kept: list[str] = []
    for item in reversed(items):
        budget -= count(item) + 2
        if budget < 0:
            break
        kept.append(item)
    return kept[::-1]


def whole_lines(text: str, budget: int, count: Counter, *, numbered: bool = True) -> int:
    """How many lines from the top fit, if need be once each is given its number."""
    lines = text[: budget * 16].split("\n")
    whole = len(lines) - (len(text) > budget * 16)
    lines = lines[:whole]
    if numbered:
        lines = [f"{number}\t{line}" for number, line in enumerate(lines, 1000)]
    shown = "".join(f"{line}\n" for line in lines)
    return shown.count("\n", 0, count.reach(shown, budget))
