"""Killing and freezing workers, the supervisor and the server: on one machine, and across network namespaces."""

import signal

import pytest

from tests.cluster.rig import HOLD, independent
from tests.support import DONE, ONE_TASK, WORK, alive, eventually

pytestmark = pytest.mark.slow

HALF_ON_A = f'echo "$WORKER" >> made; if [ $WORKER = a ]; then {HOLD}; echo late >> made; fi; {DONE}'
ONE_TRY = {"attempts": 1, "max_sessions": 1, "verify": ["true"]}


@pytest.fixture
def rig(frail_rig):
    return frail_rig


def waiting_for(box):
    return (box.json("status")["waiting"] or {}).get("reason")


def go(box):
    (box.outside / "go").touch()


def half_done_on_a(box, rig):
    box.setup(ONE_TASK, HALF_ON_A, **ONE_TRY)
    first, process = rig.worker("a"), rig.start()
    agent = box.process_in("agent-on-a")
    eventually(lambda: rig.pushed("made"))
    return first, process, agent


def test_a_killed_workers_task_goes_on_from_its_checkpoint(box, rig):
    first, process, agent = half_done_on_a(box, rig)
    first.kill()
    eventually(lambda: not alive(agent))
    rig.worker("b")
    box.finish(process)
    assert box.read("made") == "a\nb\n"
    assert [event["worker"] for event in box.events("worker_lost")] == ["a"]
    assert box.query("SELECT worker, outcome FROM sessions") == [("a", "worker_lost"), ("b", "complete")]
    assert not box.events("attempt_failed")
    assert rig.refs() == []


def test_a_killed_workers_check_runs_again_elsewhere(box, rig):
    box.setup(
        ONE_TASK, WORK, attempts=1, verify=[f'[ -z "$FORGE_TASK_ID" ] || [ $WORKER = b ] || {{ {HOLD}; }}']
    )
    first, process = rig.worker("a"), rig.start()
    check = box.process_in("agent-on-a")
    first.kill()
    rig.worker("b")
    box.finish(process)
    assert not alive(check)
    assert [event["worker"] for event in box.events("check_passed")] == ["b"]
    assert len(box.events("session_started")) == 1


def test_a_worker_that_comes_back_after_its_task_was_given_away_lands_nothing(box, rig):
    first, process, agent = half_done_on_a(box, rig)
    if rig.network:
        rig.network.cable("a", "down")
    else:
        first.process.send_signal(signal.SIGSTOP)
    go(box)
    eventually(lambda: not alive(agent))
    rig.worker("b")
    box.finish(process)
    if rig.network:
        rig.network.cable("a", "up")
    else:
        first.process.send_signal(signal.SIGCONT)
    eventually(lambda: "was called off" in first.said, 90)
    assert box.read("made") == "a\nb\n"
    assert (len(box.subjects()), box.status(), rig.refs()) == (2, "", [])


def test_a_restarted_supervisor_collects_what_finished_and_joins_what_still_runs(box, rig):
    agent = f'echo "$FORGE_TASK_ID" >> "$OUT/ran"; until [ -e "$OUT/go-$FORGE_TASK_ID" ]; do sleep 0.05; done; {WORK}'
    box.setup(independent(2), agent, **ONE_TRY)
    worker, process = rig.worker("a", "--jobs", "2"), rig.start("--jobs", "2")
    box.wait_for("session_started", 2)
    process.kill()
    box.finish(process, None)
    (box.outside / "go-1").touch()
    eventually(lambda: rig.pushed("task-1.txt"))
    assert "was left on a, and may still run" in box.forge("status").stdout
    # A command that recovers on its own must leave the sessions to the next run.
    box.forge("tell", "Take care")
    box.forge("retry", "1")
    process = rig.start("--jobs", "2")
    # It lands while the other is still being waited for.
    box.wait_for("task_done", task="1")
    (box.outside / "go-2").touch()
    box.finish(process)
    assert sorted((box.outside / "ran").read_text().split()) == ["1", "2"]
    assert box.query("SELECT outcome, calls FROM sessions") == [("complete", 1)] * 2
    assert box.query("SELECT sum(tokens) FROM spend") == [
        (sum(event["input_tokens"] for event in worker.events("usage")),)
    ]
    assert (len(box.subjects()), rig.refs()) == (3, [])


