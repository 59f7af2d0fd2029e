import io
import re
import sys

import pexpect
import pytest
from rich.cells import cell_len
from rich.console import Console

from forge_supervisor import events
from forge_supervisor.text import Redactor, iso, printable
from forge_supervisor.views.tracker import Tracker
from tests.support import ONE_TASK, WORK, eventually

WAITS = f'until [ -e "$OUT/go" ]; do sleep 0.05; done; {WORK}'
# pexpect forks this test process, which has the test runner's threads.
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*use of forkpty:DeprecationWarning")]


def drawn(sessions, width=80):
    tracker = Tracker(Redactor({"API_KEY": "very-secret"}))
    tracker(events.Progress(tasks={"done": 3, "open": 4, "blocked": 1, "skipped": 2}))
    tracker(
        events.Waiting(reason="usage_limit", detail="Limit.", until=iso(4e9), seconds=1, needs_person=False)
    )
    for number in range(sessions):
        where = {"task": f"4.{number}", "session": number}
        tracker(events.TaskStarted(**where, title="[red]very-secret \x1b[2J" + "注文" * 60, epic="4"))
        tracker(
            events.SessionStarted(
                **where,
                kind="work",
                agent="claude",
                prompt_tokens=6000,
                warning=12000,
                critical=14000,
                ceiling=15000,
            )
        )
        tracker(events.Activity(**where, doing="Read a.py"))
        tracker(events.Activity(**where, doing="Bash make " * 30))
        tracker(events.AgentSaid(**where, text="Now the tests. " * 30))
    tracker(
        events.Spent(spend={"cost": 1.5, "cost_today": 0, "tokens": 9}, caps={"cost": 20, "tokens": None})
    )
    tracker(events.CheckStarted(check="a", kind="setup", command="npm ci"))
    tracker(events.CheckOutput(check="a", lines=["added very-secret \x1b[2J" + "注文" * 60]))
    console = Console(file=io.StringIO(), width=width)
    console.print(tracker.picture())
    return console.file.getvalue()


@pytest.mark.parametrize(("sessions", "width"), [(1, 80), (1, 40), (12, 80)])
def test_it_fits_and_shows_text_as_text(sessions, width):
    text = drawn(sessions, width)
    assert max(map(cell_len, text.splitlines())) <= width
    assert "\x1b" not in text
    assert "very-secret" not in text


def test_it_shows_progress_the_gauge_with_its_marks_the_activity_and_the_countdown():
    text = drawn(1)
    assert "3 of 8 done, 1 blocked" in text
    assert "█" * 24 + "·" * 23 + "┃·······┃···┃" in text
    assert re.search(r"Bash make.*12K +14K 15K", text)
    assert re.search(r"Waiting \(usage limit\) for \d+h", text)
    assert "[red]" in text


def test_it_shows_the_agents_words_a_running_command_and_the_caps():
    text = drawn(1)
    assert "after Read a.py\n  “Now the tests." in text
    assert re.search(r"setting up, 0m \d\ds\n  \$ npm ci\n  │ added", text)
    assert "Caps: $1.50 of $20.00." in text


@pytest.mark.parametrize("variables", [{}, {"NO_COLOR": "1"}], ids=["colour", "NO_COLOR"])
def test_run_draws_on_a_terminal_and_ends_with_a_summary(box, variables):
    box.setup(agent=WAITS)
    options = {
        "cwd": box.root,
        "env": box.env | {"TERM": "xterm"} | variables,
        "encoding": "utf-8",
        "dimensions": (24, 80),
    }
    with pexpect.spawn(sys.executable, ["-m", "forge_supervisor", "run"], **options) as terminal:
        terminal.expect("14K")
        frame = terminal.before
        (box.outside / "go").touch()
        terminal.expect(pexpect.EOF)
        assert "1 task done, for" in printable(terminal.before)
    assert "Make the thing" in frame
    assert bool(re.search(r"\x1b\[(\d;)?3\dm", frame)) != bool(variables)


def test_status_watch_draws_on_a_terminal_and_prints_plain_lines_in_a_pipe(box):
    box.setup("## Epic 4\n" + ONE_TASK, WAITS).start("run")
    with (box.outside / "piped").open("w") as output:
        box.start("status", "--watch", stdout=output)
    command = ["-m", "forge_supervisor", "status", "--watch"]
    with pexpect.spawn(
        sys.executable, command, cwd=box.root, env=box.env | {"TERM": "xterm"}, encoding="utf-8"
    ) as terminal:
        terminal.expect("14K")
        eventually(lambda: "is on task 1" in box.read("../piped"))
        (box.outside / "go").touch()
        terminal.expect("1 of 1 done")
    eventually(lambda: "1 done" in box.read("../piped"))
    assert "\x1b" not in box.read("../piped")
