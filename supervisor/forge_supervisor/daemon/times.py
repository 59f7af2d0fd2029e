"""Cron lines and working windows, as instants. Right across clock changes."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo

from cronsim import CronSim
from tzlocal import get_localzone


def zone_named(name: str | None) -> tzinfo:
    """With no name, the machine's own zone."""
    return ZoneInfo(name) if name else get_localzone()


def next_start(crons: Sequence[str], zone: tzinfo, after: datetime) -> datetime | None:
    """With crontab's meaning, which APScheduler's own cron trigger does not have."""
    firsts = []
    for line in crons:
        # In the repeated autumn hour, a time that has already fired can come back as the next one.
        moments = (moment.astimezone(UTC) for moment in CronSim(line, after.astimezone(zone)))
        firsts.append(next((moment for moment in moments if moment > after), None))
    return min(filter(None, firsts), default=None)


def _spans(windows: Sequence[str], zone: tzinfo, around: datetime) -> Iterator[tuple[datetime, datetime]]:
    today = around.astimezone(zone).date()
    for window in windows:
        opens, closes = map(time.fromisoformat, window.split("-"))
        for day in (today + timedelta(days=offset) for offset in (-1, 0, 1, 2)):
            last_day = day + timedelta(days=closes <= opens)
            yield (
                datetime.combine(day, opens, zone).astimezone(UTC),
                datetime.combine(last_day, closes, zone).astimezone(UTC),
            )


def is_open(windows: Sequence[str], zone: tzinfo, now: datetime) -> bool:
    return not windows or any(opens <= now < closes for opens, closes in _spans(windows, zone, now))


def next_edge(windows: Sequence[str], zone: tzinfo, after: datetime) -> datetime | None:
    """When a window next opens or closes."""
    return min((edge for span in _spans(windows, zone, after) for edge in span if edge > after), default=None)
