"""Turning Claude Code's stream into reports to the monitor."""

import contextlib
import json
import uuid
from dataclasses import replace

from forge_supervisor import events
from forge_supervisor.agents.adapter import MALFORMED, Account, Json, counts, send_json
from forge_supervisor.agents.clis.claude import tools
from forge_supervisor.agents.clis.claude.hooks import EVENTS, HALT, Hooks
from forge_supervisor.agents.clis.shapes import as_text
from forge_supervisor.agents.faults import Fault, Kind, classify
from forge_supervisor.agents.prices import CallUsage
from forge_supervisor.agents.session.monitor import Monitor
from forge_supervisor.agents.spec import Ending
from forge_supervisor.guard import Action
from forge_supervisor.process import Child

HOOK_TIMEOUT = 86_400
"""A hook that times out lets the whole result through, so ours never do."""
_ERRORS = {
    "authentication_failed": Kind.LOGIN,
    "billing_error": Kind.CREDIT,
    "rate_limit": Kind.LIMIT,
    "server_error": Kind.OVERLOAD,
    "overloaded": Kind.OVERLOAD,
}
_INPUTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


def _call_usage(usage: Json) -> CallUsage:
    fresh, read, written = counts(usage, *_INPUTS)
    return CallUsage(fresh + read + written, read, written)


