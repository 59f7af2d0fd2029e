"""Work on other machines, as each view shows it. The events are fed to the listeners that a run has."""

import asyncio
import io
import json
import re
from types import SimpleNamespace

import pytest
from prometheus_client import generate_latest
from rich.cells import cell_len
from rich.console import Console

from forge_supervisor import Supervisor, events
from forge_supervisor.commands import client, requests, steering
from forge_supervisor.config import Settings
from forge_supervisor.daemon.metrics import Metrics
from forge_supervisor.daemon.notify import Notifier
from forge_supervisor.happening import Happening
from forge_supervisor.logs import Log
from forge_supervisor.loop.gate import Hold
from forge_supervisor.store import Ledger, StateFolder
from forge_supervisor.text import Redactor
from forge_supervisor.views import pages, review_text
from forge_supervisor.views.live import Picture
from forge_supervisor.views.status import as_text
from forge_supervisor.views.tracker import Tracker
from tests.views.test_pages import Page

ODD = '[red]<b>"a\n\x1b[2J\udc80' + "注文" * 60


class Night:
    """A supervisor's listeners, and its answer to `status`."""

    def __init__(self, project, ledger):
        self.project, self.ledger = project, ledger
        self.temporal, self.holds = "127.0.0.1:7233", []
        self.restart()

    def restart(self):
        self.happening, self.metrics = Happening(), Metrics()
        self.tracker = Tracker(Redactor(), self.project.request.state)

    def queue(self):
        return self.ledger.open_session("progress.md", "1", None, "work", "claude", (12000, 14000, 15000))

    def emit(self, make, worker="build-3", session=1, **fields):
        event = make(task="1", session=session, worker=worker, **fields)
        for listener in (self.ledger.record, self.happening, self.metrics, self.tracker):
            listener(event)

    def start(self, worker="build-3", session=None):
        lines = {"warning": 12000, "critical": 14000, "ceiling": 15000}
        number = session or self.queue()
        self.emit(
            events.SessionStarted, worker, number, kind="work", agent="claude", prompt_tokens=9, **lines
        )

    def use(self, cost=0.25):
        figures = {"context": 1, "overhead": 0, "input_tokens": 1, "output_tokens": 1}
        self.emit(events.Usage, tokens=6000, cost=cost, estimated=False, **figures)

    def check(self, worker="build-4"):
        self.emit(events.CheckStarted, worker, check=str(worker), kind="check", command="make test")

    def end(self, outcome="complete", worker="build-3", cost=0.5):
        figures = {"tokens": 6000, "calls": 1, "cost_estimated": False, "detail": None}
        self.emit(events.SessionEnded, worker, outcome=outcome, cost=cost, **figures)

    def answer(self, *_, **__):
        run = SimpleNamespace(
            gate=self,
            happening=self.happening,
            name_of=str,
            jobs=[],
            epic=None,
            settings=Settings(cluster={"temporal": self.temporal}),
            host=SimpleNamespace(redact=Redactor()),
        )
        return json.loads(json.dumps(asyncio.run(steering.status(run, requests.Status()))))

    def figure(self, name, **labels):
        return self.metrics.registry.get_sample_value(name, labels)


@pytest.fixture
def night(box, monkeypatch):
    box.setup()
    for name, value in box.env.items():
        monkeypatch.setenv(name, value)
    project = Supervisor(box.root)
    with Ledger(project.request.state, create=True) as ledger:
        made = Night(project, ledger)
        monkeypatch.setattr(StateFolder, "holder", lambda _: 1)
        monkeypatch.setattr(client, "send", made.answer)
        yield made


def drawn(picture, width=80):
    console = Console(file=io.StringIO(), width=width)
    console.print(picture)
    return console.file.getvalue()


def now_views(night):
    now = night.project.status()
    return [as_text(now), drawn(Picture(now)), Page(pages.now(pages.Frame(now))).text]


def task_views(night):
    shown = night.project.show("1", transcript=True)
    page = pages.review(pages.Frame(night.project.status()), [], shown | {"diff": []})
    return [review_text.as_text(night.project.show("1")), review_text.as_text(shown), Page(page).text]


def test_running_sessions_and_checks_have_their_workers_names(night):
    night.start()
    night.check()
    now = night.project.status()
    assert [each["worker"] for each in (*now["sessions"], *now["checks"])] == ["build-3", "build-4"]
    for text in (*now_views(night), drawn(night.tracker.picture())):
        assert "on build-3" in text
        assert "on build-4" in text
    assert re.search(r"build-3 .*┃.*\n.*build-4 +\$ make", drawn(Picture(now, compact=True)))


def test_a_session_keeps_its_worker_though_it_is_checked_on_another(night):
    night.start()
    night.end("worker_lost", worker=None)
    night.emit(events.CheckPassed, "build-4", command="make test")
    for text in task_views(night):
        assert "build-3" in text
        assert "build-4" not in text
        assert re.search("worker_lost|worker was lost", text)


def test_local_work_names_no_worker_and_is_never_queued(night):
    night.temporal = None
    night.start(None)
    night.queue()
    night.check(None)
    assert [(each["worker"], each["queued"]) for each in night.project.status()["sessions"]] == [
        (None, False)
    ] * 2
    for text in (*now_views(night), *task_views(night), drawn(night.tracker.picture())):
        assert not re.search("worker|queued|None", text)
    assert b"worker=" not in generate_latest(night.metrics.registry)


