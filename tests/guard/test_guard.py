import math

from hypothesis import given, settings
from hypothesis import strategies as st

from forge_supervisor.guard import Action, Guard, Limits, Meter

LIMITS = Limits(ceiling=15_000, critical=14_000, warning=12_000, target=8000, max_context=30_000)


def started(overhead=4000):
    guard = Guard(LIMITS, Meter(500, exact=True))
    guard.meter.called(overhead + 700)
    return guard


def test_the_overhead_is_the_first_call_less_our_prompt():
    assert started().meter.overhead == 4000


def test_the_lines_are_at_12k_and_14k_task_tokens():
    guard, actions = started(), []
    for tokens in (11_999, 12_000, 13_999, 14_000):
        guard.meter.called(4000 + tokens)
        actions.append(guard.decide())
    assert actions == [Action.PASS, Action.WARN, Action.WARN, Action.HALT]


def test_a_large_overhead_brings_the_lines_down_under_max_context():
    assert started(overhead=20_000).line("critical") == 9000


def test_the_factor_follows_the_provider_but_an_estimator_stays_cautious():
    for exact, density, factor in ((True, 1.0, 1.2), (True, 2.0, 2.16), (False, 0.6, 1.4)):
        meter = Meter(500, exact=exact)
        meter.called(3000)
        meter.replied(100)
        meter.add("a", 988)
        meter.called(3100 + int(1000 * density))
        assert math.isclose(meter.factor, factor)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.floats(0.8, 1.45),
    st.lists(
        st.tuples(st.integers(1, 4000), st.lists(st.integers(1, 50_000), min_size=1, max_size=12)),
        max_size=30,
    ),
)
def test_no_call_that_the_guard_lets_go_is_over_the_ceiling(density, turns):
    guard, context = started(), 4700
    for reply, results in turns:
        guard.meter.replied(reply)
        context += reply
        for index, size in enumerate(results):
            shown = min(size, guard.allowance())
            guard.meter.add(str(index), shown)
            context += math.ceil(shown * density) + 5
        if guard.decide() is Action.HALT:
            return
        assert context - 4000 <= 15_000
        guard.meter.called(context)
