"""Claude Code, driven over its stream-json protocol with its hooks on standard input and output."""

import asyncio
import contextlib
import json
import shlex
from collections.abc import AsyncIterator, Mapping
from pathlib import Path

from forge_supervisor import events
from forge_supervisor.agents.adapter import Account, Adapter, Capabilities, Json, Launch, json_lines, option
from forge_supervisor.agents.clis import skills
from forge_supervisor.agents.clis.claude import accounts, home, tools
from forge_supervisor.agents.clis.claude.stream import Stream
from forge_supervisor.agents.needs import Needs
from forge_supervisor.agents.session.monitor import Monitor
from forge_supervisor.agents.toolbox import Toolbox
from forge_supervisor.config import AgentSettings
from forge_supervisor.process import Child

TOOLS = {"write": ("Bash", "Read", "Edit", "Write"), "read": ("Read", "Grep", "Glob"), "none": ()}
TOOLBOX = Toolbox(TOOLS, shell="Bash", searchers=("Grep",))
# Each closes a way into the context that passes no hook, or drops overhead that a session cannot use.
VARIABLES = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS": "1",
    "DISABLE_AUTO_COMPACT": "1",
}
SANDBOX = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}
# Tools that were found by a search would enter the context past every hook.
MCP_VARIABLES = {"ENABLE_TOOL_SEARCH": "false", "ENABLE_CLAUDEAI_MCP_SERVERS": "false"}
TIME_LIMITS = ("BASH_DEFAULT_TIMEOUT_MS", "BASH_MAX_TIMEOUT_MS")
PRELUDE = "CLAUDE_ENV_FILE"
"""Names a script that runs before each command, after the permission rules have judged that command."""


class Claude(Adapter):
    program = "claude"
    install = (
        "Install Claude Code (`npm install -g @anthropic-ai/claude-code`), or set agents.claude.command."
    )
    login = "Run `claude` and log in with /login, or set a valid ANTHROPIC_API_KEY."
    tested = ("2.1.358",)
    too_old = "2.1.120"
    login_status = ("auth", "status")
    less_thinking = (
        "set agents.NAME.args to [--effort, low], or for a model with no effort levels "
        "set MAX_THINKING_TOKENS in agents.NAME.env"
    )
    toolbox = TOOLBOX
    capabilities = Capabilities(
        usage=True, trim=True, warn=True, halt=True, cost=True, sandbox=True, mcp=True, skills=True
    )
    # Set when the supervisor itself is started from Claude Code, which then refuses to nest.
    hidden_variables = ("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SIMPLE")

    @classmethod
    def account(cls, environment: Mapping[str, str]) -> Account:
        return accounts.expected(environment, None)

    @classmethod
    def account_in(cls, environment: Mapping[str, str], root: Path) -> Account:
        return accounts.expected(environment, root)

    @classmethod
    def needs(cls, own: AgentSettings, environment: Mapping[str, str]) -> Needs:
        return home.needs(environment) | accounts.cloud_needs(environment)

    @classmethod
    def known_servers(cls, environment: Mapping[str, str], root: Path) -> set[str]:
        return home.servers(environment, root)

    def private_files(self) -> dict[Path, bytes]:
        return home.state_for(self.environment, self.spec.cwd, self.servers)

    @property
    def _tools(self) -> tuple[str, ...]:
        return TOOLBOX.chosen(self.own, self.spec.access)

    @property
    def _prelude(self) -> Path:
        return self.spec.folder / "prelude.sh"

    @property
    def _skill_list(self) -> Path:
        return self.spec.folder / "skills.md"

    def _variables(self) -> dict[str, str]:
        variables = VARIABLES | self.time_limits(*TIME_LIMITS)
        if self.spec.limits.enforce:
            variables[PRELUDE] = str(self._prelude)
        if self.servers:
            variables |= MCP_VARIABLES
        return variables

    def _settings(self) -> Json:
        # The project's own `env` settings override the environment, and these override them.
        settings: Json = {"env": self._variables()}
        if self.spec.settings.sandbox:
            settings["sandbox"] = SANDBOX
        if self.servers:
            # Only names pass through us. The user's own list of allowed servers is added to ours, so both are needed.
            others = sorted(home.servers(self.environment, self.spec.cwd) - set(self.servers))
            settings["allowedMcpServers"] = [{"serverName": name} for name in self.servers]
            settings["deniedMcpServers"] = [{"serverName": name} for name in others]
        return settings

    def launch(self) -> Launch:
        names = dict.fromkeys(rule.partition("(")[0] for rule in self._tools)
        allowed = [*self._tools, *map(tools.server_rule, self.servers)]
        argv = [
            *self.command,
            *("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"),
            *("--include-partial-messages", "--include-hook-events"),
            *("--tools", ",".join(names)),
            *option("--allowedTools", ",".join(allowed)),
            *("--permission-mode", "dontAsk", "--add-dir", str(self.spec.folder.parent)),
            *(() if self.servers else ("--strict-mcp-config",)),
            *(("--append-system-prompt-file", str(self._skill_list)) if self.skills else ()),
            *("--disable-slash-commands", "--no-session-persistence"),
            *("--settings", json.dumps(self._settings(), separators=(",", ":"))),
            *option("--model", self.own.model),
            *self.own.args,
        ]
        return Launch(argv, self._variables())

    def _write_files(self) -> None:
        theirs = home.variables(self.environment, self.spec.cwd).get(PRELUDE)
        lines = [f"unset {PRELUDE}", tools.STATUS_TRAP]
        if theirs and (self.spec.cwd / theirs).is_file():
            lines.insert(0, f". {shlex.quote(str(self.spec.cwd / theirs))}")
        self._prelude.write_text("\n".join(lines), "utf-8")
        if self.skills:
            folders = home.skill_folders(self.environment, self.spec.cwd)
            self._skill_list.write_text(skills.listing(folders), "utf-8")

    @contextlib.asynccontextmanager
    async def prepared(self, monitor: Monitor) -> AsyncIterator[dict[str, str]]:
        await asyncio.to_thread(self._write_files)
        yield {}

    async def drive(self, child: Child, monitor: Monitor) -> None:
        account = await asyncio.to_thread(self.account_in, self.environment, self.spec.cwd)
        stream = Stream(child, monitor, account)
        stream.open()
        async for event in json_lines(child, monitor):
            if account.notional and (paid := accounts.reported(event)):
                monitor.emit(events.Billing(account=paid.description, notional=False))
            await stream.take(event)
