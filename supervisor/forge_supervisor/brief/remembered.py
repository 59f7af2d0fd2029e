"""Which decisions and lessons a brief has room for."""

from collections.abc import Sequence

from forge_supervisor.config import Settings
from forge_supervisor.context.tokens import Counter
from forge_supervisor.guard import START_FACTOR, Limits

DECISIONS_SHARE, PATTERNS_SHARE = 0.11, 0.15
MOST_TRIED = 200


def brief_budget(settings: Settings, limits: Limits) -> int:
    """In our tokens."""
    budget = settings.brief.budget
    return int((limits.ceiling // 4 if budget is None else budget) / START_FACTOR)


def with_room(
    decisions: Sequence[str], lessons: Sequence[str], budget: int, left: int, count: Counter
) -> dict[str, list[str]]:
    """By template variable. `left` is what a long task or a handoff leaves of the budget."""
    return {
        "decisions": _newest(decisions, min(left // 3, int(budget * DECISIONS_SHARE)), count),
        "patterns": _newest(lessons, min(left // 3, int(budget * PATTERNS_SHARE)), count),
    }


def _newest(texts: Sequence[str], room: int, count: Counter) -> list[str]:
    """One that could never fit is passed over, so that it does not keep out all before it."""
    kept, left = [], room
    for text in reversed(texts[-MOST_TRIED:]):
        cost = count(text) + 2
        if cost > room:
            continue
        if cost > left:
            break
        left -= cost
        kept.append(text)
    return kept[::-1]
