"""GitHub Copilot CLI in its prompt mode, with our hooks in a plugin that lasts for one session."""

import contextlib
import json
import uuid
from collections.abc import AsyncIterator, Mapping
from pathlib import Path

from forge_supervisor.agents.adapter import Account, Adapter, Capabilities, Launch, json_lines, option
from forge_supervisor.agents.clis.copilot.hooks import Hooks, plugin_hooks
from forge_supervisor.agents.clis.copilot.stream import Stream
from forge_supervisor.agents.clis.copilot.usage import UsageLog
from forge_supervisor.agents.faults import Fault, Kind
from forge_supervisor.agents.hooks.relay import relaying
from forge_supervisor.agents.session.monitor import Monitor
from forge_supervisor.agents.spec import SessionSpec
from forge_supervisor.agents.toolbox import Toolbox
from forge_supervisor.process import Child

# Which of the editing and searching tools exist depends on the model. An empty list would mean every tool.
TOOLS = {
    "write": ("bash", "view", "edit", "create", "apply_patch"),
    "read": ("view", "grep", "rg", "glob"),
    "none": ("none",),
}
TOOLBOX = Toolbox(TOOLS, shell="bash", searchers=("grep", "rg"))
VARIABLES = {
    # A tool waits for its call's usage figure to reach the session's log.
    "COPILOT_SESSIONFS_FLUSH_DEBOUNCE_MS": "0",
    "COPILOT_BACKGROUND_COMPACTION_THRESHOLD": "1",
    "COPILOT_BUFFER_EXHAUSTION_THRESHOLD": "1",
}
_NO_LOGIN = "No authentication information found."
_TOKENS = ("COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN")


class Copilot(Adapter):
    program = "copilot"
    install = "Install GitHub Copilot CLI (`npm install -g @github/copilot`), or set agents.copilot.command."
    login = "Run `copilot login`, or set a valid COPILOT_GITHUB_TOKEN or COPILOT_PROVIDER_API_KEY."
    tested = ("1.0.102",)
    less_thinking = "set agents.NAME.args to [--reasoning-effort, low]"
    toolbox = TOOLBOX
    capabilities = Capabilities(usage=True, trim=True, warn=True, halt=True)

    def __init__(self, spec: SessionSpec, environment: Mapping[str, str]) -> None:
        super().__init__(spec, environment)
        self._id = str(uuid.uuid4())
        self._plugin = spec.folder / "plugin"

    @classmethod
    def account(cls, environment: Mapping[str, str]) -> Account:
        if environment.get("COPILOT_PROVIDER_BASE_URL"):
            return Account("the provider at COPILOT_PROVIDER_BASE_URL")
        token = next((variable for variable in _TOKENS if environment.get(variable)), None)
        whose = f"the Copilot plan of the token in {token}" if token else "your GitHub Copilot login"
        return Account(whose, notional=True)

    def launch(self) -> Launch:
        writes = self.spec.access == "write"
        tools = TOOLBOX.chosen(self.own, self.spec.access)
        argv = [
            *self.command,
            *("--output-format", "json", "--session-id", self._id, "--plugin-dir", str(self._plugin)),
            f"--available-tools={','.join(tools or TOOLS['none'])}",
            # A denial wins over any permission, those in the user's own arguments included.
            *(() if writes else ("--deny-tool=shell", "--deny-tool=write")),
            *("--allow-all", "--no-ask-user", "--no-auto-update", "--disable-builtin-mcps"),
            *option("--model", self.own.model),
            *self.own.args,
        ]
        return Launch(argv, VARIABLES)

    @contextlib.asynccontextmanager
    async def prepared(self, monitor: Monitor) -> AsyncIterator[dict[str, str]]:
        self._plugin.mkdir(exist_ok=True)
        (self._plugin / "plugin.json").write_text('{"name": "forge-supervisor", "hooks": "hooks.json"}')
        (self._plugin / "hooks.json").write_text(json.dumps(plugin_hooks()))
        self._hooks = Hooks(monitor)
        async with relaying(monitor, self._hooks.answer) as variables:
            yield variables

    async def drive(self, child: Child, monitor: Monitor) -> None:
        child.pipes.write(self.spec.prompt.encode(errors="replace"))
        child.pipes.close_stdin()
        with contextlib.closing(Stream(monitor, self._hooks, UsageLog(self._log()))) as stream:
            async for event in json_lines(child, monitor):
                await stream.take(event)
        if await child.wait() and not monitor.calls and _NO_LOGIN in monitor.chatter.text():
            # Advice follows it, so it is not among the last lines, where the monitor would look.
            monitor.failed(_NO_LOGIN, Fault(Kind.LOGIN, _NO_LOGIN))

    def _log(self) -> Path:
        home = self.environment.get("COPILOT_HOME") or Path(
            self.environment.get("HOME") or Path.home(), ".copilot"
        )
        return self.spec.cwd / home / "session-state" / self._id / "events.jsonl"
