"""Codex, driven as an app server. `codex exec` reports usage only once, at the end."""

import contextlib
import json
import re
from collections.abc import AsyncIterator, Mapping
from pathlib import Path

from forge_supervisor.agents.adapter import Account, Adapter, Capabilities, Launch, json_lines
from forge_supervisor.agents.clis import user_files
from forge_supervisor.agents.clis.codex import home, tools
from forge_supervisor.agents.clis.codex.hooks import Hooks, hook_settings
from forge_supervisor.agents.clis.codex.stream import Stream
from forge_supervisor.agents.clis.codex.turn import Turn
from forge_supervisor.agents.hooks.relay import relaying
from forge_supervisor.agents.needs import Needs
from forge_supervisor.agents.session.monitor import Monitor
from forge_supervisor.config import AgentSettings
from forge_supervisor.process import Child

# As settings, since `--disable` refuses a feature that the installed version does not know.
FEATURES_OFF = (
    *("apps", "plugins", "goals", "memories", "multi_agent", "multi_agent_v2", "tool_suggest", "sleep_tool"),
    *("image_generation", "view_image", "browser_use", "computer_use", "shell_snapshot"),
    "unbounded_connection_retries",
)
SETTINGS = (
    "features.hooks=true",
    "agents.enabled=false",
    'web_search="disabled"',
    "skills.bundled.enabled=false",
    "include_permissions_instructions=false",
    "include_apps_instructions=false",
    "include_collaboration_mode_instructions=false",
    "tools.experimental_request_user_input.enabled=false",
    "check_for_update_on_startup=false",
    "model_auto_compact_token_limit=1000000000",
    # A login shell would reset PATH, and commands would find other programs than the checks do.
    "allow_login_shell=false",
)


class Codex(Adapter):
    program = "codex"
    install = "Install Codex (`npm install -g @openai/codex`), or set agents.codex.command."
    login = "Run `codex login`, or set the key that your model provider's `env_key` names."
    tested = ("0.169.0", "0.177.3")
    # No `login_status`: `codex login status` fails for a provider that needs no login. Each session asks instead.
    less_thinking = "set agents.NAME.args to [-c, model_reasoning_effort=low]"
    toolbox = tools.TOOLBOX
    capabilities = Capabilities(
        usage=True, trim=True, warn=True, halt=True, sandbox=True, mcp=True, skills=True
    )

    @classmethod
    def account(cls, environment: Mapping[str, str]) -> Account:
        return Account("your Codex login", notional=True)

    @classmethod
    def needs(cls, own: AgentSettings, environment: Mapping[str, str]) -> Needs:
        return home.needs(own, environment)

    @classmethod
    def known_servers(cls, environment: Mapping[str, str], root: Path) -> set[str]:
        own = home.folder(environment) / "config.toml"
        files = [own, home.SYSTEM, *user_files.upwards(root, ".codex/config.toml")]
        return user_files.names_under("mcp_servers", files)

    def _users_tools(self) -> list[str]:
        # No hook can trim what a script of the JavaScript tool gets from a nested call, so tools are offered directly.
        direct = ["functions", *("mcp__" + re.sub(r"\W", "_", name) for name in self.servers)]
        return [
            f"features.code_mode.direct_only_tool_namespaces={json.dumps(direct)}",
            f"skills.include_instructions={json.dumps(self.skills)}",
            # The first call then waits for them, so that their definitions are in the overhead.
            *(f"mcp_servers.{name}.{key}=true" for name in self.servers for key in ("enabled", "required")),
        ]

    def launch(self) -> Launch:
        spec = self.spec
        settings = [*(f"features.{name}=false" for name in FEATURES_OFF), *SETTINGS, *hook_settings()]
        settings += self._users_tools()
        if tools.SHELL not in tools.allowed(spec):
            settings.append("features.shell_tool=false")
        if spec.limits.enforce:
            # For results that pass no hook. Any lower, and Codex would cut the ones that we have trimmed.
            settings.append(f"tool_output_token_limit={spec.limits.ceiling // 2}")
        if self.own.model:
            settings.append(f"model={json.dumps(self.own.model, ensure_ascii=False)}")
        flags = [word for setting in settings for word in ("-c", setting)]
        return Launch([*self.command, "app-server", *flags, *self.own.args])

    @contextlib.asynccontextmanager
    async def prepared(self, monitor: Monitor) -> AsyncIterator[dict[str, str]]:
        self._turn = Turn(monitor)
        with contextlib.closing(self._turn):
            async with relaying(monitor, Hooks(monitor, self._turn).answer) as variables:
                yield variables

    async def drive(self, child: Child, monitor: Monitor) -> None:
        stream = Stream(child, monitor, self._turn)
        stream.open()
        async for event in json_lines(child, monitor):
            await stream.take(event)
