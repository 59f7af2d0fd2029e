"""Token counts and durations as people write them."""

import re

TOKENS = re.compile(r"(\d{1,3}(?:[, ]\d{3}(?!\d)){1,4}|\d{1,12})(\.\d{1,6})?(?: ?([kKM])(?![A-Za-z]))?")
_DURATION = re.compile(
    r"(?i)(\d{1,6}(?:\.\d{1,3})?) ?(m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?)(?![a-z])"
)
_MINUTES = {"m": 1, "h": 60, "d": 8 * 60}


def token_value(match: re.Match[str]) -> int:
    scale = {"k": 1_000, "m": 1_000_000}.get((match[3] or "").lower(), 1)
    return round(float(re.sub("[, ]", "", match[1]) + (match[2] or "")) * scale)


def tokens(text: str) -> int | None:
    """`~4K`, `8,234`, `1.2M`. A range counts as its upper end."""
    match = TOKENS.search(text)
    if match is None or text[: match.start()].endswith("$"):
        return None
    if dash := re.match(r" ?(?:[-–]|to) ?", text[match.end() :]):
        match = TOKENS.match(text, match.end() + dash.end()) or match
    return token_value(match)


def write_tokens(count: int, *, like: str) -> str:
    """In the style of `like` where that loses nothing: the next task adds to this figure."""
    if like[-1:] in ("k", "K") and count and count % 100 == 0:
        return f"{count / 1000:.1f}".removesuffix(".0") + like[-1]
    return f"{count:,}"


def minutes(text: str) -> int | None:
    """`5 minutes`, `10-20 min`, `1h 30m`. A day is a working day."""
    units = {unit[0].lower(): float(number) for number, unit in _DURATION.findall(text.partition("(")[0])}
    return round(sum(number * _MINUTES[unit] for unit, number in units.items())) if units else None
