import pytest

from forge_supervisor.rehearsal import Refusal, Reply, finish
from tests.agents.stages import pi
from tests.agents.staging import staged
from tests.support import source_text

pytestmark = pytest.mark.npm


def test_an_error_that_a_retry_mends_does_not_end_the_session(box):
    def play(request):
        yield Reply(calls=(pi.shell("cat code.py; touch made"),))
        yield Refusal(500, "Something broke.")
        yield finish()

    with staged(box.setup(files={"code.py": source_text(900)}, max_sessions=1), "pi", play) as model:
        box.forge("run")
    _, refused, retried = model.requests
    assert retried.whole == refused.whole
    assert len(box.events("usage")) == 2
    assert not box.events("waiting")


def test_it_does_not_compact_when_its_own_window_looks_full(box):
    def play(request):
        yield Reply(calls=(pi.shell("touch made"),))
        yield finish()

    settings = '{"compaction": {"reserveTokens": 149900, "keepRecentTokens": 1}}'
    with staged(box.setup(files={".pi/settings.json": settings}, max_sessions=1), "pi", play) as model:
        box.forge("run")
    assert len(model.requests) == 2
