"""Counting text in cl100k tokens: exactly with the vocabulary, cautiously without it."""

import math
import re
from collections.abc import Mapping
from pathlib import Path

from forge_supervisor.context.tokens import vocabulary

SLICE = 2048
"""Text is counted in slices. A long run of one character makes tiktoken slow, and at last makes it panic."""
SAMPLE = 256

_COMMON = "[bcdfghlmnprst]"
# One match for each token of text that the vocabulary has no words for. Real words take fewer.
_PIECE = re.compile(
    rf"[ ._]?[A-Zvwk]?{_COMMON}{{0,2}}[aeiouy]{{1,2}}{_COMMON}{{0,2}}"  # a syllable,
    r"(?:(?:[vk]?e[sdr]?|i?ons?|ings?|ly|[ae]nts?|able|al|ure|ut|urn)\b)?"  # with a common ending
    rf"|[ ._]?[A-Za-z]{_COMMON}?"  # a letter or two of base64
    r"|\d{1,3}| {2,16}(?= )|-{3,8}|={3,8}|\*{3,8}"
    r"| ?[^\w\s][\"',:;)]?\n?|\r?\n|.",
    re.DOTALL | re.ASCII,
)
# What a character costs beyond the one piece that it is counted as. Others cost a token a byte.
_SCRIPTS = (
    (re.compile("[\u0400-\u045f\u2010-\u2026\u3000-\u3011\uff01-\uff1f]+"), 0.1),
    (re.compile("[\u3041-\u30ff]+"), 0.5),
    (re.compile("[\u4e00-\u9fff\uac00-\ud7a3]+"), 1.4),
)


def estimate(text: str) -> int:
    tokens = float(len(_PIECE.findall(text)))
    if not text.isascii():
        for script, extra in _SCRIPTS:
            rest = script.sub("", text)
            tokens += (len(text) - len(rest)) * extra
            text = rest
        tokens += len(text.encode(errors="replace")) - len(text)
    return math.ceil(tokens)


class Counter:
    def __init__(self, vocabulary_file: Path | None = None) -> None:
        self._encoding = vocabulary.load(vocabulary_file) if vocabulary_file else None

    @classmethod
    def best(cls, environment: Mapping[str, str]) -> "Counter":
        return cls(vocabulary.find(environment))

    @property
    def exact(self) -> bool:
        return self._encoding is not None

    def __call__(self, text: str) -> int:
        return sum(self._count(text[at : at + SLICE]) for at in range(0, len(text), SLICE))

    def _count(self, text: str) -> int:
        return len(self._encoding.encode_ordinary(text)) if self._encoding else estimate(text)

    def up_to(self, text: str, limit: int) -> int:
        """The count if it is within `limit`, else a projection above it. The work is bounded by `limit`."""
        tokens = 0
        for at in range(0, len(text), SLICE):
            if tokens > limit:
                return tokens * len(text) // at
            tokens += self._count(text[at : at + SLICE])
        return tokens

    def roughly(self, text: str) -> int:
        """From three samples. For reporting what was saved, never for the meter."""
        if len(text) <= 3 * SAMPLE:
            return self(text)
        starts = (0, (len(text) - SAMPLE) // 2, len(text) - SAMPLE)
        return sum(self._count(text[at : at + SAMPLE]) for at in starts) * len(text) // (3 * SAMPLE)

    def reach(self, text: str, budget: int, *, from_end: bool = False) -> int:
        """How many characters from one end of `text` fit in `budget` tokens."""
        taken, step = 0, SLICE
        while taken < len(text) and step >= 8 and budget > 0:
            step = min(step, max(8, budget * 2))
            stop = len(text) - taken
            piece = text[max(0, stop - step) : stop] if from_end else text[taken : taken + step]
            if (tokens := self._count(piece)) <= budget:
                taken, budget = taken + len(piece), budget - tokens
            else:
                step = len(piece) * budget * 9 // (tokens * 10)
        return taken
