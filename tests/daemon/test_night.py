"""Staying awake, and ending on time."""

from datetime import datetime

import psutil
import pytest

from forge_supervisor.config import Settings
from forge_supervisor.daemon.awake import inhibitors
from forge_supervisor.daemon.deadline import end_of_run
from forge_supervisor.rehearsal import Reply, shell
from tests.support import ONE_TASK, TWO_TASKS, WORK, Sandbox, alive, eventually

INHIBIT = '#!/bin/sh\necho "$@" >> "$OUT/asked"; echo $$ > "$OUT/inhibitor"; exec sleep 600'


def with_inhibitor(box, script=INHIBIT):
    del box.env["FORGE_KEEP_AWAKE"]
    for name in ("systemd-inhibit", "caffeinate"):
        box.write(f"../home/bin/{name}", script, executable=True)
    return box


def next_inhibitor(box):
    process = box.process_in("inhibitor")
    (box.outside / "inhibitor").unlink()
    return process


@pytest.mark.slow
def test_the_machine_is_kept_awake_for_work_and_a_wait_with_an_end_and_for_nothing_else(box):
    agent = f'until [ -e "$OUT/go" ]; do sleep 0.05; done; [ $FORGE_TASK_ID = 1 ] || {{ echo "usage limit reached"; exit 1; }}; {WORK}'
    supervisor = with_inhibitor(box).setup(agent=agent, settle=0, backoff={"first": "20m"}).start("serve")
    working = next_inhibitor(box)
    (box.outside / "go").touch()
    box.wait_for("idle")
    eventually(lambda: not alive(working))
    box.write("progress.md", box.read() + TWO_TASKS.removeprefix(ONE_TASK))
    box.wait_for("waiting", reason="usage_limit")
    waiting = next_inhibitor(box)
    assert alive(waiting)
    box.forge("pause")
    eventually(lambda: not alive(waiting))
    supervisor.kill()


@pytest.mark.slow
def test_a_crash_lets_go_of_it(box):
    supervisor = with_inhibitor(box).setup(agent="sleep 600").start("run")
    inhibitor = next_inhibitor(box)
    assert inhibitor in psutil.Process(supervisor.pid).children(recursive=True)
    supervisor.kill()
    eventually(lambda: not alive(inhibitor))


def test_it_can_be_turned_off_and_its_failure_stops_nothing(box):
    agent = (
        f'[ $FORGE_TASK_ID = 1 ] || until grep -q "may sleep" .git/forge/logs/*; do sleep 0.05; done; {WORK}'
    )
    with_inhibitor(box, '#!/bin/sh\ntouch "$OUT/asked"; exit 1').setup(TWO_TASKS, agent, keep_awake=False)
    box.forge("run", "--max-tasks", "1")
    assert not (box.outside / "asked").exists()
    box.env["FORGE_KEEP_AWAKE"] = "true"
    assert "the machine may sleep" in box.forge("run").stderr


def test_on_macos_it_is_caffeinate():
    assert inhibitors("darwin") == [["caffeinate", "-i", "-w", str(psutil.Process().pid)]]


@pytest.mark.parametrize(
    ("given", "end"),
    [
        ({"max_time": "8h"}, "2027-03-28T07:00+02:00"),
        ({"until": "07:00"}, "2027-03-28T07:00+02:00"),
        ({"until": "7am", "max_time": "1h"}, "2027-03-27T23:00+01:00"),
        ({"until": 22 * 60 + 30}, "2027-03-27T22:30+01:00"),
    ],
)
def test_when_a_run_ends_across_a_clock_change(given, end):
    settings = Settings(**given, schedule={"timezone": "Europe/Berlin"})
    began = datetime.fromisoformat("2027-03-27T22:00+01:00").timestamp()
    assert end_of_run(settings, began) == datetime.fromisoformat(end).timestamp()


@pytest.mark.slow
def test_a_run_out_of_time_wraps_up_and_checkpoints_at_no_cost(box):
    def play(request):
        request = yield shell(
            "touch half; until grep -q 'time is u[p]' .git/forge/logs/*; do sleep 0.05; done"
        )
        yield Reply("Next: the other half" if "Wrap up now" in request.latest else "Not told.")

    with box.setup(TWO_TASKS, attempts=1).model(play):
        summary = box.json("run", "--max-time", "8s", code=1)
    assert (summary["cause"], len(box.events("session_started")), box.events("attempt_failed")) == (
        "time",
        1,
        [],
    )
    checkpoint = box.json("checkpoint", "list")[-1]
    assert (checkpoint["files_changed"], checkpoint["next_steps"]) == (["half"], ["the other half"])


@pytest.mark.slow
@pytest.mark.parametrize(
    "agent", ["sleep 600", "echo 'usage limit reached'; exit 1"], ids=["working", "waiting"]
)
def test_a_program_and_a_wait_end_on_time_too(box, agent):
    box.setup(agent=agent, attempts=1).forge("run", "--max-time", "2s", code=1)
    assert (box.json("tasks")[0]["state"], box.events("attempt_failed")) == ("open", [])


def test_a_run_that_finishes_in_time_exits_0_and_a_bad_time_is_refused(box):
    assert "07:00" in box.setup(agent=WORK).forge("run", "--until", "soon", code=2).stderr
    box.forge("run", "--max-time", "8h")


@pytest.mark.parametrize(("folder", "warned"), [("home/Documents/shop", True), ("home/code/shop", False)])
def test_install_warns_of_a_folder_that_a_launch_agent_is_denied(tmp_path, folder, warned):
    box = Sandbox(tmp_path, folder, forks=True).setup(agent=WORK)
    assert (
        "macOS denies" in box.forge("service", "install", "--manager", "launchd", "--no-start").stdout
    ) == warned