class Stream:
    def __init__(self, child: Child, monitor: Monitor, account: Account) -> None:
        self._child = child
        self._monitor = monitor
        self._account = account
        self._hooks = Hooks(monitor)
        self._message: str | None = None
        self._usage: Json = {}
        self._spoke = self._called_tool = self._hooked = False
        self._batch_hooks = 0
        self._held_batch: Json | None = None
        self._error: Kind | None = None
        self._limit: Fault | None = None

    def open(self) -> None:
        hooks = {event: [{"hookCallbackIds": [event], "timeout": HOOK_TIMEOUT}] for event in EVENTS}
        request = {"subtype": "initialize", "hooks": hooks}
        send_json(self._child, {"type": "control_request", "request_id": "initialize", "request": request})
        for path in dict.fromkeys(shown.path for shown in self._monitor.spec.shown):
            self._mark_read(path)
        # `client_composed` keeps `@path` and a leading `/` in the prompt as plain text.
        message = {"role": "user", "content": self._monitor.spec.prompt}
        send_json(self._child, {"type": "user", "message": message, "client_composed": True})

    def _mark_read(self, path: str) -> None:
        """Claude Code refuses to edit a file that its Read tool has not shown, unless it is told of it."""
        file = self._monitor.spec.cwd / path
        with contextlib.suppress(OSError, ValueError):
            request = {
                "subtype": "seed_read_state",
                "path": str(file),
                "mtime": file.stat().st_mtime_ns // 10**6,
            }
            message = {"type": "control_request", "request_id": str(uuid.uuid4()), "request": request}
            send_json(self._child, message)

    async def take(self, event: Json) -> None:
        kind = event.get("type")
        if kind == "control_request":
            await self._answer(event)
        elif not event.get("parent_tool_use_id") and (handle := getattr(self, f"_on_{kind}", None)):
            # A subagent's events belong to another context, and an event of a new shape is passed over.
            with contextlib.suppress(*MALFORMED):
                handle(event)
            if self._held_batch and not self._batch_hooks:
                held, self._held_batch = self._held_batch, None
                await self._answer(held)

    async def _answer(self, event: Json) -> None:
        answer: Json = {}
        self._hooked = True
        try:
            data = event["request"].get("input") or {}
            self._monitor.uses(window=data.get("context_window", {}).get("context_window_size"))
            match data.get("hook_event_name"):
                case _ if data.get("agent_id"):
                    pass
                case "UserPromptSubmit":
                    self._monitor.hooked()
                case "PreToolUse":
                    answer = self._hooks.before_tool(data)
                case "PostToolUse":
                    answer = await self._hooks.after_tool(data)
                case "PostToolBatch" if self._batch_hooks:
                    # The project's own hooks for this event run beside ours, and may add text.
                    self._held_batch = event
                    return
                case "PostToolBatch":
                    await self._monitor.until_weighed()
                    answer = self._hooks.after_batch(data)
                case "Stop":
                    answer = self._hooks.at_stop(data)
        except (OSError, *MALFORMED) as error:
            self._monitor.kill(f"The guard failed: {error!r}.", Ending.FAILED)
            answer = HALT
        response = {"subtype": "success", "request_id": event.get("request_id"), "response": answer}
        send_json(self._child, {"type": "control_response", "response": response})

    def _begin(self, message: Json) -> bool:
        """False if the message has begun already: every content block repeats its usage."""
        if message["id"] == self._message:
            return False
        self._message, self._spoke, self._called_tool = message["id"], False, False
        self._usage = message.get("usage") or {}
        self._monitor.uses(model=message.get("model"))
        self._monitor.call_started(_call_usage(self._usage))
        return True

    def _end(self, usage: Json, *, continued: bool) -> None:
        """A `continued` reply is followed by another call at once, with no hook."""
        monitor = self._monitor
        # A figure that is zero or missing here corrects nothing.
        final = _call_usage(self._usage | {name: usage[name] for name in _INPUTS if usage.get(name)})
        if final != _call_usage(self._usage):
            monitor.call_measured(final)
        output = int(usage.get("output_tokens") or 0)
        monitor.reply_sized(output)
        # Only SIGKILL, now, wins that race.
        if continued and monitor.next_action is Action.HALT:
            monitor.kill("A reply that was cut short would have been continued past the critical line.")
        monitor.call_finished(output, *counts(usage.get("output_tokens_details"), "thinking_tokens"))

    def _on_stream_event(self, event: Json) -> None:
        inner = event["event"]
        if inner["type"] == "message_start":
            self._begin(inner["message"])
        elif inner["type"] == "message_delta":
            unfinished = inner["delta"].get("stop_reason") == "max_tokens" or not self._spoke
            self._end(inner.get("usage") or {}, continued=unfinished and not self._called_tool)

    def _on_assistant(self, event: Json) -> None:
        message = event["message"]
        if event.get("error") or message.get("model") == "<synthetic>":
            self._error = _ERRORS.get(event.get("error") or "")
            return
        if self._begin(message):
            # After an error in mid-stream the call is made again without a stream, and comes whole.
            self._end(self._usage, continued=message.get("stop_reason") == "max_tokens")
        for block in message["content"]:
            if block["type"] == "tool_use":
                self._called_tool = True
                self._monitor.tool_started(tools.to_call(block["id"], block["name"], block["input"]))
            elif block["type"] in ("text", "thinking"):
                self._spoke = self._spoke or block["type"] == "text"
                self._monitor.said(block[block["type"]], thinking=block["type"] == "thinking")
            elif block["type"] == "redacted_thinking":
                self._monitor.said("", thinking=True)

    def _on_user(self, event: Json) -> None:
        for block in event["message"]["content"]:
            if isinstance(block, dict) and block.get("type") == "tool_result":
                text, call_id = as_text(block.get("content", "")), block["tool_use_id"]
                self._monitor.tool_finished(call_id, text, failed=bool(block.get("is_error")))
                # A call that fails before it runs reaches no hook but the batch's, which is yet to come.
                if not self._hooked and not block.get("is_error"):
                    self._monitor.unhooked()

    def _on_system(self, event: Json) -> None:
        monitor = self._monitor
        match event.get("subtype"):
            case "init":
                source = event.get("apiKeySource", "none")
                if source != "none" and self._account.notional:
                    monitor.emit(events.Billing(account=f"the API key from {source}", notional=False))
            case "hook_started" if event["hook_event"] == "PostToolBatch":
                self._batch_hooks += 1
            case "hook_response":
                self._batch_hooks = max(0, self._batch_hooks - (event["hook_event"] == "PostToolBatch"))
                if monitor.calls:
                    monitor.added(_hook_text(event))
            case "api_retry":
                monitor.silent_for(event.get("retry_delay_ms", 0) / 1000)
                status = event.get("error_status")
                fault = classify(f"The provider answered {status} ({event.get('error')}).", status=status)
                # One retry may refresh an expired token. It would go on retrying for minutes.
                if fault and fault.needs_person and event.get("attempt", 0) >= 2:
                    monitor.failed(fault.message, fault)
                    monitor.end("")

    def _on_rate_limit_event(self, event: Json) -> None:
        info = event["rate_limit_info"]
        message = f"The {info.get('rateLimitType') or 'usage'} limit was reached."
        self._limit = None
        if info["status"] != "rejected":
            return
        limit = Fault(Kind.LIMIT, message, info.get("resetsAt"))
        if info.get("isUsingOverage"):
            self._monitor.extra_usage(limit, "the extra usage of your Claude subscription")
        else:
            self._limit = limit

    def _on_result(self, event: Json) -> None:
        monitor, text = self._monitor, str(event.get("result") or "; ".join(event.get("errors") or ()))
        self._child.pipes.close_stdin()
        monitor.billed(float(event.get("total_cost_usd") or 0))
        for denied in event.get("permission_denials") or ():
            call = tools.to_call(denied["tool_use_id"], denied["tool_name"], denied["tool_input"])
            if call.id not in self._hooks.refused:
                monitor.denied(call)
        if not event.get("is_error"):
            monitor.finished(text)
            return
        if event.get("subtype") != "success":
            # Such as a limit on turns that the user gave it.
            monitor.failed(text, monitor.fault_in(text))
            return
        status = event.get("api_error_status")
        fault = monitor.call_fault(text, status, self._error)
        if self._limit is not None and status in (None, 429):
            fault = replace(fault, kind=Kind.LIMIT, until=self._limit.until or fault.until)
        monitor.failed(text, fault)


def _hook_text(event: Json) -> str:
    """What a project's hook adds to the context."""
    if event.get("exit_code") == 2:
        return str(event.get("stderr") or event.get("output") or "")
    try:
        answer = json.loads(event.get("stdout") or "")
        return (
            f"{answer.get('reason', '')}{answer.get('hookSpecificOutput', {}).get('additionalContext', '')}"
        )
    except MALFORMED:
        return ""
