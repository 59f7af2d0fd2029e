"""Which numbered headings a range such as `Tasks 1-3` or `T001 through T004` stands for."""

import bisect
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from forge_supervisor.plan.markdown.marks.headings import Label

_NUMBER = r"(?:[A-Z]++-?)?\d{1,6}+(?:[.-]\d{1,6}+)*+[a-z]?"
_UP_TO = r"(?: ?(?:[-–—−]|\.\.++|…) ?| (?:to|through|thru) )"
NAME = rf"(?:(?P<word>[^\W\d_]+?)[sS]? )?#?(?P<number>{_NUMBER})(?:{_UP_TO}(?:(?i:(?P=word)) )?#?(?P<last>{_NUMBER}))?"
"""A task, or a range of them. Only the headings can tell whether `1-3` is one number or two."""

Key = tuple[str, ...]


def _key(number: str) -> Key:
    return tuple(part.zfill(6) for part in re.findall(r"\d+|[a-z]+", number.lower()))


def _ends(match: re.Match[str]) -> tuple[Key, Key] | None:
    """The second may be shortened, as in `2.1-4`."""
    names = [match["number"], match["last"]] if match["last"] else re.split(r"(?<=\d)-", match["number"])
    if len(names) != 2:
        return None
    first, last = map(_key, names)
    if len(last) < len(first) and names[1].isdigit() and first[-1].isdigit():
        last = (*first[:-1], *last)
    return first, last


def word_of(match: re.Match[str]) -> str:
    word = (match["word"] or "").lower()
    return "story" if word == "storie" else word


class Numbers:
    def __init__(self, labels: Iterable[Label]) -> None:
        self._labels = labels

    @cached_property
    def _by_word(self) -> dict[str, tuple[list[Key], dict[Key, Label]]]:
        found: defaultdict[str, dict[Key, Label]] = defaultdict(dict)
        for named in self._labels:
            found[named.word][_key(named.number)] = named
        return {word: (sorted(labels), labels) for word, labels in found.items()}

    def is_range(self, match: re.Match[str]) -> bool:
        if _ends(match) is None:
            return False
        whole = _key(match["number"])
        is_one = any("-" in labels[whole].number for _, labels in self._by_word.values() if whole in labels)
        return bool(match["last"]) or not is_one

    def within(self, match: re.Match[str], word: str) -> list[Label]:
        """Those from the first to the last, with `3.1` and `3b` counted as part of `3`."""
        ends = _ends(match)
        if ends is None:
            return []
        if not word:
            # With no word, only both its ends show that it is not a date or a count.
            words = [each for each, (_, labels) in self._by_word.items() if labels.keys() >= set(ends)]
            if len(words) != 1:
                return []
            word = words[0]
        keys, labels = self._by_word.get(word) or self._by_word.get("") or ([], {})
        start, stop = bisect.bisect_left(keys, ends[0]), bisect.bisect_right(keys, (*ends[1], "~"))
        return [labels[key] for key in keys[start:stop]]

    def called(self, match: re.Match[str]) -> list[Label]:
        """The one heading that a single name stands for, if there is one."""
        _, labels = self._by_word.get(word_of(match), ([], {}))
        return list(filter(None, [labels.get(_key(match["number"]))]))