@pytest.mark.parametrize("ends", ["during the outage", "after it"])
def test_a_restarted_server_loses_nothing(box, rig, ends):
    first, process, _ = half_done_on_a(box, rig)
    rig.temporal.kill()
    eventually(lambda: waiting_for(box) == "temporal")
    if ends == "during the outage":
        go(box)
        eventually(lambda: first.events("session_ended"))
    # Long enough for the server to think the worker dead when it is back.
    with pytest.raises(AssertionError):
        eventually(lambda: process.poll() is not None, 7)
    rig.temporal.start()
    if ends == "after it":
        with pytest.raises(AssertionError):
            eventually(lambda: box.events("worker_lost"), 15)
        go(box)
    box.finish(process)
    assert box.read("made") == "a\nlate\n"
    assert box.query("SELECT outcome, calls FROM sessions") == [("complete", 1)]
    assert rig.refs() == []


def test_status_says_what_is_waited_for(box, rig):
    rig.temporal.kill()
    box.setup(ONE_TASK, WORK)
    process = rig.start()
    eventually(lambda: waiting_for(box) == "temporal")
    assert f"Temporal at {rig.temporal.address} does not answer" in box.forge("status").stdout
    rig.temporal.start()
    eventually(lambda: waiting_for(box) == "workers")
    assert (
        f"forge-supervisor worker --temporal {rig.temporal.address} --remote {rig.remote}"
        in box.forge("status").stdout
    )
    rig.worker("a")
    box.finish(process)


@pytest.mark.parametrize("frail_rig", ["loopback"], indirect=True)
class TestOnOneMachine:
    def test_a_server_that_forgot_everything_costs_only_the_rest_of_a_session(self, box, rig):
        first, process, agent = half_done_on_a(box, rig)
        rig.temporal.kill()
        rig.temporal.remembers = False
        first.process.terminate()
        rig.temporal.start()
        eventually(lambda: not alive(agent))
        rig.worker("b")
        box.finish(process)
        assert (box.read("made"), rig.refs()) == ("a\nb\n", [])

    def test_a_stop_while_the_server_is_away_leaves_the_session_to_the_next_run(self, box, rig):
        _, process, _ = half_done_on_a(box, rig)
        rig.temporal.kill()
        process.terminate()
        assert "could not be reached" in box.finish(process, 143).stderr
        go(box)
        rig.temporal.start()
        rig.run()
        assert box.read("made") == "a\nlate\n"

    def test_a_run_without_temporal_does_the_session_again_here(self, box, rig):
        _, process, _ = half_done_on_a(box, rig)
        process.kill()
        box.finish(process, None)
        box.env["WORKER"] = "here"
        box.forge("run")
        assert box.read("made") == "here\n"

    def test_a_remote_that_is_away_delays_the_report_and_loses_nothing(self, box, rig):
        first, process, _ = half_done_on_a(box, rig)
        rig.bare.rename(away := rig.bare.with_name("away"))
        go(box)
        eventually(lambda: "The report waits" in first.said)
        away.rename(rig.bare)
        box.finish(process)
        assert (box.read("made"), rig.refs()) == ("a\nlate\n", [])

    def test_a_checkpoint_outlives_the_supervisor_the_worker_and_the_servers_memory(self, box, rig):
        first, process, _ = half_done_on_a(box, rig)
        for each in (process, first, rig.temporal):
            each.kill()
        box.finish(process, None)
        rig.temporal.remembers = False
        rig.temporal.start()
        rig.worker("b")
        rig.run()
        assert (box.read("made"), rig.refs()) == ("a\nb\n", [])

    def test_skip_frees_a_run_that_cannot_reach_the_session(self, box, rig):
        _, process, _ = half_done_on_a(box, rig)
        rig.temporal.kill()
        box.forge("skip", "1")
        box.finish(process)
        assert not (box.root / "made").exists()

    def test_a_worker_that_drains_while_the_server_is_away_leaves_its_report_and_exits(self, box, rig):
        first, process, _ = half_done_on_a(box, rig)
        rig.temporal.kill()
        first.process.terminate()
        go(box)
        assert first.process.wait(60) == 0
        rig.temporal.start()
        rig.worker("b")
        box.finish(process)
        assert box.read("made") == "a\nlate\n"
