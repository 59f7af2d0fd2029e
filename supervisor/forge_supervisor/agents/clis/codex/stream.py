"""The app server's protocol: starting one turn, and reporting it to the monitor."""

import asyncio
import contextlib
from dataclasses import replace

from forge_supervisor import events
from forge_supervisor.agents.adapter import MALFORMED, Json, send_json
from forge_supervisor.agents.clis.codex import lent, tools
from forge_supervisor.agents.clis.codex.hooks import is_ours
from forge_supervisor.agents.clis.codex.turn import Turn
from forge_supervisor.agents.faults import Fault, Kind, classify
from forge_supervisor.agents.session.monitor import Monitor
from forge_supervisor.agents.spec import Ending
from forge_supervisor.process import Child

_ERRORS = {
    "usageLimitExceeded": Kind.LIMIT,
    "rateLimitExceeded": Kind.LIMIT,
    "unauthorized": Kind.LOGIN,
    "modelNotFound": Kind.SETUP,
    "serverOverloaded": Kind.OVERLOAD,
    "flexUnavailable": Kind.OVERLOAD,
    "internalServerError": Kind.OVERLOAD,
    "httpConnectionFailed": Kind.OVERLOAD,
    "responseStreamConnectionFailed": Kind.OVERLOAD,
}
# The system prompt of some models tells them to batch their calls in a script.
_DIRECT = "Call tools directly, in parallel if you like. A script run by `exec` cannot call them here."
_METHOD_NOT_FOUND = -32601


