"""What real providers and gateways do that a well-behaved script does not, on each CLI that can meet it."""

import itertools
import time
from dataclasses import replace

import pytest

from forge_supervisor.agents.faults import Kind
from forge_supervisor.rehearsal import Refusal, Reply, extra_usage, finish
from tests.agents.staging import AGENTS, bare_session, stage_of, staged
from tests.support import TWO_TASKS, eventually, source_text

pytestmark = pytest.mark.slow

QUICK = {"attempts": 1, "max_sessions": 1, "backoff": {"first": 0.05, "max": 0.1}}
FILTERED = Refusal(400, "Output blocked by content filtering policy", "invalid_request_error")
OVERLOADED = Refusal(529, "Overloaded", "overloaded_error")
SUBSCRIBERS = ["claude", "codex"]


def run(name, command, **how):
    return Reply(calls=(stage_of(name).shell(command),), **how)


def subscribe(box):
    if key := box.env.pop("ANTHROPIC_API_KEY", None):
        box.env["CLAUDE_CODE_OAUTH_TOKEN"] = key


@pytest.mark.parametrize("name", SUBSCRIBERS)
def test_extra_usage_hands_off_and_waits_for_the_reset_at_no_cost(box, name):
    reset = int(time.time()) + 3 * 86400

    def play(request):
        yield from (run(name, f"touch made{n}", headers=extra_usage(reset)) for n in range(9))

    with staged(box.setup(**QUICK), name, play) as model:
        subscribe(box)
        box.start("run")
        assert box.wait_for("waiting")["reason"] == "usage_limit"
    assert len(model.requests) == 1
    assert box.query("SELECT round(until) FROM waits") == [(reset + 1,)]
    assert "budgets.extra_usage" in box.events("waiting")[0]["detail"]
    assert box.events("checkpoint_saved")
    assert not box.events("attempt_failed")


def test_work_that_the_first_charged_call_finishes_is_kept(box):
    def play(request):
        yield run("claude", "touch made")
        yield replace(finish(), headers=extra_usage(int(time.time()) + 3600))

    with staged(box.setup(TWO_TASKS, **QUICK), "claude", play) as model:
        subscribe(box)
        box.start("run")
        box.wait_for("waiting", reason="usage_limit")
    assert (len(box.events("task_done")), len(model.requests)) == (1, 2)


@pytest.mark.parametrize("name", SUBSCRIBERS)
def test_allowed_extra_usage_goes_on_through_an_overload_and_up_to_the_cap(box, name):
    headers = extra_usage(int(time.time()) + 3 * 86400)

    def play(request):
        yield run(name, "true", headers=headers)
        while not box.query("SELECT * FROM waits"):
            yield replace(OVERLOADED, headers=headers)
        yield from (run(name, f"echo {n}", headers=headers) for n in itertools.count())

    with staged(box.setup(budgets={"extra_usage": True, "max_cost": 0.1}, **QUICK), name, play):
        subscribe(box)
        assert "cap of $0.1" in box.forge("run", code=1).stdout
    assert box.query("SELECT reason FROM waits") == [("overload",)]
    assert "billed to the" in box.events("extra_usage")[0]["message"]


@pytest.mark.parametrize("answer", [FILTERED, Reply("So", breaks_off=FILTERED)], ids=["400", "in mid-stream"])
@pytest.mark.parametrize("name", AGENTS)
async def test_an_unknown_fault_is_not_taken_for_an_outage(box, name, answer):
    with staged(box.setup(), name, lambda _: itertools.repeat(answer)):
        fault = (await bare_session(box, name)).fault
    assert fault.kind is Kind.UNKNOWN, fault
    # Gemini CLI drops the words of an error that comes after the first chunk.
    if name != "gemini" or answer is FILTERED:
        assert FILTERED.message in fault.message


@pytest.mark.parametrize("name", AGENTS)
async def test_a_provider_that_cannot_be_reached_is_an_outage(box, name):
    with staged(box.setup(), name, None):
        pass
    fault = (await bare_session(box, name)).fault
    assert fault.kind is Kind.OVERLOAD, fault


def test_an_unknown_fault_blocks_its_task_and_the_next_one_runs(box):
    def play(request):
        while "# Task 1" in request.prompt:
            yield FILTERED
        yield run("claude", "touch made")
        yield finish()

    with staged(box.setup(TWO_TASKS, keep_going=True, **QUICK), "claude", play):
        box.forge("run", code=1)
    assert [task["state"] for task in box.json("tasks")] == ["blocked", "done"]
    assert len(box.events("session_started")) == 4
    assert FILTERED.message in box.events("task_blocked")[0]["reason"]
    assert not box.events("attempt_failed")


