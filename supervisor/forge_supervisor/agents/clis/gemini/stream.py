"""What only Gemini CLI's standard output tells: the model's words, calls that pass no hook, and the end."""

import asyncio
import contextlib
import re

from forge_supervisor.agents.adapter import MALFORMED, Json
from forge_supervisor.agents.clis.gemini import tools
from forge_supervisor.agents.clis.gemini.hooks import Hooks
from forge_supervisor.agents.faults import Kind, classify
from forge_supervisor.agents.session.monitor import Monitor
from forge_supervisor.agents.session.results import read_output
from forge_supervisor.context.transcript import Call

DENIED = "policy_violation"
NEVER_RAN = (DENIED, "invalid_tool_params", "tool_not_registered", "unhandled_exception")
"""The errors that reach the model without passing the hook for results."""
NO_LOGIN = 41
_CODE = re.compile(r'"code\\*":\s*([45]\d\d)\b')
_QUOTA = re.compile(r"exhausted your|exceeded your current quota|quota will reset", re.I)


class Stream:
    def __init__(self, monitor: Monitor, hooks: Hooks) -> None:
        self._monitor = monitor
        self._hooks = hooks
        self._reply = hooks.reply
        self._calls: dict[str, Call] = {}
        self._error = ""
        self._failed = False

    async def take(self, event: Json) -> None:
        # An event of a new shape is passed over.
        with contextlib.suppress(*MALFORMED):
            match event.get("type"):
                case "init" if not self._hooks.heard and not self._monitor.spec.agent.settings.model:
                    self._monitor.uses(model=event["model"])
                case "message" if event["role"] == "assistant":
                    self._reply.open = True
                    self._reply.text += event["content"]
                case "tool_use":
                    call = tools.to_call(event["tool_id"], event["tool_name"], event["parameters"])
                    self._calls[call.id] = call
                    self._hooks.awaited += 1
                    if not self._hooks.heard:
                        self._reply.open = True
                        self._monitor.wait_for_tool(call.id)
                case "tool_result":
                    await self._on_tool_result(event)
                case "error" if event.get("severity") == "error":
                    self._error = str(event["message"])
                case "result":
                    self._on_result(event)

    async def _on_tool_result(self, event: Json) -> None:
        monitor, call = self._monitor, self._calls.pop(event["tool_id"])
        error = event.get("error") or {}
        text = str(error.get("message") or event.get("output") or "")
        ours = any(reason in text for reason in self._hooks.refusals)
        if self._hooks.heard and (ours or error.get("type") not in NEVER_RAN):
            return
        self._reply.settle()
        if call.kind == "read" and not error:
            # The stream leaves a file's text out.
            with contextlib.suppress(OSError):
                text = await asyncio.to_thread(read_output, str(monitor.spec.cwd / call.target))
        monitor.tool_started(call)
        monitor.tool_finished(call.id, text, failed=bool(error))
        if error.get("type") == DENIED:
            monitor.denied(call)
        if not self._hooks.heard:
            monitor.unhooked()

    def _on_result(self, event: Json) -> None:
        self._reply.settle()
        if event["status"] == "success":
            self._monitor.finished(self._reply.last_text)
        else:
            self._error = (event.get("error") or {}).get("message") or self._error or "The agent failed."
            self._monitor.expect_exit()
            self._failed = True

    def close(self, exit_status: int) -> None:
        """The CLI exits with the provider's HTTP status, of which only the low byte is left."""
        monitor = self._monitor
        if exit_status == NO_LOGIN:
            message = self._error or monitor.chatter.text().strip()[-400:] or "Not logged in."
            monitor.failed(message, classify(message, status=401))
        elif self._failed:
            status = hint = None
            if code := _CODE.search(self._error):
                status = int(code[1])
            elif exit_status + 256 >= 400:
                status = exit_status + 256
            if _QUOTA.search(self._error):
                hint = Kind.LIMIT
            monitor.failed(self._error, monitor.call_fault(self._error, status, hint))