class Stream:
    def __init__(self, child: Child, monitor: Monitor, turn: Turn) -> None:
        self._child = child
        self._monitor = monitor
        self._turn = turn
        self._thread: str | None = None
        self._overrides: Json = {}
        self._our_hooks: set[int] = set()
        self._resets_at: float | None = None
        self._refusals = 0
        turn.inject = self._inject

    def open(self) -> None:
        client = {"name": "forge_supervisor", "version": "1"}
        self._ask("initialize", clientInfo=client, capabilities={"experimentalApi": True})

    def _ask(self, method: str, **params: object) -> None:
        """No method is called twice at once, so its name serves as the id."""
        send_json(self._child, {"id": method, "method": method, "params": params})

    def _inject(self, text: str) -> None:
        item = {"type": "message", "role": "developer", "content": [{"type": "input_text", "text": text}]}
        self._ask("thread/inject_items", threadId=self._thread, items=[item])

    async def take(self, event: Json) -> None:
        try:
            if "method" not in event:
                self._answered(event)
            elif "id" in event:
                await self._serve(event)
            elif (params := event.get("params") or {}).get("threadId") in (None, self._thread):
                self._notified(event["method"], params)
        except MALFORMED as error:
            # To pass it over could leave part of the context unmetered.
            self._monitor.kill(f"Codex sent a message of an unknown shape: {error!r}.", Ending.FAILED)

    # Starting

    def _answered(self, event: Json) -> None:
        result = event.get("result") or {}
        match event.get("id"):
            case "initialize" | "thread/start" | "turn/start" if "error" in event:
                message = event["error"]["message"]
                self._fail(message, classify(message) or Fault(Kind.SETUP, message))
            case "thread/inject_items":
                self._turn.injected.set()
            case "initialize":
                send_json(self._child, {"method": "initialized"})
                self._ask("account/read")
            case "account/read":
                self._check_account(result)
            case "config/read":
                self._override(result.get("config") or {})
                self._ask("hooks/list")
            case "hooks/list":
                self._start_thread([hook for entry in result.get("data", ()) for hook in entry["hooks"]])
            case "thread/start":
                self._thread = result["thread"]["id"]
                self._monitor.uses(model=result["model"])
                prompt = {"type": "text", "text": self._monitor.spec.prompt}
                self._ask("turn/start", threadId=self._thread, input=[prompt])

    def _check_account(self, result: Json) -> None:
        account, needed = result.get("account"), result.get("requiresOpenaiAuth")
        if needed and not account:
            message = "Codex is not logged in."
            self._fail(message, Fault(Kind.LOGIN, message))
            return
        if result and not (needed and account and account["type"] == "chatgpt"):
            paid = "the API key that Codex is logged in with" if needed else "Codex's model provider"
            self._monitor.emit(events.Billing(account=paid, notional=False))
        self._ask("config/read", cwd=str(self._monitor.spec.cwd))

    def _override(self, config: Json) -> None:
        """What depends on the user's settings. It holds for this thread, and is written nowhere."""
        spec = self._monitor.spec
        unwanted = [name for name in config.get("mcp_servers") or () if name not in tools.allowed(spec)]
        roots = (config.get("sandbox_workspace_write") or {}).get("writable_roots") or ()
        # Codex makes folders in what it opens. Contained, the session's is read-only and the one above is private.
        for_notes = spec.folder.parent if spec.settings.contain.enabled else spec.folder
        self._overrides = {
            "developer_instructions": f"{config.get('developer_instructions') or ''}\n{_DIRECT}".lstrip(),
            "mcp_servers": {name: {"enabled": False} for name in unwanted},
            "sandbox_workspace_write.writable_roots": [*roots, str(for_notes)],
            "shell_environment_policy.set.FORGE_TASK_ID": spec.task,
            "shell_environment_policy.set.FORGE_SESSION_ID": str(spec.session),
        }

    def _start_thread(self, hooks: list[Json]) -> None:
        spec, ours = self._monitor.spec, list(filter(is_ours, hooks))
        self._our_hooks = {hook["displayOrder"] for hook in ours}
        # Trusting ours one by one leaves a project's untrusted hooks switched off.
        trust = {hook["key"]: {"trusted_hash": hook["currentHash"], "enabled": True} for hook in ours}
        sandbox = "danger-full-access"
        if spec.access != "write":
            sandbox = "read-only"
        elif spec.settings.sandbox:
            sandbox = "workspace-write"
        # With `cwd`, Codex would write a trust entry into the user's config.toml.
        self._ask(
            "thread/start",
            approvalPolicy="never",
            sandbox=sandbox,
            ephemeral=True,
            experimentalRawEvents=True,
            dynamicTools=[tool for name, tool in lent.TOOLS.items() if name in tools.allowed(spec)],
            config=self._overrides | {"hooks.state": trust},
        )

    # The turn

    async def _serve(self, request: Json) -> None:
        monitor, params = self._monitor, request.get("params") or {}
        answer: Json = {"error": {"code": _METHOD_NOT_FOUND, "message": "Nobody is here to answer."}}
        if request["method"] == "item/tool/call" and params["tool"] in lent.TOOLS:
            message = monitor.result_for(params["callId"])
            result = await asyncio.to_thread(
                lent.run, params["tool"], message, monitor.spec.cwd, params["arguments"]
            )
            answer = {"result": lent.response(await monitor.shape(result))}
        send_json(self._child, {"id": request["id"], **answer})

    def _notified(self, method: str, params: Json) -> None:
        match method:
            case "rawResponseItem/completed":
                self._turn.item(params["item"])
            case "rawResponse/completed":
                self._refusals = 0
                self._turn.replied(params.get("usage") or {})
            case "hook/started" if params["run"]["displayOrder"] in self._our_hooks:
                self._turn.announce(params["run"]["eventName"].lower())
            case "item/started" if params["item"]["type"] == "commandExecution":
                self._monitor.command_started(params["item"]["id"])
            case "item/completed" if params["item"]["type"] == "commandExecution":
                self._monitor.command_ended(params["item"]["id"])
                self._turn.commands[params["item"]["id"]] = params["item"]
            case "thread/tokenUsage/updated":
                self._monitor.uses(window=params["tokenUsage"].get("modelContextWindow"))
            case "account/rateLimits/updated":
                with contextlib.suppress(*MALFORMED):
                    self._limits_updated(params["rateLimits"])
            case "error" if params.get("willRetry"):
                self._retrying(params["error"])
            case "turn/completed":
                self._completed(params["turn"])

    def _limits_updated(self, limits: Json) -> None:
        windows = [limits.get(name) for name in ("primary", "secondary")]
        spent = [window["resetsAt"] for window in windows if window and window["usedPercent"] >= 100]
        self._resets_at = max(spent, default=None)
        credit = limits.get("credits") or {}
        if spent and credit.get("hasCredits") and not credit.get("unlimited"):
            limit = Fault(Kind.LIMIT, "The usage limit was reached.", self._resets_at)
            self._monitor.extra_usage(limit, "the credits of your ChatGPT plan")

    def _retrying(self, error: Json) -> None:
        fault = self._classify(error)
        if fault.needs_person:
            self._refusals += 1
            # One retry may refresh an expired token. More will not help.
            if self._refusals >= 2:
                self._fail(fault.message, fault)
                self._monitor.dismiss()

    def _completed(self, turn: Json) -> None:
        self._turn.settle()
        if turn["status"] == "completed":
            self._monitor.finished(self._turn.last_message)
            self._child.pipes.close_stdin()
        else:
            error = turn.get("error") or {"message": f"Codex's turn ended as {turn['status']}."}
            self._fail(error["message"], self._classify(error))

    def _fail(self, message: str, fault: Fault | None) -> None:
        self._monitor.failed(message, fault)
        self._child.pipes.close_stdin()

    def _classify(self, error: Json) -> Fault:
        info = error.get("codexErrorInfo")
        name, status = info, None
        if isinstance(info, dict):
            name, details = next(iter(info.items()))
            if isinstance(details, dict):
                status = details.get("httpStatusCode")
        message = f"{error['message']} {error.get('additionalDetails') or ''}"
        fault = self._monitor.call_fault(message, status, _ERRORS.get(str(name)))
        if fault.kind is Kind.LIMIT and self._resets_at:
            return replace(fault, until=self._resets_at)
        return fault