def test_a_session_is_queued_until_a_worker_takes_it_and_is_timed_from_then(night):
    number = night.queue()
    night.ledger.db.run("UPDATE sessions SET started = 1")
    night.holds.append(Hold("workers", "No worker is polling."))
    for text in now_views(night):
        assert "waiting for a worker" in text
        assert "Waiting (workers). No worker is polling." in text
        assert not re.search("15,000|15K", text)
    assert all(re.search("queued|waiting for a worker", text) for text in task_views(night))
    night.start(session=number)
    assert not night.project.status()["sessions"][0]["queued"]
    assert night.ledger.db.run("SELECT started FROM sessions")[0][0] > 1


def test_a_session_that_no_worker_took_just_ends(night):
    night.queue()
    night.end("interrupted", worker=None, cost=0)
    (session,) = night.project.show("1")["sessions"]
    assert (session["outcome"], session["worker"], session["queued"]) == ("interrupted", None, False)
    assert "No session or check is running." in drawn(night.tracker.picture())


def test_a_rejoined_session_is_shown_and_its_cost_is_counted_once(night):
    night.start()
    night.use()
    night.restart()
    night.emit(events.Spent, None, None, spend={"tokens": 2, "cost": 0.25, "cost_today": 0.25}, caps={})
    night.use()
    night.emit(events.Activity, doing="Read a.py")
    for text in (*now_views(night), drawn(night.tracker.picture())):
        assert re.search("(?s)on build-3.*6,000.*Read a.py", text)
    assert night.figure("forge_worker_running_sessions", worker="build-3") == 1
    night.end(cost=0.75)
    assert night.tracker.picture().now["spend"]["cost"] == 0.75


def test_a_session_whose_start_was_missed_gets_its_worker_from_what_follows(night):
    night.queue()
    night.emit(events.AgentSaid, text="Now the tests.")
    (session,) = night.project.status()["sessions"]
    assert (session["worker"], session["queued"], session["words"]) == ("build-3", False, "Now the tests.")


def test_what_a_lost_worker_had_is_gone_even_if_it_speaks_again(night):
    night.start()
    night.check("build-3")
    night.check("build-4")
    night.emit(events.WorkerLost, message="It fell silent.")
    night.end("worker_lost")
    night.emit(events.Activity, doing="Read a.py")
    night.start(session=1)
    for text in (*now_views(night), drawn(night.tracker.picture())):
        assert "build-3" not in text
        assert "build-4" in text


def test_metrics_count_by_worker(night):
    night.start()
    night.start()
    night.check()
    assert night.figure("forge_worker_running_sessions", worker="build-3") == 2
    assert night.figure("forge_worker_running_checks", worker="build-4") == 1
    assert night.figure("forge_worker_lost_total", worker="build-3") == 0
    night.emit(events.WorkerLost, message="It fell silent.")
    night.end("worker_lost", worker=None)
    night.emit(events.WorkerOut, "build-4", reason="login", message="", until="", needs_person=True)
    assert night.figure("forge_worker_running_sessions", worker="build-3") == 1
    assert night.figure("forge_worker_sessions_total", worker="build-3", outcome="worker_lost") == 1
    assert night.figure("forge_worker_cost_usd_total", worker="build-3") == 0.5
    assert night.figure("forge_worker_lost_total", worker="build-3") == 1
    assert night.figure("forge_worker_out_total", worker="build-4", reason="login") == 1
    assert night.figure("forge_sessions_total", outcome="worker_lost") == 1


def test_a_workers_name_stays_text(night):
    night.start(ODD)
    night.check(ODD)
    for text in (*now_views(night), *task_views(night), generate_latest(night.metrics.registry).decode()):
        assert re.search(r'\[red\]<b>\\?"a ', text)
        assert not re.search("[\x1b\udc80]", text)
    for width in (40, 80):
        for compact, lines in ((True, 3), (False, 8)):
            rows = drawn(Picture(night.tracker.picture().now, compact=compact), width).splitlines()
            assert len(rows) == lines
            assert max(map(cell_len, rows)) <= width


def test_a_log_line_says_where_it_happened(tmp_path, capsys):
    log = Log(tmp_path / "log", "text", Redactor())
    log(events.CheckPassed(task="4.2", session=17, worker="build\n3\x1b[2J", command="true"))
    log(events.WorkerLost(worker="build-4", message="It fell silent."))
    log.close()
    assert [line[9:] for line in capsys.readouterr().err.splitlines()] == [
        "check_passed [4.2 #17 on build 3] command=true",
        "WARNING worker_lost [on build-4] It fell silent.",
    ]


def test_each_worker_that_needs_a_person_is_notified_once(tmp_path):
    sent = []

    async def send(*_, feed, **__):
        sent.append(json.loads(feed)["summary"])
        return SimpleNamespace(timed_out=False, status=0)

    async def notify():
        notifier = Notifier(
            SimpleNamespace(
                settings=Settings(notify={"command": "true"}),
                name_of=str,
                host=SimpleNamespace(redact=Redactor(), reaper=SimpleNamespace(run=send), environment={}),
                project=SimpleNamespace(users=SimpleNamespace(root=tmp_path)),
                gate=SimpleNamespace(stopping=asyncio.Event()),
            )
        )
        for worker, needs_person in (("a", True), ("b", True), ("a", True), ("c", False)):
            trouble = {"reason": "login", "message": "Log in.", "until": ""}
            notifier(events.WorkerOut(worker=worker, needs_person=needs_person, **trouble))
        await notifier.close()

    asyncio.run(notify())
    assert sent == ["Worker a needs you: Log in.", "Worker b needs you: Log in."]
