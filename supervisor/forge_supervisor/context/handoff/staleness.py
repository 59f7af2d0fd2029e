"""Taking out of earlier notes what later ones have overtaken.

Only a sentence that says how the work stood can go. A fact stays, since to lose one is worse than to repeat it.
"""

import re
from collections.abc import Sequence

from forge_supervisor.context.markers import sentences

_UNTESTED = re.compile(
    r"\b(?:untested|unverified|needs? (?:testing|to be (?:tested|run))|still fail\w*)\b"
    r"|(?:\bnot|n't) (?:yet )?(?:been )?(?:tested|verified)\b|(?:\bnot|n't) (?:yet run|run\b.*\byet)\b",
    re.IGNORECASE,
)
_TESTED = re.compile(
    r"\b(?:tested|verified|(?:tests?|checks?|suite|all|now) (?:\w+ )?(?:pass\w*|green))\b", re.IGNORECASE
)
_UNDONE = re.compile(
    r"\b(?:todo|wip|in progress|still (?:needs?|to)|not yet)\b"
    r"|(?:\bnot|n't) (?:done|implemented|written|added|started|finished|fixed)\b",
    re.IGNORECASE,
)
_DONE = re.compile(r"\b(?:done|implemented|written|wrote|added|finished|fixed|complete)\b", re.IGNORECASE)
_NAME = re.compile(r"`([^`]+)`|(\w+(?:[./_]\w+)+|\w+(?=\()|[A-Za-z][a-z]+[A-Z]\w*)")
_ASIDE = re.compile(r"\s*[(\[][^()\[\]]*[)\]]|(?:[,;:]| [-–—]+| but) [^,;:–—]*[^,;:–—.]")


def current(notes: Sequence[str]) -> list[str]:
    """`notes` are in the order in which they were made."""
    kept: list[str] = []
    for note in notes:
        for claim in sentences(note):
            if not (_UNTESTED.search(claim) or _UNDONE.search(claim)):
                kept = [rest for old in kept if (rest := _corrected(old, claim))]
        kept.append(note)
    return kept


def after_passing_tests(notes: Sequence[str]) -> list[str]:
    return [rest for note in notes if (rest := _without(_UNTESTED, note))]


def _corrected(note: str, claim: str) -> str:
    subjects = _names(claim)
    if _TESTED.search(claim) and (not subjects or not _names(note) or subjects & _names(note)):
        note = _without(_UNTESTED, note)
    if _DONE.search(claim):
        overtaken = [part for part in sentences(note) if _UNDONE.search(part) and _is_within(part, subjects)]
        note = " ".join(part for part in sentences(note) if part not in overtaken)
    return note


def _is_within(sentence: str, subjects: set[str]) -> bool:
    """Work on one of the things that it names does not settle the others."""
    names = _names(sentence)
    return bool(names) and names <= subjects


def _names(text: str) -> set[str]:
    return {(quoted or bare).removesuffix("()") for quoted, bare in _NAME.findall(text)}


def _without(status: re.Pattern[str], note: str) -> str:
    """Less the clause that gives the status, or else less its whole sentence."""
    trimmed = [
        _ASIDE.sub(lambda aside: "" if status.search(aside[0]) else aside[0], sentence)
        for sentence in sentences(note)
    ]
    return " ".join(sentence for sentence in trimmed if not status.search(sentence))
