"""The provider's figures, which Copilot leaves out of its standard output and writes to its session's log."""

import asyncio
import contextlib
import json
import time
from collections import defaultdict, deque
from pathlib import Path

from forge_supervisor.agents.adapter import MALFORMED, Json
from forge_supervisor.agents.window import open_as_seen

PATIENCE = 5.0
POLL = 0.01


class UsageLog:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._offset = 0
        self._turn = ""
        self._records: defaultdict[str, deque[Json]] = defaultdict(deque)
        self._answered: set[str] = set()
        self._patience = PATIENCE

    async def wait_for(self, turn: str) -> Json:
        """The record of a call that has just ended. Empty if there is none."""
        deadline = time.monotonic() + self._patience
        while not (record := self.take(turn)) and turn not in self._answered:
            if time.monotonic() >= deadline:
                # A log that is not there must not hold up every call.
                if not self._offset:
                    self._patience = 0
                break
            await asyncio.sleep(POLL)
        return record

    def take(self, turn: str) -> Json:
        with contextlib.suppress(OSError), open_as_seen(self._path) as file:
            file.seek(self._offset)
            for line in file:
                if not line.endswith(b"\n"):
                    break
                self._offset += len(line)
                self._patience = PATIENCE
                with contextlib.suppress(*MALFORMED):
                    self._note(json.loads(line))
        if not self._records[turn]:
            return {}
        return self._records[turn].popleft()

    def _note(self, event: Json) -> None:
        if event.get("agentId"):
            return
        match event["type"]:
            case "assistant.turn_start":
                self._turn = event["data"]["turnId"]
                self._answered.discard(self._turn)
            case "assistant.message" | "assistant.turn_end":
                self._answered.add(self._turn)
            case "session.usage_record":
                record = event["data"]["usage"]
                if record.get("interactionType") in (None, "conversation-agent"):
                    self._records[self._turn].append(record)
