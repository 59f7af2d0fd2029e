"""Wall times: twenty small tasks, the quick commands, parsing a stream, and a large report."""

import json
import statistics
import subprocess
import sys
import time
from datetime import datetime

from benchmarks.common import bash_loop, plan_of, sandbox
from forge_supervisor import events
from forge_supervisor.rehearsal import finish, shell
from forge_supervisor.store import Ledger, StateFolder
from tests.support import WORK

PAIRS = 5


def timed(action, times=1):
    def once():
        began = time.perf_counter()
        action()
        return time.perf_counter() - began

    return statistics.median(once() for _ in range(times))


def twenty_tasks():
    def play(request):
        yield shell("date +%N >> made")
        yield finish()

    def seconds(supervised):
        with sandbox() as box, box.setup(plan_of(20)).model(play):
            box.give_vocabulary()
            took = timed(lambda: box.forge("run") if supervised else bash_loop(box))
            assert len(box.subjects()) == 21
            return took

    pairs = [(seconds(True), seconds(False)) for _ in range(PAIRS)]
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    return f"{statistics.median(a / b for a, b in pairs):.2f} ({ours:.1f} s against {theirs:.1f} s)"


def commands():
    with sandbox() as box:
        box.setup(plan_of(100), WORK).forge("run", "--max-tasks", "3")
        bare = timed(lambda: subprocess.run([sys.executable, "-c", ""], env=box.env, check=True), 11)
        help_, status = (timed(lambda word=word: box.forge(word), 11) for word in ("--help", "status"))
        return f"{help_ * 1000:.0f} ms; {status * 1000:.0f} ms (bare Python: {bare * 1000:.0f} ms)"


def stream():
    """The small deltas of a streamed reply, which are most of a real stream and the slowest part to parse."""
    delta = {
        "type": "content_block_delta",
        "index": 0,
        "delta": {"type": "text_delta", "text": "a few words "},
    }
    ids = dict.fromkeys(("session_id", "uuid"), "0f8fad5b-d9cb-469f-a165-70867728950e")
    line = (
        json.dumps(
            {"type": "stream_event", "event": delta, "parent_tool_use_id": None, **ids}, separators=(",", ":")
        )
        + "\n"
    )
    with sandbox() as box:
        size = box.write("../stream", line * 300_000).stat().st_size / 1e6
        agent = box.write(
            "../claude", '#!/bin/sh\n[ "$1" = --version ] || cat "$OUT/stream"', executable=True
        )
        box.setup(attempts=1, agents={"claude": {"command": [str(agent)]}}).forge("run", code=1)
        began, ended = (
            datetime.fromisoformat(box.events(name)[0]["timestamp"])
            for name in ("session_started", "session_ended")
        )
        return f"{size / (ended - began).total_seconds():.0f} MB/s"


def add_sessions(box, tasks, sessions_each):
    """Finished ones, of ten calls each, for the tasks of `plan_of`."""
    with Ledger(StateFolder(box.state), create=True) as ledger:
        for number in range(tasks * sessions_each):
            session = ledger.open_session(
                "progress.md",
                f"T{number // sessions_each + 1:04}",
                "1",
                "work",
                "claude",
                (12000, 14000, 15000),
            )
            for tokens in range(1000, 11_000, 1000):
                sizes = {
                    "tokens": tokens,
                    "context": tokens + 4000,
                    "overhead": 4000,
                    "input_tokens": tokens + 4000,
                }
                ledger.record(
                    events.Usage(session=session, **sizes, output_tokens=99, cost=0.01, estimated=False)
                )
            ledger.record(
                events.ResultTrimmed(session=session, processor="trim", saved=9, what="cat", output=None)
            )
            ledger.record(
                events.SessionEnded(
                    session=session,
                    outcome="complete",
                    tokens=0,
                    calls=10,
                    cost=0.1,
                    cost_estimated=False,
                    detail=None,
                )
            )


def large_report():
    with sandbox() as box:
        box.setup("## Epic 1\n" + plan_of(5000).replace("[ ]", "[x]"), budgets={"epics": {1: "100M"}})
        add_sessions(box, 5000, sessions_each=2)
        text, page = (
            timed(lambda: box.forge("report"), 3),
            timed(lambda: box.forge("report", "--html", "../r.html"), 3),
        )
        return f"{text:.2f} s; with `--html` {page:.2f} s"


def measure():
    return [
        ("20 small tasks on Claude Code, against a bash loop that commits", twenty_tasks(), "at most 1.2"),
        ("`--help`; `status`", commands(), "500 ms each"),
        ("Parsing an agent's stream", stream(), "20 MB/s"),
        ("`report` over 10,000 sessions", large_report(), "2 s"),
    ]
