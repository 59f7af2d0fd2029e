from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from forge_supervisor.daemon import times

LONDON = ZoneInfo("Europe/London")


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("line", "after", "firings"),
    [
        ("0 22 * * 1-5", "2026-01-09T23:00", ["2026-01-12T22:00", "2026-01-13T22:00"]),
        ("0 0 13 * 5", "2026-01-08T00:00", ["2026-01-09T00:00", "2026-01-13T00:00"]),
        ("30 1 * * *", "2026-10-24T12:00", ["2026-10-25T00:30", "2026-10-26T01:30"]),
        ("30 1 * * *", "2026-10-25T01:10", ["2026-10-26T01:30"]),
        ("0 0 * * *", "2026-03-28T12:00", ["2026-03-29T00:00", "2026-03-29T23:00"]),
    ],
    ids=["weekdays", "day or weekday", "once in autumn", "in the repeated hour", "no day lost in spring"],
)
def test_cron_has_crontabs_meaning(line, after, firings):
    moment = at(after)
    for firing in firings:
        moment = times.next_start([line], LONDON, moment)
        assert moment == at(firing)


def test_a_window_keeps_its_local_hours_across_a_clock_change():
    night = ["22:00-07:00"]
    opens = times.next_edge(night, LONDON, at("2026-03-28T12:00"))
    assert (opens, times.next_edge(night, LONDON, opens)) == (at("2026-03-28T22:00"), at("2026-03-29T06:00"))
    moments = ("2026-03-28T21:59", "2026-03-28T22:00", "2026-03-29T05:59", "2026-03-29T06:00")
    assert [times.is_open(night, LONDON, at(moment)) for moment in moments] == [False, True, True, False]
