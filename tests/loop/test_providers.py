"""The provider's faults are not the task's, spend is capped, and secrets stay out of what we write."""

import itertools
import json
import signal
import time
from datetime import datetime

import pytest

from forge_supervisor.rehearsal import DUMMY_KEY, Refusal, Reply, finish, shell, use
from tests.support import TWO_TASKS, WORK, eventually

pytestmark = pytest.mark.slow

QUICK = {"attempts": 1, "max_sessions": 1, "backoff": {"first": 0.05, "max": 0.2}}


@pytest.mark.parametrize(
    ("refusal", "reason"),
    [
        (Refusal(429, "Slow down", "rate_limit_error"), "usage_limit"),
        (Refusal(529, "Overloaded", "overloaded_error"), "overload"),
        (Refusal(500), "overload"),
    ],
)
def test_limits_and_overload_back_off_and_cost_no_attempt(box, refusal, reason):
    def play(request):
        while not box.events("waiting"):
            yield refusal
        yield shell("touch made")
        yield finish()

    box.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
    with box.setup(**QUICK | {"backoff": {"first": 0.5}}).model(play):
        box.forge("run")
    assert box.events("waiting")[0]["reason"] == reason


def test_a_network_error_backs_off_for_longer_each_time(box):
    with box.setup(**QUICK | {"backoff": {"first": 0.1}}).model(None):
        box.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
    box.start("run")
    eventually(lambda: len(box.events("checkpoint_saved")) >= 3)
    waits = [length for (length,) in box.query("SELECT until - started FROM waits")]
    assert waits[0] < waits[1] < waits[2]
    assert not box.events("attempt_failed")


def test_a_subscription_limit_waits_until_its_reset_across_a_restart(box):
    reset = int(time.time()) + 7200
    headers = {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-reset": str(reset),
    }
    headers["anthropic-ratelimit-unified-representative-claim"] = "five_hour"

    def play(request):
        yield Refusal(429, "Limit", "rate_limit_error", headers)

    with box.setup(**QUICK).model(play) as model:
        box.env["CLAUDE_CODE_OAUTH_TOKEN"] = box.env.pop("ANTHROPIC_API_KEY")
        for count in (1, 2):
            supervisor = box.start("run")
            eventually(lambda count=count: len(box.events("waiting")) == count)
            supervisor.send_signal(signal.SIGTERM)
            box.finish(supervisor, 143)
    assert len(model.requests) == 1
    assert 0 <= datetime.fromisoformat(box.json("status")["waiting"]["until"]).timestamp() - reset < 5
    assert "notional" in box.events("billing")[0]["account"]


def test_a_limit_in_a_commands_last_words_is_a_wait_and_patterns_are_configurable(box):
    agent = f"""case $FORGE_SESSION_ID in
1) echo "Claude AI usage limit reached|$(($(date +%s) + 1))"; exit 1;;
2) echo "Out of tea" >&2; exit 1;;
*) echo "This file explains: usage limit reached"; {WORK};; esac"""
    box.setup(agent=agent, limit_patterns=["out of tea"], **QUICK).forge("run")
    assert box.query("SELECT reason FROM waits") == [("usage_limit",)] * 2


@pytest.mark.parametrize(
    "said", ["FAILED t.py::test_rate_limit_exceeded", "AssertionError: 'Not logged in' != 'Welcome'"]
)
def test_a_failing_test_about_limits_or_logins_costs_an_attempt(box, said):
    box.setup(agent=f'echo "{said}" >&2; exit 1', **QUICK).forge("run", code=1)
    assert (len(box.events("session_started")), box.events("waiting")) == (1, [])


def test_a_tool_result_that_mentions_a_limit_is_not_one(box):
    def play(request):
        yield shell("echo 'Claude AI usage limit reached|1999999999' | tee made; exit 1")
        yield finish()

    with box.setup(**QUICK).model(play):
        box.forge("run")
    assert not box.events("waiting")


@pytest.mark.parametrize(
    ("refusal", "says"),
    [
        (Refusal(401, "invalid x-api-key", "authentication_error"), "/login"),
        (
            Refusal(
                400, "Your credit balance is too low to access the Anthropic API.", "invalid_request_error"
            ),
            "Add credit",
        ),
        (None, "/login"),
    ],
    ids=["bad key", "no credit", "not logged in"],
)
def test_an_agent_that_cannot_work_ends_the_run_and_says_what_to_do(box, refusal, says):
    with box.setup(drop_env=[] if refusal else ["ANTHROPIC_API_*"]).model(
        lambda _: (refusal for _ in range(99))
    ) as model:
        assert says in box.forge("run", code=3).stderr
    assert len(model.requests) <= 3
    assert box.json("tasks")[0]["state"] == "open"
    assert not box.events("attempt_failed")


