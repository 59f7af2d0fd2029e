from datetime import datetime

import pytest

from forge_supervisor.agents.faults import Kind, classify
from forge_supervisor.agents.reset_times import reset_time

NOW = datetime.fromisoformat("2026-03-28T12:00:00+00:00").timestamp()


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Claude AI usage limit reached|1774710000", "2026-03-28T15:00:00+00:00"),
        ("Your limit will reset at 7pm (Asia/Tokyo).", "2026-03-29T19:00:00+09:00"),
        ("You've hit your session limit · resets 11:20am (Europe/Budapest)", "2026-03-29T11:20:00+02:00"),
        ("You've hit your weekly limit · resets Mon 12am (UTC)", "2026-03-30T00:00:00+00:00"),
        ("You've hit your weekly limit · resets Apr 2, 9am (UTC)", "2026-04-02T09:00:00+00:00"),
        (
            "You’ve hit your usage limit. Upgrade or try again in 2 days 17 hours 14 minutes.",
            "2026-03-31T05:14:00+00:00",
        ),
        ("Usage limit hit; try again at Jul 23rd, 2026 4:15 AM.", "2026-07-23T04:15:00"),
        ("You've hit your org's monthly usage limit", None),
    ],
)
def test_limit_messages_give_their_reset_time(message, expected):
    assert classify(message).kind is Kind.LIMIT
    assert reset_time(message, NOW) == (expected and datetime.fromisoformat(expected).timestamp())


def test_a_time_with_no_zone_is_the_next_such_local_time():
    until = reset_time("5-hour limit reached ∙ resets 2am", NOW)
    assert time_of_day(until) in ((2, 0), (3, 0))
    assert -900 <= until - NOW <= 25 * 3600


def time_of_day(moment):
    local = datetime.fromtimestamp(moment).astimezone()
    return local.hour, local.minute


@pytest.mark.parametrize(
    ("message", "status", "kind"),
    [
        ("Server is temporarily limiting requests (not your usage limit)", 429, Kind.OVERLOAD),
        ("Not logged in · Please run /login", None, Kind.LOGIN),
        ("insufficient_quota", 429, Kind.CREDIT),
        ("no such model", 404, Kind.SETUP),
        ("Prompt is too long", 400, None),
        ("AssertionError: the rate limiter is broken", None, None),
    ],
)
def test_other_failures(message, status, kind):
    fault = classify(message, status=status)
    assert (fault and fault.kind) == kind
