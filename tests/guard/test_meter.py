import pytest

from forge_supervisor.guard import Meter


@pytest.mark.parametrize(
    ("shown", "output", "reported", "thinking"),
    [
        (50, 5000, 4321, 4321),
        (50, 5000, 0, 4860),
        (0, 400, 0, 260),
        (None, 5000, 0, 4860),
        (None, 400, 0, 0),
        (1000, 0, 0, 1400),
    ],
    ids=["reported", "summarised", "withheld", "no sign", "our own error", "no usage"],
)
def test_thinking_is_the_providers_figure_or_what_the_reply_leaves_over(shown, output, reported, thinking):
    meter = Meter(100, exact=True)
    for _ in range(2):
        meter.called(1000)
        meter.add_reply(100)
        if shown is not None:
            meter.add_reply(shown, thinking=True)
        meter.replied(output, reported)
    assert meter.thinking == 2 * thinking
