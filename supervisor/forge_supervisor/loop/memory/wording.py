"""When two remarks say the same. It errs towards "different": a repeat costs less than a lost decision."""

import functools
import re

from forge_supervisor.plan.markdown.plain import plain

Gist = tuple[str, ...]

# Signs count as words: `x < 3` is not `x > 3`, and C++ is not C.
_WORD = re.compile(r"\w+|(?<!\w)-(?=\w)|[<>=+%$]|!(?==)|(?<=\w)#")
_NOT = re.compile(r"n['’]t\b|\bnever\b")
_FILLER = frozenset(
    """a an the we i our it that is are be been was do does will shall should must
    always all also just now please""".split()  # noqa: SIM905
)
_ENDING = re.compile(r"(?<=[a-z]{2})(?:ing|ed|es|e|s)$")


@functools.lru_cache(maxsize=20_000)
def gist(text: str) -> Gist:
    """Its words in order, without case, punctuation, filler or endings."""
    words = _WORD.findall(_NOT.sub(" not", text.casefold()))
    return tuple(_ENDING.sub("", word) for word in words if word not in _FILLER) or (text,)


def gist_in_plan(lesson: str) -> Gist:
    """A lesson is escaped and may be cut on its way into `Patterns Learned`."""
    return gist(plain(lesson))
