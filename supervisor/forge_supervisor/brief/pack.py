"""Fitting candidates into a budget. What does not fit becomes a pointer."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby

from forge_supervisor.brief.model import Candidate, Part
from forge_supervisor.context.coverage import Shown, merge_spans
from forge_supervisor.context.handoff import fenced
from forge_supervisor.context.tokens import Counter
from forge_supervisor.text import one_line

TITLES = {
    Part.PLAN: "From the plan",
    Part.CITED: "What the task cites",
    Part.MATCHES: "Related passages",
    Part.EARLIER: "What earlier tasks did",
    Part.CODE: "Code, as it is now",
    Part.POINTERS: "Not shown, to read if needed",
}
KEPT_FOR = {Part.EARLIER: 0.08, Part.CODE: 0.2, Part.PLAN: 0.18, Part.MATCHES: 0.1}
"""The share of the budget that the parts before it must leave to a part, if it has that much to say."""
POINTER_SHARE = 0.07
LEAST_FOR_POINTERS = 35
MATCHES_SHARE = 0.35
MOST_POINTERS = 10
LEAST_CUT = 60
"""Tokens. A shorter start of a passage says no more than a pointer to it."""
TITLE_TOKENS = 10


def _label(group: Sequence[Candidate]) -> str:
    """For candidates from under one heading of one file."""
    one = group[0]
    spans = merge_spans((each.first, each.last) for each in group if each.first)
    lines = ",".join(str(first) if first == last else f"{first}-{last}" for first, last in spans)
    label = one_line(one.path, 400) + (f":{lines}" if lines else "")
    about = "the whole file" if one.whole else one_line(one.heading, 120)
    return f"{label} ({about})" if about else label


def _quotation(group: Sequence[Candidate]) -> str:
    if not group[0].path:
        return "\n".join(each.text for each in group)
    lines: list[str] = []
    for before, each in zip([None, *group], group, strict=False):
        if before and each.first > before.last + 1:
            lines.append("[…]" if each.editable else "")
        lines.append(each.text)
    text = "\n".join(lines)
    return f"{_label(group)}\n{fenced(text)}"


def _groups(candidates: Sequence[Candidate]) -> list[list[Candidate]]:
    """Each file's together and in its own order."""
    paths = list(dict.fromkeys(each.path for each in candidates))
    ordered = sorted(candidates, key=lambda each: (paths.index(each.path), each.first))
    return [list(group) for _, group in groupby(ordered, key=lambda each: (each.path, each.heading))]


def _rows(candidate: Candidate, start: int, end: int | None = None) -> Candidate:
    text = "\n".join(candidate.text.split("\n")[start:end])
    return replace(candidate, text=text, first=candidate.first + start, whole=False, instead=())


