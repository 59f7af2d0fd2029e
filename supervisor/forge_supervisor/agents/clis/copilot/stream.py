"""Turning Copilot's stream into reports to the monitor."""

import asyncio
import contextlib

from forge_supervisor.agents.adapter import MALFORMED, Json, counts
from forge_supervisor.agents.clis.copilot.hooks import Hooks
from forge_supervisor.agents.clis.copilot.usage import UsageLog
from forge_supervisor.agents.faults import Fault, Kind
from forge_supervisor.agents.prices import CallUsage
from forge_supervisor.agents.session.monitor import Monitor
from forge_supervisor.guard import Action

MOST_RETRIES = 2
LONGEST_RETRY_WAIT = 15.0
"""Copilot does not say how long it will wait. Longer waits are left to the supervisor, which shows them."""
_ERRORS = {
    "authentication": Kind.LOGIN,
    "authorization": Kind.LOGIN,
    "policy": Kind.SETUP,
    "quota": Kind.CREDIT,
    "rate_limit": Kind.LIMIT,
    "transport": Kind.OVERLOAD,
}


class Stream:
    def __init__(self, monitor: Monitor, hooks: Hooks, log: UsageLog) -> None:
        self._monitor = monitor
        self._hooks = hooks
        self._log = log
        self._last_message = ""
        self._escaped: str | None = None
        self._retry_timer: asyncio.TimerHandle | None = None

    async def take(self, event: Json) -> None:
        if event.get("agentId"):
            # A subagent's events belong to another context.
            return
        with contextlib.suppress(*MALFORMED):
            data = event["data"]
            match event["type"]:
                case "model.call_start":
                    self._call_left(data["turnId"])
                case "model.call_finished" if data["outcome"] == "success":
                    self._count(await self._log.wait_for(data["turnId"]))
                case "model.call_failure":
                    self._call_failed(data)
                case "assistant.message":
                    self._replied(data)
                case "assistant.reasoning":
                    self._monitor.said(data["content"], thinking=True)
                case "tool.execution_complete":
                    self._tool_ended(data)
                case "session.error":
                    message = str(data["message"])
                    self._monitor.failed(message, self._fault(message, data, data.get("errorType")))
                case "assistant.idle" if not data.get("aborted"):
                    self._monitor.finished(self._last_message)

    def close(self) -> None:
        self._stop_timer()
        if self._escaped is not None:
            self._count(self._log.take(self._escaped))

    def _call_left(self, turn: str) -> None:
        """No hook comes before the call that continues a reply cut short. It counts even if we kill it."""
        monitor = self._monitor
        self._stop_timer()
        if self._hooks.halting or (monitor.calls and monitor.next_action is Action.HALT):
            self._escaped = turn
            monitor.kill("A model call that no hook could stop was past the critical line.")

    def _count(self, record: Json) -> None:
        monitor, self._escaped = self._monitor, None
        monitor.uses(model=record.get("model"), window=record.get("maxPromptTokens"))
        monitor.call_started(CallUsage(*counts(record, "inputTokens", "cacheReadTokens", "cacheWriteTokens")))
        monitor.call_finished(*counts(record, "outputTokens", "reasoningTokens"))

    def _replied(self, data: Json) -> None:
        self._last_message = data.get("content") or ""
        self._monitor.said(self._last_message)
        for request in data.get("toolRequests") or ():
            self._hooks.announce(request["toolCallId"], request["name"], request.get("arguments"))

    def _tool_ended(self, data: Json) -> None:
        """Only a result that no hook has metered is news."""
        monitor = self._monitor
        if (pending := self._hooks.pending.pop(data["toolCallId"], None)) is None:
            return
        call, error = pending.call, data.get("error") or {}
        text = error.get("message") or (data.get("result") or {}).get("content") or ""
        monitor.tool_finished(call.id, text, failed=not data["success"])
        if error.get("code") == "denied":
            monitor.denied(call)
        if data["success"]:
            monitor.unhooked()
        elif monitor.halted and not self._hooks.pending:
            monitor.backstop()

    def _call_failed(self, data: Json) -> None:
        status = data.get("statusCode")
        what = f"The provider answered {status}." if status else "The call to the provider failed."
        message = f"{what} {data.get('errorMessage') or ''}".strip()
        fault = self._fault(message, data, data.get("failureKind"))
        if fault.kind is Kind.UNKNOWN:
            # Copilot may mend the request, and ends the session if it cannot.
            return
        self._stop_timer()
        if data.get("retryAttempt", 0) >= MOST_RETRIES:
            self._give_up(fault)
        else:
            self._monitor.silent_for(LONGEST_RETRY_WAIT)
            loop = asyncio.get_running_loop()
            self._retry_timer = loop.call_later(LONGEST_RETRY_WAIT, self._give_up, fault)

    def _fault(self, message: str, data: Json, category: str | None) -> Fault:
        return self._monitor.call_fault(message, data.get("statusCode"), _ERRORS.get(category or ""))

    def _give_up(self, fault: Fault) -> None:
        self._monitor.failed(fault.message, fault)
        self._monitor.end("")

    def _stop_timer(self) -> None:
        if self._retry_timer is not None:
            self._retry_timer.cancel()
