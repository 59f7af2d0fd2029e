"""Estimating what model calls cost, for agents that do not say."""

import re
from dataclasses import dataclass
from functools import lru_cache

UNKNOWN_MODEL = (5.0, 0.5, 6.25, 25.0)
"""Dollars for a million tokens of input, cache reads, cache writes and output: a dear model's."""
_PROBE = 10_000


@dataclass(frozen=True)
class CallUsage:
    context: int = 0
    """All input, the cached part included."""
    cache_read: int = 0
    cache_write: int = 0


@lru_cache(maxsize=32)
def rates(model: str) -> tuple[float, ...]:
    """From the price library. The first lookup loads it, which is slow: do that off the event loop."""
    if not model:
        return UNKNOWN_MODEL
    from genai_prices import Usage, calc_price

    probes = (
        Usage(input_tokens=_PROBE),
        Usage(input_tokens=_PROBE, cache_read_tokens=_PROBE),
        Usage(input_tokens=_PROBE, cache_write_tokens=_PROBE),
        Usage(output_tokens=_PROBE),
    )
    name = re.sub(r"^.*/|\[.*", "", model)
    # A model newer than the library is priced like its family.
    for candidate in (name, re.sub(r"[-.]\d+$", "", name)):
        try:
            return tuple(float(calc_price(probe, candidate).total_price) * 1e6 / _PROBE for probe in probes)
        except (LookupError, ValueError):
            continue
    return UNKNOWN_MODEL


def price(model: str, usage: CallUsage, output: int) -> float:
    fresh = usage.context - usage.cache_read - usage.cache_write
    amounts = (fresh, usage.cache_read, usage.cache_write, output)
    return sum(amount * rate for amount, rate in zip(amounts, rates(model), strict=True)) / 1e6