class Packing:
    """The candidates of each part come best first. The lines in `seen` are in the prompt already."""

    def __init__(
        self, candidates: Sequence[Candidate], budget: int, count: Counter, seen: Iterable[Shown] = ()
    ) -> None:
        self._count = count
        self._budget = budget
        self._left = budget
        self._taken: defaultdict[Part, list[Candidate]] = defaultdict(list)
        self._missed: list[Candidate] = []
        self._lines: defaultdict[str, set[int]] = defaultdict(set)
        for each in seen:
            self._lines[each.path].update(range(each.first, each.last + 1))
        by_part = {part: [each for each in candidates if each.part is part] for part in Part}
        asked = {part: sum(map(self._cost, by_part[part])) for part in Part}
        kept = {part: min(asked[part], int(budget * share)) for part, share in KEPT_FOR.items()}
        for_pointers = max(int(budget * POINTER_SHARE), LEAST_FOR_POINTERS)
        for part in Part:
            kept.pop(part, None)
            room = self._left - sum(kept.values()) - for_pointers
            if part is Part.POINTERS:
                self._missed += by_part[part]
            elif part is Part.MATCHES:
                self._fill(by_part[part], min(room, int(budget * MATCHES_SHARE)))
            else:
                self._fill(by_part[part], room)

    def _cost(self, candidate: Candidate) -> int:
        taken = self._taken[candidate.part]
        tokens = self._count.up_to(candidate.text, self._budget) + 5
        labelled = any((each.path, each.heading) == (candidate.path, candidate.heading) for each in taken)
        if candidate.path and not labelled:
            tokens += self._count(_label([candidate])) + 2
        return tokens if taken else tokens + TITLE_TOKENS

    def _take(self, candidate: Candidate) -> None:
        self._left -= self._cost(candidate)
        self._taken[candidate.part].append(candidate)
        if candidate.first:
            self._lines[candidate.path].update(range(candidate.first, candidate.last + 1))

    def _unseen(self, candidate: Candidate) -> list[Candidate]:
        """The runs of its lines that the prompt does not hold yet."""
        seen = self._lines[candidate.path]
        if not candidate.first or seen.isdisjoint(range(candidate.first, candidate.last + 1)):
            return [candidate]
        runs = []
        rows = range(candidate.last - candidate.first + 1)
        for is_seen, group in groupby(rows, key=lambda row: candidate.first + row in seen):
            run = list(group)
            if not is_seen:
                runs.append(_rows(candidate, run[0], run[-1] + 1))
        return [run for run in runs if run.text.strip()]

    def _fill(self, candidates: Sequence[Candidate], room: int) -> None:
        """Whole ones first, so that one long passage cannot crowd out several short ones."""
        floor = self._left - room
        waiting, too_long = list(candidates), []
        while waiting:
            candidate = waiting.pop(0)
            pieces = self._unseen(candidate)
            if sum(map(self._cost, pieces)) <= self._left - floor:
                for piece in pieces:
                    self._take(piece)
            elif candidate.instead:
                waiting[:0] = candidate.instead
                self._missed.append(candidate)
            else:
                too_long.append(candidate)
        for candidate in too_long:
            for piece in self._unseen(candidate):
                self._take_start(piece, self._left - floor)

    def _take_start(self, candidate: Candidate, room: int) -> None:
        room -= self._cost(replace(candidate, text="")) + 5
        rows = candidate.text.count("\n", 0, self._count.reach(candidate.text, room))
        if candidate.first and rows and room >= LEAST_CUT and candidate.part is not Part.MATCHES:
            self._take(_rows(candidate, 0, rows))
            candidate = _rows(candidate, rows)
        self._missed.append(candidate)

    def _pointers(self) -> str:
        outlined = {each.path for each in self._taken[Part.CODE] if not each.first}
        groups: dict[tuple[str, str], list[Candidate]] = {}
        for candidate in self._missed:
            if candidate.whole and candidate.path not in outlined:
                groups.setdefault((candidate.path, ""), []).append(replace(candidate, whole=False))
            elif candidate.first and not candidate.whole:
                for piece in self._unseen(candidate):
                    groups.setdefault((piece.path, piece.heading), []).append(piece)
            elif candidate.part is Part.POINTERS and not candidate.first:
                groups.setdefault((candidate.path, candidate.heading), []).append(candidate)
        lines, room = [], self._left - TITLE_TOKENS
        for group in list(groups.values())[:MOST_POINTERS]:
            line = f"- {_label(group)}"
            if self._count(line) < room:
                lines.append(line)
                room -= self._count(line) + 1
        return "\n".join(lines)

    def texts(self) -> dict[Part, str]:
        """The parts that have something in them, in the order to read them in."""
        texts = {part: "\n\n".join(map(_quotation, _groups(self._taken[part]))) for part in TITLES}
        texts[Part.POINTERS] = self._pointers()
        return {part: text for part, text in texts.items() if text}

    def shown(self, parts: Iterable[Part]) -> list[Shown]:
        taken = [each for part in parts for each in self._taken[part]]
        return [Shown(each.path, each.first, each.last, each.whole) for each in taken if each.editable]
