"""Telling a person. Each notification is a child process, so a slow one holds nothing up."""

import asyncio
import importlib.util
import json
import sys
import time
from pathlib import Path
from typing import Any

from forge_supervisor import events
from forge_supervisor.errors import Exit
from forge_supervisor.loop.run import Run
from forge_supervisor.store.standing import FOR_A_PERSON, question_of, what_to_type
from forge_supervisor.text import iso, one_line

MOST_AT_ONCE = 8
REPEAT_AFTER = 6 * 3600.0
SECONDS_AT_EXIT = 5.0


def summary(event: events.Event, task: str, long_wait: float, question: str = "") -> str | None:
    """A line for a person, if the event deserves one. `task` is what they call its task."""
    match event:
        case events.TaskBlocked() if event.reason == FOR_A_PERSON:
            return f"Task {task} waits for a person: {event.title}\nThen: {what_to_type(task, event.reason)}"
        case events.TaskBlocked() if question:
            return f"Task {task} is blocked, and asks:\n{question}\nThen: {what_to_type(task, event.reason, question)}"
        case events.TaskBlocked():
            return f"Task {task} is blocked: {event.reason}"
        case events.EpicDone():
            return f"Epic {event.epic} is done."
        case events.PullRequest(action="ready"):
            return f"The pull request of {event.branch} is ready for review: {event.url}"
        case events.FeedbackLeft():
            return f"{event.url} needs you. {event.message}"
        case events.HostFailed(needs_person=True):
            return event.message
        case events.WorkerOut(needs_person=True):
            return f"Worker {one_line(event.worker or '', 80)} needs you: {event.message}"
        case events.BudgetSpent() | events.BreakerTripped() | events.Alert(alert="EpicBudgetExhausted"):
            return event.message
        case events.RunEnded(exit_code=Exit.AGENT_UNUSABLE | Exit.BAD_INPUT):
            return event.message
        case events.Waiting(needs_person=True):
            return f"Waiting for you: {event.detail}"
        case events.Waiting(reason="usage_limit" | "overload") if (event.seconds or 0) >= long_wait:
            return f"Waiting until {event.until}: {event.detail}"
    return None


class Notifier:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._sending: set[asyncio.Task[None]] = set()
        self._slots = asyncio.Semaphore(MOST_AT_ONCE)
        self._last_wait = ("", 0.0)
        self._workers_out: dict[tuple[str | None, str], float] = {}

    def __call__(self, event: events.Event) -> None:
        run, settings = self._run, self._run.settings.notify
        if isinstance(event, events.TaskDone):
            self._last_wait = ("", 0.0)
        name, asked = run.name_of(event.task or ""), {}
        if isinstance(event, events.TaskBlocked):
            question = question_of(run.ledger.task(run.plan.key, event.task or ""))
            question = "" if event.reason == FOR_A_PERSON else question
            asked = {"question": question, "command": what_to_type(name, event.reason, question)}
        text = summary(event, name, settings.long_wait, asked.get("question", ""))
        if text is None or not (settings.command or settings.urls):
            return
        if self._is_repeat(event):
            return
        head = {"timestamp": iso(time.time()), "level": event.level, "event": event.name}
        payload = run.host.redact.scrub(
            head | event.fields() | asked | {"project": str(run.project.users.root), "summary": text}
        )
        if settings.command:
            self._start("notify.command", ["/bin/sh", "-c", settings.command], payload)
        if settings.urls and importlib.util.find_spec("apprise") is None:
            run.bus.caution("notify.urls needs Apprise. Install the `notify` extra.")
        elif settings.urls:
            relay = str(Path(__file__).with_name("apprise_relay.py"))
            letter = {
                "urls": settings.urls,
                "title": f"forge-supervisor: {run.project.users.root.name}",
                "body": payload["summary"],
            }
            self._start("notify.urls", [sys.executable, "-P", relay], letter)

    def _is_repeat(self, event: events.Event) -> bool:
        """The same trouble comes back with every retry. A worker's outlasts the tasks that others finish."""
        now = time.monotonic()
        if isinstance(event, events.Waiting):
            if event.detail == self._last_wait[0] and now < self._last_wait[1] + REPEAT_AFTER:
                return True
            self._last_wait = (event.detail, now)
        if isinstance(event, events.WorkerOut):
            trouble = (event.worker, event.reason)
            if trouble in self._workers_out and now < self._workers_out[trouble] + REPEAT_AFTER:
                return True
            self._workers_out[trouble] = now
        return False

    def _start(self, setting: str, argv: list[str], payload: dict[str, Any]) -> None:
        sending = asyncio.create_task(self._send(setting, argv, payload))
        self._sending.add(sending)
        sending.add_done_callback(self._sending.discard)

    async def _send(self, setting: str, argv: list[str], payload: dict[str, Any]) -> None:
        run = self._run
        async with self._slots:
            try:
                done = await run.host.reaper.run(
                    argv,
                    cwd=run.project.users.root,
                    env=run.host.environment,
                    feed=json.dumps(payload).encode() + b"\n",
                    timeout=run.settings.notify.timeout,
                    keep=500,
                    merge=True,
                )
                if done.timed_out:
                    problem = "it timed out"
                elif done.status:
                    problem = f"exit {done.status} {done.stdout.decode(errors='replace')}"
                else:
                    return
            except OSError as error:
                problem = str(error)
        run.bus.emit(events.Caution(message=f"A notification through {setting} failed: {one_line(problem)}"))

    async def close(self) -> None:
        """The last event is often the one that matters, so it gets a little time to leave."""
        if self._sending:
            await asyncio.wait(
                self._sending, timeout=0.5 if self._run.gate.stopping.is_set() else SECONDS_AT_EXIT
            )
        for sending in self._sending:
            sending.cancel()
        await asyncio.gather(*self._sending, return_exceptions=True)
