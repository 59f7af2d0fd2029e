"""Claude Code, driven over its stream-json protocol with its hooks on standard input and output."""

import json
from collections.abc import Mapping

from forge_supervisor.agents.adapter import Account, Adapter, Capabilities, Launch, json_lines, option
from forge_supervisor.agents.clis.claude.stream import Stream
from forge_supervisor.agents.session.monitor import Monitor
from forge_supervisor.agents.toolbox import Toolbox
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
_ACCOUNTS = {
    "CLAUDE_CODE_USE_BEDROCK": "Amazon Bedrock",
    "CLAUDE_CODE_USE_VERTEX": "Google Vertex AI",
    "CLAUDE_CODE_USE_FOUNDRY": "Microsoft Foundry",
    "ANTHROPIC_AUTH_TOKEN": "the token in ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_API_KEY": "the API key in ANTHROPIC_API_KEY",
}


class Claude(Adapter):
    program = "claude"
    install = (
        "Install Claude Code (`npm install -g @anthropic-ai/claude-code`), or set agents.claude.command."
    )
    login = "Run `claude` and log in with /login, or set a valid ANTHROPIC_API_KEY."
    tested = ("2.1.358",)
    login_status = ("auth", "status")
    less_thinking = (
        "set agents.NAME.args to [--effort, low], or for a model with no effort levels "
        "set MAX_THINKING_TOKENS in agents.NAME.env"
    )
    toolbox = TOOLBOX
    capabilities = Capabilities(usage=True, trim=True, warn=True, halt=True, cost=True, sandbox=True)
    # Set when the supervisor itself is started from Claude Code, which then refuses to nest.
    hidden_variables = ("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SIMPLE")

    @classmethod
    def account(cls, environment: Mapping[str, str]) -> Account:
        paid = next((account for variable, account in _ACCOUNTS.items() if environment.get(variable)), None)
        return Account(paid) if paid else Account("your Claude Code login", notional=True)

    @property
    def _tools(self) -> tuple[str, ...]:
        return TOOLBOX.chosen(self.own, self.spec.access)

    def launch(self) -> Launch:
        names = dict.fromkeys(rule.partition("(")[0] for rule in self._tools)
        sandbox = {"sandbox": SANDBOX} if self.spec.settings.sandbox else {}
        argv = [
            *self.command,
            *("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"),
            *("--include-partial-messages", "--include-hook-events"),
            *("--tools", ",".join(names)),
            *option("--allowedTools", ",".join(self._tools)),
            *("--permission-mode", "dontAsk", "--add-dir", str(self.spec.folder.parent)),
            *("--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence"),
            # The project's own `env` settings override the environment, and these override them.
            *("--settings", json.dumps({"env": VARIABLES} | sandbox, separators=(",", ":"))),
            *option("--model", self.own.model),
            *self.own.args,
        ]
        return Launch(argv, VARIABLES)

    async def drive(self, child: Child, monitor: Monitor) -> None:
        stream = Stream(child, monitor, self.account(self.environment), free_shell="Bash" in self._tools)
        stream.open()
        async for event in json_lines(child, monitor):
            await stream.take(event)
