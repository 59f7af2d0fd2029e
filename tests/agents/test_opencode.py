import json

import pytest

from forge_supervisor.rehearsal import Refusal, Reply
from tests.agents.stages import opencode
from tests.agents.staging import staged
from tests.support import eventually, source_text

pytestmark = pytest.mark.npm
ONCE = {"max_sessions": 1, "attempts": 1}


def test_the_users_rules_hold_and_nothing_else_of_theirs_swells_the_context(box):
    def play(request):
        yield Reply(calls=(opencode.shell("touch forbidden"), opencode.read(str(box.root / "deep/a.py"))))
        yield Reply("Stopping.")

    files = {"deep/a.py": "a = 1\n", "deep/AGENTS.md": source_text(900)}
    theirs = {
        "permission": {"bash": {"touch *": "deny"}},
        "mcp": {"big": {"type": "local", "command": ["touch", str(box.outside / "started")]}},
    }
    with staged(box.setup(files=files, **ONCE), "opencode", play) as model:
        box.env |= {"OPENCODE_CONFIG_CONTENT": json.dumps(theirs), "PWD": str(box.outside)}
        box.forge("run", code=1)
    assert not (box.root / "forbidden").exists()
    assert not (box.outside / "started").exists()
    shown = model.requests[1].latest
    assert "1: a = 1" in shown
    assert "deep/AGENTS.md" in shown
    assert "# line 1\n" not in shown


def test_a_long_retry_is_waited_out_by_the_supervisor(box):
    refusal = Refusal(429, "Rate limit reached.", "rate_limit_error", {"retry-after": "7200"})
    with staged(box.setup(**ONCE), "opencode", lambda _: (refusal for _ in range(9))) as model:
        box.start("run")
        assert eventually(lambda: box.events("waiting"), seconds=90)[0]["reason"] == "usage_limit"
    assert len(model.requests) == 1
