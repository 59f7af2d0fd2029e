"""Thinking on every real, pinned agent CLI: it is counted, named, and the advice on it works."""

import json

import pytest

from forge_supervisor.agents.registry import adapter_class
from forge_supervisor.rehearsal import Reply
from tests.agents.staging import AGENTS, bare_session, stage_of, staged
from tests.support import exact_count, source_text

pytestmark = pytest.mark.slow

THOUGHT = source_text(640)
THOUGHT_TOKENS = exact_count()(THOUGHT) * 1.3
THINKING = {
    "shown": {"thinking": THOUGHT},
    "summarised": {"thinking": "I weigh it up.", "hidden_thinking": THOUGHT},
    "hidden": {"hidden_thinking": THOUGHT},
}
LESS = {
    "claude": ("claude-opus-4-6", ["--effort", "low"]),
    "codex": (None, ["-c", "model_reasoning_effort=low"]),
    "copilot": ("gpt-5", ["--reasoning-effort", "low"]),
    "opencode": (None, ["--variant", "low"]),
    "pi": (None, ["--thinking", "low"]),
}


@pytest.mark.parametrize("form", THINKING)
@pytest.mark.parametrize("name", AGENTS)
def test_a_halt_by_thinking_says_where_it_came_and_why(box, name, form):
    stage = stage_of(name)

    def play(request):
        yield Reply(calls=(stage.shell("cat code.py"),))
        yield Reply(calls=(stage.shell("true"),), **THINKING[form])

    box.give_vocabulary()
    with staged(
        box.setup(files={"code.py": source_text(150)}, max_sessions=1, attempts=1), name, play
    ) as model:
        box.forge("run", code=1)
    (ended,) = box.events("session_ended")
    assert (len(model.requests), ended["outcome"]) == (2, "halted")
    assert ended["thinking_tokens"] == pytest.approx(THOUGHT_TOKENS, rel=0.02)
    assert ended["halted_at"] == pytest.approx(ended["tokens"] + THOUGHT_TOKENS, rel=0.03)
    assert f"Thinking took about {ended['thinking_tokens']:,} tokens" in ended["detail"]
    assert adapter_class(name).less_thinking.replace("NAME", name) in ended["detail"]


async def effort_asked(box, name, own, prepare=lambda: None):
    with staged(box.setup(), name, lambda _: (Reply("Fine.") for _ in [1])) as model:
        prepare()
        await bare_session(box, name, own)
    return model.requests[0].effort


@pytest.mark.parametrize("name", [agent for agent in AGENTS if "gemini" not in str(agent)])
async def test_the_advised_arguments_reach_the_provider(box, name):
    model, args = LESS[name]
    assert f"[{', '.join(args)}]" in adapter_class(name).less_thinking
    assert '"low"' in await effort_asked(box, name, {"model": model, "args": args})


async def test_claude_codes_advised_variable_reaches_the_provider(box):
    assert '"budget_tokens":1500' in await effort_asked(
        box, "claude", {"env": {"MAX_THINKING_TOKENS": "1500"}}
    )


@pytest.mark.npm
async def test_gemini_clis_advised_setting_reaches_the_provider(box):
    stage = stage_of("gemini")
    less = {"generateContentConfig": {"thinkingConfig": {"thinkingBudget": 1500}}}
    overrides = [{"match": {"model": stage.MODEL}, "modelConfig": less}]
    settings = json.dumps(stage.SETTINGS | {"modelConfigs": {"overrides": overrides}})
    effort = await effort_asked(box, "gemini", {}, lambda: box.user_settings[0].write_text(settings))
    assert '"thinkingBudget":1500' in effort
