"""A status that is kept up to date from a run's own events, so that drawing reads no file."""

import threading
from typing import Any

from forge_supervisor import events
from forge_supervisor.happening import Happening
from forge_supervisor.store import Ledger, StateFolder
from forge_supervisor.text import Redactor
from forge_supervisor.views.live import Picture

_SO_FAR = (
    "SELECT id AS session, task, kind, agent, tokens, warning, critical, ceiling, cost, worker"
    " FROM sessions WHERE id = ?"
)


class Tracker:
    """A listener for the bus. Another thread may ask for its picture."""

    def __init__(self, redact: Redactor, state: StateFolder | None = None) -> None:
        """`state` has the ledger, which is read once for a session that started under an earlier supervisor."""
        self._state = state
        self._redact = redact
        self._lock = threading.Lock()
        self._happening = Happening()
        self._titles: dict[str | None, str] = {}
        self._sessions: dict[int | None, dict[str, Any]] = {}
        self._now: dict[str, Any] = {
            "running": True,
            "paused": False,
            "plan": "",
            "plan_problem": None,
            "epic": None,
            "waiting": None,
            "tasks": {"done": 0, "blocked": 0, "skipped": 0},
            "blocked": [],
            "flagged": [],
            "in_hand": [],
            "spend": {"tokens": 0, "cost": 0.0, "cost_today": 0.0},
            "caps": {},
        }

    def __call__(self, event: events.Event) -> None:
        with self._lock:
            self._happening(event)
            self._follow_run(event)
            self._follow_sessions(event)
            if event.session in self._happening.workers and event.session not in self._sessions:
                self._rejoin(event.session)

    def _rejoin(self, number: int | None) -> None:
        """The ledger hears each event before we do, so its row is up to date."""
        if self._state:
            with Ledger(self._state) as ledger:
                self._sessions |= {row["session"]: dict(row) for row in ledger.db.run(_SO_FAR, number)}

    def _follow_run(self, event: events.Event) -> None:
        match event:
            case events.RunStarted():
                self._now["plan"] = f"Epic {event.epic}" if event.epic else event.plan
            case events.Progress():
                self._now["tasks"] = event.tasks
            case events.Spent():
                self._now |= {"spend": dict(event.spend), "caps": event.caps}
            case events.TaskStarted():
                self._titles[event.task] = event.title
            case events.PauseChanged():
                self._now["paused"] = event.paused
            case events.Waiting():
                self._now["waiting"] = {"reason": event.reason, "detail": event.detail, "until": event.until}
                self._now["paused"] |= event.reason == "paused"
            case events.WaitEnded():
                self._now["waiting"] = None

    def _follow_sessions(self, event: events.Event) -> None:
        session = self._sessions.get(event.session, {"cost": 0.0})
        match event:
            case events.SessionStarted() if event.session in self._happening.sessions:
                self._sessions[event.session] = event.fields() | {"tokens": event.prompt_tokens, "cost": 0.0}
            case events.LinesMeasured():
                session |= event.fields()
            case events.Usage():
                session |= {"tokens": event.tokens, "cost": session["cost"] + event.cost}
                self._spend(event.input_tokens + event.output_tokens, event.cost)
            case events.Outlook():
                session["tokens"] = event.tokens
            # Of a session that we never saw, we cannot tell how much is in the spend already.
            case events.SessionEnded() if event.session in self._sessions:
                del self._sessions[event.session]
                self._spend(0, event.cost - session["cost"])

    def _spend(self, tokens: int, cost: float) -> None:
        spend = self._now["spend"]
        spend["tokens"] += tokens
        spend["cost"] += cost
        spend["cost_today"] += cost

    def picture(self) -> Picture:
        with self._lock:
            sessions = [
                each | self._happening.sessions[number] | {"queued": False}
                for number, each in self._sessions.items()
            ]
            checks: list[dict[str, Any]] = [dict(check) for check in self._happening.checks.values()]
            for each in (*sessions, *checks):
                each["title"] = self._titles.get(each.get("task"), "")
            return Picture(self._redact.scrub(self._now | {"sessions": sessions, "checks": checks}))