def test_an_unknown_fault_in_a_review_blocks_the_task(box):
    def play(request):
        while "Bash" not in request.tools:
            yield FILTERED
        yield run("claude", "touch made")
        yield finish()

    with staged(box.setup(review={"enabled": True}, **QUICK), "claude", play):
        box.forge("run", code=1)
    assert [event["kind"] for event in box.events("session_started")] == ["work", *["review"] * 3]
    assert FILTERED.message in box.events("task_blocked")[0]["reason"]


def test_an_unknown_fault_of_a_command_uses_up_its_attempts(box):
    box.setup(agent=f"echo 'API Error: 400 {FILTERED.message}' >&2; exit 1", attempts=2).forge("run", code=1)
    assert len(box.events("session_started")) == 2
    assert FILTERED.message in box.events("task_blocked")[0]["reason"]


RETIRED = "This client is no longer supported for Gemini Code Assist for individuals."


@pytest.mark.parametrize(
    ("name", "refusal", "says"),
    [
        ("codex", Refusal(429, "You exceeded your current quota.", "insufficient_quota"), "Add credit"),
        pytest.param("gemini", Refusal(400, RETIRED), RETIRED, marks=pytest.mark.npm),
    ],
)
def test_no_credit_and_a_retired_login_end_the_run(box, name, refusal, says):
    with staged(box.setup(**QUICK), name, lambda _: itertools.repeat(refusal)):
        assert says in box.forge("run", code=3).stderr
    assert len(box.events("session_started")) == 1


def test_a_lost_login_is_found_above_a_stack_trace(box):
    frames = "\n".join(f"    at step{n} (file:///cli/setup.js:{n}:9)" for n in range(6))
    fields = " {\n  ineligibleTiers: [\n    {\n      tierId: 'free-tier'\n    }\n  ]\n}"
    box.setup(agent=f'echo "IneligibleTierError: {RETIRED}\n{frames}{fields}" >&2; exit 1')
    assert RETIRED in box.forge("run", code=3).stderr


# Gemini CLI does not make such a call again.
@pytest.mark.parametrize("name", [name for name in AGENTS if getattr(name, "values", ()) != ("gemini",)])
def test_the_thinking_of_a_call_that_is_made_again_is_metered(box, name):
    thought = source_text(800)

    def play(request):
        yield run(name, "touch made")
        yield Reply("So", breaks_off=OVERLOADED)
        yield from (run(name, "true", hidden_thinking=thought) for _ in range(3))

    with staged(box.setup(**QUICK | {"backoff": {"first": "1h"}}), name, play) as model:
        box.env["CLAUDE_CODE_MAX_RETRIES"] = "2"
        if name == "codex":
            (config,) = box.user_settings
            config.write_text(config.read_text().replace("stream_max_retries = 0", "stream_max_retries = 1"))
        box.start("run")
        (ended,) = eventually(lambda: box.events("session_ended"), seconds=120)
    assert (ended["outcome"], len(model.requests)) == ("halted", 3), ended
    assert ended["thinking_tokens"] > 12_000
    assert model.requests[2].stream == (name != "claude")


def test_a_gateways_late_figures_hold_the_ceiling_and_count_as_spend(box):
    def play(request):
        yield from (
            run("claude", f"tail -n +{n + 1} code.py | head -n 40", late_usage=True)
            for n in range(0, 900, 40)
        )

    box.setup(files={"code.py": source_text(900)}, session={"ceiling": 22_000}, **QUICK)
    with staged(box, "claude", play) as model:
        box.forge("run", "--count", "context", code=1)
    contexts = [request.context for request in model.requests]
    assert 17_000 < max(contexts) <= 22_000
    assert [event["context"] for event in box.events("usage")] == contexts
    assert box.query("SELECT input_tokens FROM sessions") == [(sum(contexts),)]
    assert not any("no usage figure" in caution["message"] for caution in box.events("caution"))


def test_a_breach_that_only_a_late_figure_shows_is_reported(box):
    def play(request):
        yield run("claude", "cat code.py", late_usage=True)
        yield run("claude", "true", late_usage=True)

    session = {"guard": False, "ceiling": 6000}
    box.setup(files={"code.py": source_text(60)}, session=session, **QUICK)
    with staged(box, "claude", play):
        box.forge("run", "--count", "context", code=1)
    assert box.events("zone_changed")[0]["zone"] == "breach"
    assert box.events("zone_changed")[0]["tokens"] == box.events("usage")[0]["context"]
