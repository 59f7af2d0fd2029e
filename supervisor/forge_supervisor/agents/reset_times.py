"""Reading when a usage limit ends from the message that announces it."""

import contextlib
import re
from datetime import datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

_EPOCH = re.compile(r"\|(\d{10})\b")
_SPAN = re.compile(
    r"(?:again|retry|resets?) (?:in|after) ((?:\d+(?:\.\d+)? ?[dhms][a-z]*[, ]*(?:and )?)+)", re.I
)
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_CLOCK = re.compile(
    r"(?:resets?|again)(?: at| on)? "
    rf"(?:(?P<weekday>{'|'.join(_WEEKDAYS)})[a-z]*,? (?:at )?)?"
    rf"(?:(?P<month>{'|'.join(_MONTHS)})[a-z]* (?P<day>\d{{1,2}})(?:st|nd|rd|th)?,? (?:(?P<year>\d{{4}}),? )?(?:at )?)?"
    r"(?P<hour>\d{1,2})(?=:|\s?[ap]m)(?::(?P<minute>\d\d))?\s?(?P<half>[ap]m)?(?: ?\((?P<zone>[\w/+-]+)\))?",
    re.I,
)
JUST_PASSED = timedelta(minutes=15)
"""A time of day this recently gone is today's reset running late, not tomorrow's."""


def reset_time(message: str, now: float) -> float | None:
    if found := _EPOCH.search(message):
        return float(found[1])
    if found := _SPAN.search(message):
        parts = re.findall(r"(\d+(?:\.\d+)?) ?(ms|mil|[dhms])", found[1].lower())
        return now + sum(float(number) * _SECONDS.get(unit, 0.001) for number, unit in parts)
    if found := _CLOCK.search(message):
        with contextlib.suppress(ValueError):
            return _next(found, now).timestamp()
    return None


def _next(found: re.Match[str], now: float) -> datetime:
    zone: tzinfo | None = None
    if found["zone"]:
        with contextlib.suppress(KeyError, ValueError, OSError):
            zone = ZoneInfo(found["zone"])
    # With no zone the time stays naive, so that adding a day keeps the local hour across a clock change.
    today = datetime.fromtimestamp(now, zone)
    hour = int(found["hour"])
    if found["half"]:
        hour %= 12
        if found["half"].lower() == "pm":
            hour += 12
    moment = today.replace(hour=hour, minute=int(found["minute"] or 0), second=0, microsecond=0)
    if found["month"]:
        month = _MONTHS.index(found["month"].lower()) + 1
        year = int(found["year"] or today.year + (today.month - month > 6))
        return moment.replace(year=year, month=month, day=int(found["day"]))
    weekday = _WEEKDAYS.index(found["weekday"].lower()) if found["weekday"] else None
    while moment < today - JUST_PASSED or weekday not in (None, moment.weekday()):
        moment += timedelta(days=1)
    return moment
