import json

import pytest

from forge_supervisor.rehearsal import Refusal, Reply, finish, shell
from tests.support import DONE, WORK, alive

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("agent", "limit"),
    [("sleep 600", "idle"), ("while sleep 0.1; do echo .; done", "session")],
)
def test_a_silent_or_an_endless_agent_times_out(box, agent, limit):
    box.setup(agent=f'echo $$ > "$OUT/agent"; {agent}', attempts=1, timeouts={limit: 1})
    supervisor = box.start("run")
    process = box.process_in("agent")
    assert f"timeouts.{limit}" in box.finish(supervisor, 1).stdout
    assert not alive(process)


def test_a_check_times_out(box):
    box.setup(agent=WORK, attempts=1, verify=["[ ! -e task-1.txt ] || yes"], timeouts={"check": 0.5}).forge(
        "run", code=1
    )
    assert box.events("check_failed")[0]["status"] == "timed out"


@pytest.mark.parametrize("after", ["sleep 600", "sleep 600 &"])
def test_an_agent_that_hangs_after_its_result_is_ended_and_its_work_checked(box, after):
    box.setup(agent=f"{WORK}; {after}", timeouts={"stop": 0.3}).forge("run")
    assert "[x]" in box.read()


def test_the_idle_timer_allows_for_a_running_tool_and_for_retries(box):
    def play(request):
        yield shell("sleep 4; touch made")
        yield Refusal(529, "Overloaded", "overloaded_error", {"retry-after": "4"})
        yield finish()

    with box.setup(attempts=1, timeouts={"idle": 3}).model(play):
        box.forge("run")
    assert len(box.events("session_started")) == 1


def test_silence_after_a_tool_result_times_out(box):
    def play(request):
        yield shell("true")
        yield Reply("Too late.", delay=120)

    with box.setup(attempts=1, timeouts={"idle": 2}).model(play):
        assert "timeouts.idle" in box.forge("run", code=1).stdout


@pytest.mark.parametrize("flood", ["yes", "head -c 100000000 /dev/zero | tr '\\0' x", "cat /dev/urandom"])
def test_a_flood_is_cut_off_at_the_critical_line(box, flood):
    box.setup(agent=f"{flood}; {WORK}", attempts=1).forge("run", code=1)
    assert box.events("session_ended")[0]["outcome"] == "halted"


def test_a_flood_on_standard_error_and_invalid_utf8_do_no_harm(box):
    box.setup(agent=rf"head -c 50000000 /dev/zero >&2; printf '\377\376\n'; touch made; {DONE}").forge("run")
    assert "[x]" in box.read()


@pytest.mark.parametrize(("size", "code"), [(200_000, 0), (100_000_000, 1)])
def test_junk_and_unknown_events_in_claudes_stream_do_not_crash_us(box, size, code):
    junk = [
        {"type": "novel"},
        {"type": "assistant", "message": 3},
        {"type": ["x"]},
        {"type": "system", "subtype": "hook_response"},
        [1],
    ]
    result = {"type": "result", "result": "<promise>TASK COMPLETE</promise>"}
    box.write(
        "../junk", b"\xff\xfe not json\n" + "".join(json.dumps(event) + "\n" for event in junk).encode()
    )
    script = box.write(
        "../odd-claude",
        f"#!/bin/sh\n[ $1 = --version ] && exit\ncat $OUT/junk; head -c {size} /dev/zero; echo; touch made; echo '{json.dumps(result)}'; sleep 600",
        executable=True,
    )
    box.setup(
        attempts=1, max_sessions=1, agents={"claude": {"command": [str(script)]}}, timeouts={"stop": 0.3}
    )
    box.forge("run", code=code)
    assert ("[x]" in box.read()) == (code == 0)
