"""The live view's keys, on a real terminal under a real shell."""

import contextlib
import os
import signal
import sys
import termios

import pexpect
import psutil
import pytest

from tests.support import ONE_TASK, TWO_TASKS, WORK, eventually

FORGE = f"{sys.executable} -m forge_supervisor"
WAITS = f'until [ -e "$OUT/go" ]; do sleep 0.05; done; {WORK}'
HINT = " stop"
# pexpect forks this test process, which has the test runner's threads.
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*use of forkpty:DeprecationWarning")]


@contextlib.contextmanager
def shell(box, command, size=(24, 80)):
    """Unlike bash and zsh, dash does not mend the modes that a job leaves."""
    env = box.env | {"TERM": "xterm", "NO_COLOR": "1", "PS1": "ready$ ", "LC_ALL": "C.UTF-8"}
    with pexpect.spawn(
        "/bin/sh", ["-i"], cwd=box.root, env=env, encoding="utf-8", dimensions=size
    ) as terminal:
        terminal.expect_exact("ready$ ")
        terminal.found = modes(terminal)
        terminal.sendline(f"{FORGE} {command}")
        try:
            yield terminal
        finally:
            for job in psutil.Process(terminal.pid).children():
                job.kill()


def modes(terminal):
    return termios.tcgetattr(terminal.child_fd)


def job_of(terminal):
    return eventually(psutil.Process(terminal.pid).children)[0]


def press(terminal, keys, then):
    terminal.send(keys)
    terminal.expect_exact(then)


@pytest.mark.parametrize("size", [(24, 120), (9, 36)], ids=["wide", "narrow"])
def test_keys_pause_tell_and_skip_the_chosen_task_and_no_agent_hears_them(box, size):
    listens = 'cat >> "$OUT/heard"; cat /dev/tty >> "$OUT/heard"'
    box.setup(TWO_TASKS + "- [ ] Task 3: Last\n", f"{listens}; {WAITS}", jobs=2)
    box.write("progress.md", box.read().replace("\n", "\n  - Depends: none\n"))
    box.commit()
    with shell(box, "run", size) as terminal:
        box.wait_for("session_started", 2)
        terminal.expect_exact(HINT)
        press(terminal, "p", " resume")
        assert box.json("status")["paused"]
        press(terminal, "p", "Resumed.")
        press(terminal, "s", "Skip which task?")
        press(terminal, "1", "Skip task 1?")
        press(terminal, "n", HINT)
        press(terminal, "t", "Tell which task?")
        press(terminal, "3", "Tell every task")
        press(terminal, "never mind\x1b", HINT)
        press(terminal, "t3Usx\x7fe \x1b[200~café\r注文\x1b[201~", "café↵注文")
        press(terminal, "\r", HINT)
        press(terminal, "s\x1b[B\r", "Skip task 2?")
        terminal.send("y")
        box.wait_for("session_started", 3)
        (box.outside / "go").touch()
        terminal.expect_exact("ready$ ")
        assert modes(terminal) == terminal.found
    assert [task["state"] for task in box.json("tasks")] == ["done", "skipped", "done"]
    assert "Use café" in box.prompt(3)
    assert "注文" in box.prompt(3)
    assert "never mind" not in box.prompt(3)
    assert box.read("../heard") == ""


def test_watch_steers_a_run_elsewhere(box):
    run = box.setup(ONE_TASK, WAITS).start("run")
    box.wait_for("session_started")
    with shell(box, "status --watch") as terminal:
        terminal.expect_exact(HINT)
        press(terminal, "t", "Tell task 1:")
        press(terminal, "Mind the gap\r", HINT)
        press(terminal, "x", "Stop the run?")
        press(terminal, "y", "Stopped.")
        box.finish(run, 143)
        press(terminal, "s", "No task is running.")
        press(terminal, "q", "ready$ ")
        assert modes(terminal) == terminal.found
    assert "Mind the gap" in box.forge("run", "--dry-run").stdout


@pytest.mark.parametrize(
    ("command", "ending"),
    [
        ("run", "stop"),
        ("run", "second Ctrl-C"),
        ("run", "SIGTERM"),
        ("run", "SIGQUIT"),
        ("status --watch", "SIGINT"),
        ("status --watch", "SIGTERM"),
        ("status --watch", "error"),
    ],
)
def test_the_terminal_is_given_back_however_it_ends(box, command, ending):
    stubborn = "trap '' TERM; " if ending == "second Ctrl-C" else ""
    box.setup(ONE_TASK, f'{stubborn}echo $$ > "$OUT/agent"; {WAITS}')
    with shell(box, command) as terminal:
        terminal.expect_exact(HINT)
        if command == "run":
            box.process_in("agent")
        assert modes(terminal) != terminal.found
        if ending == "stop":
            terminal.send("xy")
        elif ending == "second Ctrl-C":
            terminal.sendintr()
            terminal.expect_exact(HINT)
            terminal.expect_exact(HINT)
            terminal.sendintr()
        elif ending == "error":
            (box.root / "progress.md").unlink()
        else:
            os.kill(job_of(terminal).pid, signal.Signals[ending])
        terminal.expect_exact("ready$ ", timeout=8)
        assert modes(terminal) == terminal.found
        assert "\x1b[?2004l" in terminal.before
        assert "\x1b[?25h" in terminal.before
        assert "Traceback" not in terminal.before


def test_a_run_that_is_suspended_works_on_in_the_background_and_has_keys_again_in_front(box):
    box.setup(ONE_TASK, WAITS)
    with shell(box, "run") as terminal:
        terminal.expect_exact(HINT)
        box.wait_for("session_started")
        for _ in range(2):
            press(terminal, "\x1a", "ready$ ")
            assert modes(terminal) == terminal.found
            press(terminal, "bg\n", "ready$ ")
            press(terminal, "echo sp$((1 + 1))\n", "sp2")
            assert box.json("status")["in_hand"] == [
                {"task": "1", "title": "Make the thing", "stage": "working"}
            ]
            assert modes(terminal) == terminal.found
            press(terminal, "fg\n", HINT)
        press(terminal, "p", " resume")


@pytest.mark.parametrize("how", ["< /dev/null", "& wait"])
def test_there_are_no_keys_without_the_keyboard(box, how):
    box.setup(ONE_TASK, WAITS)
    with shell(box, f"run {how}") as terminal:
        box.wait_for("session_started")
        terminal.send("xy\n")
        assert modes(terminal) == terminal.found
        (box.outside / "go").touch()
        terminal.expect_exact("1 task done")
        assert HINT not in terminal.before
