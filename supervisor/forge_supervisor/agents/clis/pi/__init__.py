"""pi, run in its JSON mode with an extension that relays to the guard."""

import contextlib
import json
import re
from collections.abc import AsyncIterator, Mapping
from pathlib import Path

from forge_supervisor.agents.adapter import Adapter, Capabilities, Launch, json_lines, option
from forge_supervisor.agents.clis import providers, user_files
from forge_supervisor.agents.clis.pi.stream import Stream
from forge_supervisor.agents.hooks.plugin import MCP_SERVERS
from forge_supervisor.agents.hooks.relay import SHIMS, relaying
from forge_supervisor.agents.needs import Login, Needs, entries
from forge_supervisor.agents.session.monitor import Monitor
from forge_supervisor.agents.toolbox import Toolbox
from forge_supervisor.config import AgentSettings
from forge_supervisor.process import Child

TOOLS = {"write": ("bash", "read", "edit", "write"), "read": ("read", "grep", "find", "ls"), "none": ()}
TOOLBOX = Toolbox(TOOLS, shell="bash", searchers=("grep",))
SETTINGS = ("settings.json", "models*.json", "mcp.json", "*.md", "extensions", "skills", "npm", "git", "bin")


def _folder(environment: Mapping[str, str]) -> Path:
    return user_files.folder_of(environment, "PI_CODING_AGENT_DIR", ".pi/agent")


class Pi(Adapter):
    program = "pi"
    install = (
        "Install pi (`npm install -g @earendil-works/pi-coding-agent`, on Node 22), or set agents.pi.command."
    )
    login = "Run `pi` and log in with /login, or set your provider's API key."
    tested = ("0.73.1", "1.10.0")
    too_old_for_mcp = "0.73.1"
    less_thinking = "set agents.NAME.args to [--thinking, low]"
    toolbox = TOOLBOX
    capabilities = Capabilities(usage=True, trim=True, warn=True, halt=True, cost=True, mcp=True, skills=True)

    _stream: Stream

    @classmethod
    def needs(cls, own: AgentSettings, environment: Mapping[str, str]) -> Needs:
        folder = _folder(environment)
        default = user_files.read(folder / "settings.json").get("defaultProvider") or ""
        model = providers.given_with("--model", own.args) or own.model or ""
        provider = providers.given_with("--provider", own.args) or providers.in_model(model) or str(default)
        # Its settings give a variable as $NAME, or in older versions as the bare name.
        custom = user_files.section(user_files.read(folder / "models.json"), "providers")
        used = [
            custom.get(provider) if provider else custom,
            user_files.read(folder / "auth.json").get(provider),
        ]
        named = re.findall(r'[$"]\{?([A-Z][A-Z0-9_]+)', json.dumps(used))
        settings = (*entries(folder, *SETTINGS), user_files.home_of(environment) / ".agents/skills")
        login = Login(folder / "auth.json", ("access", "refresh", "expires"))
        return Needs((folder,), settings, (login,), ("PI_*", *named)) | providers.needs_of(
            provider, environment
        )

    @classmethod
    def known_servers(cls, environment: Mapping[str, str], root: Path) -> set[str]:
        return user_files.names_under("mcpServers", [_folder(environment) / "mcp.json"])

    def launch(self) -> Launch:
        tools = TOOLBOX.chosen(self.own, self.spec.access)
        extensions = ["pi.mjs"]
        if self.servers:
            tools += ("mcp__*",)
            extensions.append("pi-mcp.ts")
        argv = [
            *self.command,
            *("--mode", "json", "--no-session", "--no-mcp", "--no-prompt-templates", "--no-themes"),
            *(() if self.skills else ("--no-skills",)),
            # The user's own extensions stay on, since one of them may be their provider.
            *(word for name in extensions for word in ("--extension", str(SHIMS / name))),
            *(("--tools", ",".join(tools)) if tools else ("--no-tools",)),
            *option("--model", self.own.model),
            *self.own.args,
        ]
        return Launch(argv, {"PI_SKIP_VERSION_CHECK": "1", MCP_SERVERS: json.dumps(self.servers)})

    @contextlib.asynccontextmanager
    async def prepared(self, monitor: Monitor) -> AsyncIterator[dict[str, str]]:
        self._stream = Stream(monitor)
        async with relaying(monitor, self._stream.answer) as variables:
            yield variables

    async def drive(self, child: Child, monitor: Monitor) -> None:
        child.pipes.write(self.spec.prompt.encode(errors="replace"))
        child.pipes.close_stdin()
        async for event in json_lines(child, monitor):
            self._stream.take(event)
        self._stream.close()