def test_a_denied_path_blocks_its_task_and_is_named(box):
    def play(request):
        yield shell("touch made")
        yield use("Write", file_path=".vscode/settings.json", content="{}")
        yield finish()

    with box.setup().model(play):
        assert "Write on `.vscode/settings.json`" in box.forge("run", code=1).stdout


@pytest.mark.parametrize("path", [".husky/pre-commit", ".claude/settings.json"])
def test_a_task_that_tries_only_a_protected_path_is_blocked_and_the_next_one_runs(box, path):
    def play(request):
        if "# Task 1" in request.prompt:
            yield use("Write", file_path=path, content="{}")
            yield shell(f"mkdir -p {path.partition('/')[0]} && echo x > {path}")
            yield shell(f"touch {path}")
        else:
            yield shell("touch made")
        yield finish()

    with box.setup(TWO_TASKS, keep_going=True).model(play):
        assert f"Write on `{path}`" in box.forge("run", code=1).stdout
    assert [task["state"] for task in box.json("tasks")] == ["blocked", "done"]


def test_every_tool_denied_ends_the_run_and_charges_no_task(box):
    def play(request):
        yield shell("touch made")
        yield use("Write", file_path="made", content="x")
        yield finish()

    hooks = {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "exit 2"}]}]}}
    with box.setup(files={".claude/settings.json": json.dumps(hooks)}, verify=["true"]).model(play):
        assert "denied: Bash, Write" in box.forge("run", code=3).stderr
    assert not box.events("attempt_failed")


@pytest.mark.parametrize("cap", [{"max_cost": 0.05}, {"daily_cost": 0.05}, {"total_tokens": 20_000}], ids=str)
def test_a_cap_acts_in_mid_session_and_survives_a_restart(box, cap):
    def play(request):
        yield from (shell(f"echo {n}") for n in itertools.count())

    with box.setup(budgets=cap, **QUICK).model(play) as model:
        assert "cap" in box.forge("run", code=1).stdout
        calls = len(model.requests)
        box.forge("run", code=1)
    assert 2 <= calls == len(model.requests) <= 10
    assert box.json("tasks")[0]["state"] == "open"
    assert "ANTHROPIC_API_KEY" in box.events("billing")[0]["account"]


def test_cost_is_the_agents_own_figure_or_else_marked_as_an_estimate(box):
    def play(request):
        yield Reply("No.")

    with box.setup(**QUICK).model(play):
        box.forge("run", code=1)
    box.forge("retry", "1")
    box.forge("run", "--agent-command", box.agent(WORK), "--model", "gpt-4o")
    reported, estimated = box.events("session_ended")
    assert (reported["cost_estimated"], estimated["cost_estimated"]) == (False, True)
    assert estimated["cost"] == pytest.approx(estimated["tokens"] * 2.5e-6, rel=0.01)


def test_keys_and_terminal_escapes_reach_nothing_that_we_write(box):
    plan = "## Current State\n- Task: 1\n\n## Tasks\n" + TWO_TASKS.replace(
        "other", "\x1b[31mother\x1b]0;title\x07"
    )
    agent = rf"""printf 'Lesson: key %s\nDecision: \033[2J%s\n' "$ANTHROPIC_API_KEY" "$ANTHROPIC_API_KEY"; {WORK}"""
    check = r"""[ "$FORGE_TASK_ID" != 2 ] || { printf '\033[1m'; env; false; }"""
    done = box.setup(plan, agent, verify=[check], attempts=2).forge("run", code=1)
    shown = [done.stdout, done.stderr, box.git("log"), box.prompt(3)]
    shown += [
        box.forge(*command.split()).stdout for command in ("tasks", "status", "logs", "checkpoint show 1")
    ]
    stored = [
        path.read_bytes() for path in [*box.state.rglob("*"), box.root / "progress.md"] if path.is_file()
    ]
    assert "[redacted ANTHROPIC_API_KEY]" in box.read()
    assert not any(DUMMY_KEY in text or "\x1b" in text for text in shown)
    assert not any(DUMMY_KEY.encode() in data for data in stored)
    assert box.state.stat().st_mode & 0o077 == 0
