import os
from unittest import mock

import pytest

from forge_supervisor import Supervisor, events
from forge_supervisor.process.tail import last_lines
from forge_supervisor.text import Redactor
from tests.support import ONE_TASK, WORK, eventually

KEY = "sk-QZ7XJ9WK\nVB4NM2PL8"
REDACT = Redactor({"API_KEY": KEY})


def test_no_part_of_a_secret_shows_wherever_the_output_is_cut():
    output = f"{'.' * 30}\nkey {KEY[:6]}\x1b[31m{KEY[6:]} is set\n".encode()
    pieces = [KEY[start : start + 3] for start in range(len(KEY) - 2)]
    for cut in range(len(output)):
        so_far = last_lines(output[:cut], REDACT)
        rest = last_lines(output[cut:], REDACT, headless=True)
        assert not [piece for piece in pieces if piece in "\n".join(so_far + rest)], cut
    assert last_lines(output, REDACT)[-1] == "key [redacted API_KEY] is set"


def test_lines_read_as_on_a_terminal():
    output = "1\n2\n3\n\n\x1b]0;title\x07\x1b[32mok\x1b[0m\r\n10%\r90%\r\n" + "x" * 999 + "\ncafé"
    assert last_lines(output.encode()[:-1], REDACT) == ["3", "ok", "90%", "x" * 199 + "…", "caf"]


@pytest.mark.slow
def test_status_shows_each_kind_of_command_while_it_runs(box):
    def waits(name):
        return f'echo "in {name} $API_KEY"; until [ -e "$OUT/{name}" ]; do sleep 0.05; done'

    box.env["API_KEY"] = "very-secret"
    box.setup(ONE_TASK, WORK, verify=[waits("check$FORGE_TASK_ID")], worktree={"setup": waits("setup")})
    box.hook("pre-commit", waits("hook"))
    run = box.start("run", "--worktree", "--max-cost", "20")
    stages = [
        ("setup", "setup", None),
        ("check", "check", None),
        ("check1", "check", "1"),
        ("hook", "commit", "1"),
    ]
    for name, kind, task in stages:
        expected = [(kind, task, [f"in {name} [redacted API_KEY]"])]
        eventually(
            lambda e=expected: [(c["kind"], c["task"], c["lines"]) for c in box.json("status")["checks"]] == e
        )
        text = box.forge("status").stdout
        assert f"| in {name} " in text
        assert "Caps: $0.00 of $20.00." in text
        (box.outside / name).touch()
    box.finish(run)
    assert box.json("status")["checks"] == []


@pytest.mark.slow
def test_a_chatty_check_sends_few_events_and_logs_none(box):
    box.setup(ONE_TASK, WORK, verify=["seq 2000000; sleep 0.6"])
    heard = []
    with mock.patch.dict(os.environ, box.env, clear=True):
        Supervisor(box.root).run(listeners=[heard.append])
    sent = [event for event in heard if isinstance(event, events.CheckOutput)]
    assert sent[-1].lines[-1] == "2000000"
    assert len(sent) < 100
    assert box.events("check_output") == []
