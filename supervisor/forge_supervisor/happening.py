"""What sessions and checks are saying now, gathered from events. It is held in memory, and never stored."""

import time
from collections import deque
from typing import TypedDict

from forge_supervisor import events
from forge_supervisor.text import iso

STEPS = 5
ENDS_REMEMBERED = 1000
SIGNS_OF_LIFE = (
    events.SessionStarted,
    events.LinesMeasured,
    events.Usage,
    events.Activity,
    events.AgentSaid,
    events.ToolsEnded,
    events.Outlook,
)
"""What only a running session sends. A check bears its number too, but later, and perhaps on another worker."""


class Talk(TypedDict):
    doing: str
    """The latest tool call."""
    words: str
    steps: list[str]
    """The last few tool calls, oldest first."""


class RunningCheck(TypedDict):
    task: str | None
    """None for the start-up checks and a worktree's set-up."""
    kind: events.CheckKind
    command: str
    started: str
    lines: list[str]
    worker: str | None


def silence() -> Talk:
    return {"doing": "", "words": "", "steps": []}


class Happening:
    """A listener for the bus."""

    def __init__(self) -> None:
        self.sessions: dict[int | None, Talk] = {}
        self.workers: dict[int | None, str] = {}
        """Of those sessions that run on one."""
        self.checks: dict[str, RunningCheck] = {}
        self._ended: deque[int | None] = deque(maxlen=ENDS_REMEMBERED)
        """A worker that was given up for lost may yet be heard from."""

    def __call__(self, event: events.Event) -> None:
        if self._is_first_sign(event):
            self.sessions[event.session] = silence()
            if event.worker:
                self.workers[event.session] = event.worker
        talk = self.sessions.get(event.session)
        match event:
            case events.AgentSaid() if talk:
                talk["words"] = event.text
            case events.Activity() if talk:
                talk["doing"] = event.doing
                if event.doing:
                    talk["steps"] = [*talk["steps"], event.doing][-STEPS:]
            case events.SessionEnded():
                self.sessions.pop(event.session, None)
                self.workers.pop(event.session, None)
                self._ended.append(event.session)
            case events.CheckStarted():
                self.checks[event.check] = {
                    "task": event.task,
                    "kind": event.kind,
                    "command": event.command,
                    "started": iso(time.time()),
                    "lines": [],
                    "worker": event.worker,
                }
            case events.CheckOutput() if event.check in self.checks:
                self.checks[event.check]["lines"] = event.lines
            case events.CheckEnded():
                self.checks.pop(event.check, None)
            case events.WorkerLost():
                self.checks = {key: each for key, each in self.checks.items() if not _went_with(event, each)}

    def _is_first_sign(self, event: events.Event) -> bool:
        """A worker's session may have started before this supervisor did."""
        if not event.worker:
            return isinstance(event, events.SessionStarted)
        if not isinstance(event, SIGNS_OF_LIFE) or event.session in self.sessions:
            return False
        return event.session is not None and event.session not in self._ended


def _went_with(lost: events.WorkerLost, check: RunningCheck) -> bool:
    """Nothing will say that such a check has ended. A worktree's set-up names no task."""
    return check["worker"] == lost.worker and (lost.task is None or check["task"] in (None, lost.task))
