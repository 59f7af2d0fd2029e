"""What sessions and checks are saying now, gathered from events. It is held in memory, and never stored."""

import time
from typing import TypedDict

from forge_supervisor import events
from forge_supervisor.text import iso

STEPS = 5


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


def silence() -> Talk:
    return {"doing": "", "words": "", "steps": []}


class Happening:
    """A listener for the bus."""

    def __init__(self) -> None:
        self.sessions: dict[int | None, Talk] = {}
        self.checks: dict[str, RunningCheck] = {}

    def __call__(self, event: events.Event) -> None:
        talk = self.sessions.get(event.session)
        match event:
            case events.SessionStarted():
                self.sessions[event.session] = silence()
            case events.AgentSaid() if talk:
                talk["words"] = event.text
            case events.Activity() if talk:
                talk["doing"] = event.doing
                if event.doing:
                    talk["steps"] = [*talk["steps"], event.doing][-STEPS:]
            case events.SessionEnded():
                self.sessions.pop(event.session, None)
            case events.CheckStarted():
                self.checks[event.check] = {
                    "task": event.task,
                    "kind": event.kind,
                    "command": event.command,
                    "started": iso(time.time()),
                    "lines": [],
                }
            case events.CheckOutput() if event.check in self.checks:
                self.checks[event.check]["lines"] = event.lines
            case events.CheckEnded():
                self.checks.pop(event.check, None)
