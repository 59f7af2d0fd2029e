"""opencode, run headless with a plugin that relays to the guard."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator, Mapping
from pathlib import Path

from forge_supervisor.agents.adapter import Adapter, Capabilities, Json, Launch, json_lines, option
from forge_supervisor.agents.clis import user_files
from forge_supervisor.agents.clis.opencode import home
from forge_supervisor.agents.clis.opencode.home import CONFIG, CONFIG_FILES
from forge_supervisor.agents.clis.opencode.stream import Stream
from forge_supervisor.agents.clis.opencode.traces import Traces
from forge_supervisor.agents.clis.shapes import merged
from forge_supervisor.agents.hooks.plugin import MCP_SERVERS
from forge_supervisor.agents.hooks.relay import SHIMS, relaying
from forge_supervisor.agents.needs import Needs
from forge_supervisor.agents.session.monitor import Monitor
from forge_supervisor.agents.toolbox import Toolbox
from forge_supervisor.config import AgentSettings
from forge_supervisor.errors import AgentUnusableError
from forge_supervisor.process import Child

TIME_LIMIT = "OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS"
TOOLS = {"write": ("bash", "read", "edit"), "read": ("read", "grep", "glob"), "none": ()}
TOOLBOX = Toolbox(TOOLS, shell="bash", searchers=("grep",))
# As its permissions name them: `edit` stands for `write` and `apply_patch` too.
BUILT_IN = (
    *("bash", "read", "edit", "grep", "glob", "list", "lsp", "task", "skill"),
    *("todowrite", "webfetch", "websearch", "codesearch", "question"),
)
VARIABLES = {
    "OPENCODE_DISABLE_AUTOCOMPACT": "1",
    "OPENCODE_DISABLE_PRUNE": "1",
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
}


class Opencode(Adapter):
    program = "opencode"
    install = "Install opencode (`npm install -g opencode-ai`), or set agents.opencode.command."
    login = "Run `opencode auth login`, or set your provider's API key."
    tested = ("1.19.5",)
    less_thinking = "set agents.NAME.args to [--variant, low]"
    toolbox = TOOLBOX
    capabilities = Capabilities(usage=True, trim=True, warn=True, halt=True, cost=True, mcp=True, skills=True)
    # It turns every plugin off, and ours with them.
    hidden_variables = ("OPENCODE_PURE",)

    _stream: Stream

    @classmethod
    def needs(cls, own: AgentSettings, environment: Mapping[str, str]) -> Needs:
        return home.needs(own, environment)

    @classmethod
    def known_servers(cls, environment: Mapping[str, str], root: Path) -> set[str]:
        folders = [
            user_files.folder_of(environment, "XDG_CONFIG_HOME", ".config") / "opencode",
            user_files.home_of(environment) / ".opencode",
            root / environment.get("OPENCODE_CONFIG_DIR", ""),
            *user_files.upwards(root, "", ".opencode"),
        ]
        files = [folder / name for folder in folders for name in CONFIG_FILES]
        names = user_files.names_under("mcp", [*files, root / environment.get("OPENCODE_CONFIG", "")])
        with contextlib.suppress(ValueError):
            names.update(user_files.section(json.loads(environment.get(CONFIG, "")), "mcp"))
        return names

    @property
    def _tools(self) -> tuple[str, ...]:
        names = TOOLBOX.chosen(self.own, self.spec.access)
        if self.skills:
            names += ("skill",)
        return tuple("edit" if name in ("write", "apply_patch") else name for name in names)

    def launch(self) -> Launch:
        argv = [
            *self.command,
            # Without a title it makes a model call to think of one.
            *("run", "--format", "json", "--auto", "--thinking", "--agent", "build"),
            *("--title", f"forge-supervisor session {self.spec.session}"),
            *option("--model", self.own.model),
            *self.own.args,
        ]
        # It believes $PWD over its real working directory.
        ours = {"PWD": str(self.spec.cwd), MCP_SERVERS: json.dumps(self.servers)}
        return Launch(argv, VARIABLES | self.time_limits(TIME_LIMIT) | ours)

    def _config(self) -> Json:
        # Only denials, since an `allow` here would override the user's own rules.
        denied = [name for name in BUILT_IN if name not in self._tools]
        if not self._tools:
            denied.append("*")
        return {
            "plugin": [(SHIMS / "opencode.mjs").as_uri()],
            "agent": {"build": {"permission": dict.fromkeys(denied, "deny")}},
            "experimental": {"continue_loop_on_deny": True},
            "snapshot": False,
            "share": "disabled",
        }

    @contextlib.asynccontextmanager
    async def prepared(self, monitor: Monitor) -> AsyncIterator[dict[str, str]]:
        # The user's own value may hold a key, so it stays out of the launch that `--dry-run` prints.
        try:
            config = merged(json.loads(self.environment.get(CONFIG) or "{}"), self._config())
        except ValueError:
            fix = "Take its comments and trailing commas out, or move it to opencode.jsonc."
            raise AgentUnusableError(f"{CONFIG} is not plain JSON, so it cannot be added to.", fix) from None
        mcp = bool(self.servers) or not set(self._tools) <= set(BUILT_IN)
        self._stream = Stream(monitor, self._tools, mcp=mcp)
        traces = await asyncio.to_thread(Traces, self.spec.cwd, self.environment)
        try:
            async with relaying(monitor, self._stream.answer) as variables:
                yield variables | {CONFIG: json.dumps(config)}
        finally:
            await asyncio.to_thread(traces.undo)

    async def drive(self, child: Child, monitor: Monitor) -> None:
        child.pipes.write(self.spec.prompt.encode(errors="replace"))
        child.pipes.close_stdin()
        async for event in json_lines(child, monitor):
            self._stream.take(event)
