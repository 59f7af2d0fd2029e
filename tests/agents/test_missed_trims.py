"""An agent that takes our shorter result and sends the model the whole."""

import shlex
import sys

import pytest

from forge_supervisor.agents.session.monitor import Monitor
from forge_supervisor.rehearsal import Reply, bundled_claude
from tests.agents.staging import AGENTS, bare_session, stage_of, staged
from tests.support import source_text

pytestmark = pytest.mark.slow

FILES = {f"{n}.log": source_text(300, n) for n in range(9)}
# Stands between us and Claude Code, which then behaves as a release from before these two features.
DEAF = """import sys
for line in sys.stdin:
    print(line.replace("updatedToolOutput", "unheard").replace('"PostToolBatch": [', '"Setup": ['), end="", flush=True)
"""


def greedy(name):
    return lambda _: (Reply(calls=(stage_of(name).shell(f"cat {path}"),)) for path in FILES)


@pytest.mark.parametrize("name", AGENTS)
async def test_a_missed_trim_is_reported_and_not_claimed_and_the_ceiling_holds(box, name, monkeypatch):
    shape, emit, seen = Monitor.shape, Monitor.emit, []

    async def in_vain(monitor, result):
        await shape(monitor, result)
        return result

    monkeypatch.setattr(Monitor, "shape", in_vain)
    monkeypatch.setattr(Monitor, "emit", lambda monitor, event: (seen.append(event), emit(monitor, event)))
    with staged(box.setup(files=FILES), name, greedy(name)) as model:
        outcome = await bare_session(box, name)
    assert {event.took for event in seen if event.name == "trim_checked"} == {False}
    assert sum(event.name == "caution" and "did not take" in event.message for event in seen) == 1
    assert "result_trimmed" not in [event.name for event in seen]
    assert outcome.ending == "halted"
    assert max(request.task_tokens for request in model.requests) <= 15_000


def test_claude_code_without_the_hooks_is_noticed_and_trusted_again_once_a_trim_takes(box):
    script = box.outside / "deaf.py"
    script.write_text(DEAF)
    old = box.write(
        "../old-claude",
        f'#!/bin/bash\nexec {bundled_claude()} "$@" < <({shlex.join([sys.executable, str(script)])})\n',
        executable=True,
    )
    agents = {"claude": {"command": [str(old)]}}
    with staged(box.setup(files=FILES, agents=agents, max_sessions=1), "claude", greedy("claude")) as model:
        box.forge("run", code=1)
        assert max(request.task_tokens for request in model.requests) <= 15_000
        assert box.query("SELECT value FROM facts WHERE key = 'trims_take:claude'") == [("false",)]
        assert not box.events("result_trimmed")
        old.write_text(f'#!/bin/bash\nexec {bundled_claude()} "$@"\n')
        box.write("0.log", source_text(120))
        box.forge("retry", "1")
        box.forge("run", code=1)
    assert box.events("trim_checked")[-1]["took"]
    assert box.events("result_trimmed")
