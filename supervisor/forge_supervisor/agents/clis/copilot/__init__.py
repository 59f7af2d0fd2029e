"""GitHub Copilot CLI in its prompt mode, with our hooks in a plugin that lasts for one session."""

import asyncio
import contextlib
import json
import re
import uuid
from collections.abc import AsyncIterator, Mapping
from pathlib import Path

from forge_supervisor.agents.adapter import Account, Adapter, Capabilities, Launch, json_lines, option
from forge_supervisor.agents.clis import skills, user_files
from forge_supervisor.agents.clis.copilot.hooks import Hooks, plugin_hooks
from forge_supervisor.agents.clis.copilot.stream import Stream
from forge_supervisor.agents.clis.copilot.usage import UsageLog
from forge_supervisor.agents.faults import Fault, Kind
from forge_supervisor.agents.hooks.relay import relaying
from forge_supervisor.agents.needs import Needs, entries
from forge_supervisor.agents.session.monitor import Monitor
from forge_supervisor.agents.spec import SessionSpec
from forge_supervisor.agents.toolbox import Toolbox
from forge_supervisor.config import AgentSettings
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
# Its login is in config.json, and is not one that is refreshed.
SETTINGS = ("config.json", "settings.json", "*-config.json", "*.md", "instructions", "hooks", "skills")
_NO_LOGIN = "No authentication information found."
_TOKENS = ("COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN")
_INSTRUCTION_FOLDERS = "COPILOT_CUSTOM_INSTRUCTIONS_DIRS"


def _home(environment: Mapping[str, str]) -> Path:
    return user_files.folder_of(environment, "COPILOT_HOME", ".copilot")


class Copilot(Adapter):
    program = "copilot"
    install = "Install GitHub Copilot CLI (`npm install -g @github/copilot`), or set agents.copilot.command."
    login = "Run `copilot login`, or set a valid COPILOT_GITHUB_TOKEN or COPILOT_PROVIDER_API_KEY."
    tested = ("1.0.102",)
    less_thinking = "set agents.NAME.args to [--reasoning-effort, low]"
    toolbox = TOOLBOX
    capabilities = Capabilities(usage=True, trim=True, warn=True, halt=True, mcp=True, skills=True)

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

    @classmethod
    def needs(cls, own: AgentSettings, environment: Mapping[str, str]) -> Needs:
        home = _home(environment)
        settings = (*entries(home, *SETTINGS), user_files.home_of(environment) / ".agents/skills")
        if unpacked := environment.get("COPILOT_PKG_CACHE_HOME"):
            settings += (Path(unpacked),)
        # A token for GitHub is its own only if it is the one that it logs in with.
        tokens = [variable for variable in _TOKENS if environment.get(variable)]
        if environment.get("COPILOT_PROVIDER_BASE_URL"):
            tokens = []
        return Needs((home,), settings, variables=("COPILOT_PROVIDER_*", *tokens[:1]))

    @classmethod
    def known_servers(cls, environment: Mapping[str, str], root: Path) -> set[str]:
        files = [
            _home(environment) / "mcp-config.json",
            *user_files.upwards(root, ".mcp.json", ".github/mcp.json"),
        ]
        return user_files.names_under("mcpServers", files)

    def launch(self) -> Launch:
        writes = self.spec.access == "write"
        tools = (*TOOLBOX.chosen(self.own, self.spec.access), *self.servers)
        # `tools` can name a server too, or one of its tools as SERVER-TOOL.
        known = sorted(self.known_servers(self.environment, self.spec.cwd))
        unwanted = [
            name for name in known if not any(re.match(rf"{re.escape(name)}\b", tool) for tool in tools)
        ]
        argv = [
            *self.command,
            *("--output-format", "json", "--session-id", self._id, "--plugin-dir", str(self._plugin)),
            f"--available-tools={','.join(tools or TOOLS['none'])}",
            # A denial wins over any permission, those in the user's own arguments included.
            *(() if writes else ("--deny-tool=shell", "--deny-tool=write")),
            *("--allow-all", "--no-ask-user", "--no-auto-update", "--disable-builtin-mcps"),
            *(f"--disable-mcp-server={name}" for name in unwanted),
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
            yield variables | await asyncio.to_thread(self._list_skills)

    def _list_skills(self) -> dict[str, str]:
        """Returns the variable that adds the list to Copilot's instructions."""
        if not self.skills:
            return {}
        folders = [
            *(self.spec.cwd / name / "skills" for name in (".github", ".agents", ".claude")),
            _home(self.environment) / "skills",
            user_files.home_of(self.environment) / ".agents/skills",
        ]
        ours = self.spec.folder / "skills"
        listed = ours / ".github/instructions/skills.instructions.md"
        listed.parent.mkdir(parents=True, exist_ok=True)
        listed.write_text(skills.listing(folders), "utf-8")
        theirs = self.environment.get(_INSTRUCTION_FOLDERS)
        return {_INSTRUCTION_FOLDERS: ",".join(filter(None, (theirs, str(ours))))}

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
        return self.spec.cwd / _home(self.environment) / "session-state" / self._id / "events.jsonl"
