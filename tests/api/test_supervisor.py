import gc
import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest

from forge_supervisor import Supervisor
from forge_supervisor.errors import ForgeError
from tests.support import ONE_TASK, ROOT, TWO_TASKS, WORK

OPTIONAL = "- [ ] 1. Needed\n- [ ]* 2. Extra\n"


@pytest.fixture
def here(box):
    """The sandbox, with its environment as this process's."""
    with mock.patch.dict(os.environ, box.env, clear=True):
        yield box


def python(box, script):
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=box.root, env=box.env, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_the_example_in_the_docs_prints_what_they_say(box):
    script, output = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)
    box.setup(TWO_TASKS + "- [ ] Task 3: Make the last thing\n", WORK)
    assert python(box, script) == output


def test_importing_the_package_loads_none_of_it(box):
    script = (
        "import sys, forge_supervisor; print([m for m in sys.modules if m.startswith('forge_supervisor.')])"
    )
    assert python(box, script) == "[]\n"


def test_run_leaves_signal_handlers_and_the_collector_as_they_were(here):
    def settings():
        handlers = map(signal.getsignal, (signal.SIGINT, signal.SIGTERM, signal.SIGHUP))
        return *handlers, gc.get_threshold(), gc.get_freeze_count()

    usual = signal.signal(signal.SIGHUP, lambda *_: None)
    try:
        before = settings()
        assert Supervisor(here.setup(agent=WORK).root).run().done == 1
        assert settings() == before
    finally:
        signal.signal(signal.SIGHUP, usual)


def test_a_run_in_a_thread_is_followed_and_stopped_from_another(here):
    supervisor = Supervisor(str(here.setup(agent="sleep 600").root))
    with ThreadPoolExecutor() as pool:
        running = pool.submit(supervisor.run)
        assert next(supervisor.events(follow=True, names=["session_started"]))["task"] == "1"
        assert supervisor.stop() == "Stopped."
    assert running.result().cause == "stopped"


def test_queries_agree_on_optional_tasks(here):
    supervisor = Supervisor(here.setup(OPTIONAL, WORK, optional=True).root)
    assert supervisor.status()["tasks"]["open"] == 2
    Supervisor(here.root, max_tasks=1).run()
    assert [task["state"] for task in supervisor.tasks()] == ["done", "open"]
    assert supervisor.status()["next"] == supervisor.lint()["will_run"][0] == supervisor.tasks()[1]
    assert supervisor.report()["totals"]["open"] == 1
    assert supervisor.preview()["task"] == "2"


def test_commands_follow_the_flags_of_the_running_supervisor(here):
    supervisor = Supervisor(here.setup(agent=WORK, files={"other.md": OPTIONAL}).root)
    supervisor.pause()
    here.start("serve", "--plan", "other.md", "--optional")
    here.wait_for("waiting", reason="paused")
    supervisor.done("1")
    assert [(task["title"], task["state"]) for task in supervisor.tasks()] == [
        ("Needed", "done"),
        ("Extra", "open"),
    ]
    assert supervisor.status()["next"]["title"] == "Extra"
    assert here.read() == ONE_TASK
    Supervisor(here.root, plan="progress.md").done("1")
    assert "[x]" in here.read()


def test_status_and_pause_outlive_a_broken_config_and_a_lost_plan(here):
    supervisor = Supervisor(here.setup(agent=WORK).root)
    supervisor.run()
    here.write(".forge/config.yaml", "atempts: 2")
    (here.root / "progress.md").unlink()
    supervisor.pause()
    assert supervisor.status()["paused"]
    assert "does not exist" in supervisor.status()["plan_problem"]
    with pytest.raises(ForgeError, match="atempts"):
        supervisor.tasks()
