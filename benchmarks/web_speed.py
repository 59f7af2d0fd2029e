"""How long the web page takes to load, with 2,000 sessions in the ledger."""

import psutil

from benchmarks.common import plan_of, sandbox
from benchmarks.speed import add_sessions, timed
from tests.support import WORK
from tests.web.serving import Site

TASKS, RUN, LOADS = 1000, 100, 9
PAGES = {"Now": "/", "Needs you": "/needs", "Review": "/review", "Tasks": "/tasks"}


def load(site, path):
    def once():
        assert site.get(path).status == 200

    server = psutil.Process(site.process.pid)
    before = sum(server.cpu_times()[:4])
    first, wall = timed(once), timed(once, LOADS)
    cpu = (sum(server.cpu_times()[:4]) - before) / (LOADS + 1)
    return f"{wall * 1000:.0f} ms ({cpu * 1000:.0f} ms of CPU; the first load {first * 1000:.0f} ms)"


def measure():
    with sandbox() as box:
        # The first tasks are really run, for their commits and stories. The rest only have sessions.
        box.setup(plan_of(RUN), WORK).forge("run")
        box.write("progress.md", plan_of(TASKS).replace("[ ]", "[x]"))
        box.commit()
        add_sessions(box, TASKS - RUN // 2, sessions_each=2)
        assert box.query("SELECT count(*) FROM sessions") == [(2000,)]
        site = Site(box.start("web"))
        site.get("/static/page.css")
        return [
            (
                f"Web page with {TASKS:,} tasks ({RUN} of them run) and 2,000 sessions: {name}",
                load(site, path),
                "500 ms",
            )
            for name, path in PAGES.items()
        ]
