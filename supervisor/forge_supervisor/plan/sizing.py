"""What one session gets: a leaf, or its parent whole. The rule is the same in every format."""

import re
from collections.abc import Sequence

from forge_supervisor.plan.choices import Unit

MAX_LEAVES = 12
MAX_WORDS_EACH = 80
MAX_WORDS_IN_ALL = 300

_WORD = re.compile(r"\w\S+")


def takes_whole(unit: Unit, leaves: Sequence[str]) -> bool:
    """Whether a parent is one task. `leaves` are the texts of all its leaves, done or not, without their
    marks, so that no tick changes the answer."""
    if unit != "auto":
        return unit == "parent"
    words = [len(_WORD.findall(text)) for text in leaves]
    return 0 < len(words) <= MAX_LEAVES and max(words) <= MAX_WORDS_EACH and sum(words) <= MAX_WORDS_IN_ALL
