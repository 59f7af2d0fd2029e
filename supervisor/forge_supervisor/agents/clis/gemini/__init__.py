"""Gemini CLI, run from a private home whose settings lead its hooks to the guard."""

import asyncio
import contextlib
import json
import math
import re
import shutil
from collections.abc import AsyncIterator, Mapping
from pathlib import Path

from forge_supervisor.agents.adapter import Account, Adapter, Capabilities, Json, Launch, json_lines, option
from forge_supervisor.agents.clis.gemini import home
from forge_supervisor.agents.clis.gemini.hooks import EVENTS, HALT, Hooks
from forge_supervisor.agents.clis.gemini.stream import Stream
from forge_supervisor.agents.clis.shapes import merged
from forge_supervisor.agents.hooks.relay import relaying, shim_command
from forge_supervisor.agents.needs import Needs
from forge_supervisor.agents.session.monitor import Monitor
from forge_supervisor.agents.toolbox import Toolbox
from forge_supervisor.config import AgentSettings
from forge_supervisor.process import Child

TOOLS = {
    "write": ("run_shell_command", "read_file", "replace", "write_file"),
    "read": ("read_file", "grep_search", "glob"),
    "none": (),
}
TOOLBOX = Toolbox(TOOLS, shell="run_shell_command", searchers=("grep_search",))
VARIABLES = {
    # Headless, it runs no hook in a folder that is not trusted.
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
    "GEMINI_CLI_NO_RELAUNCH": "true",
    # From inside its container the hooks could not reach the guard.
    "GEMINI_SANDBOX": "false",
}
# Each drops overhead, a model call that passes no hook, or a rewrite of history.
LEAN: Json = {
    "general": {"enableAutoUpdate": False, "topicUpdateNarration": False, "plan": {"enabled": False}},
    "model": {"compressionThreshold": 1, "disableLoopDetection": True, "skipNextSpeakerCheck": True},
    "context": {"includeDirectoryTree": False},
    "tools": {"disableLLMCorrection": True, "shell": {"enableInteractiveShell": False}},
    "experimental": {"enableAgents": False, "autoMemory": False, "contextManagement": False},
    "ide": {"enabled": False},
    "useWriteTodos": False,
    "hooksConfig": {"enabled": True},
    "security": {"environmentVariableRedaction": {"allowed": ["FORGE_TASK_ID", "FORGE_SESSION_ID"]}},
}
HOOK_TIMEOUT_MS = 86_400_000
"""A hook that times out lets the whole result through, so ours never do."""
_ACCOUNTS = {
    "gemini-api-key": Account("your Gemini API key"),
    "vertex-ai": Account("Google Vertex AI"),
    "oauth-personal": Account("your Google login in Gemini CLI", notional=True),
}
_MENTION = re.compile(r"(?<!\\)@(?=\S)")


class Gemini(Adapter):
    program = "gemini"
    install = "Install Gemini CLI (`npm install -g @google/gemini-cli`), or set agents.gemini.command."
    login = (
        "Set a valid GEMINI_API_KEY, or run `gemini` and choose a key, Vertex AI or your organisation's "
        "Code Assist licence with /auth. Personal Google logins ended on 2026-06-18."
    )
    tested = ("0.72.0",)
    less_thinking = "lower its model's thinkingConfig under modelConfigs.overrides in ~/.gemini/settings.json"
    toolbox = TOOLBOX
    capabilities = Capabilities(usage=True, trim=True, warn=True, halt=True, mcp=True, skills=True)
    _hooks: Hooks
    _merged: bytes

    @classmethod
    def account(cls, environment: Mapping[str, str]) -> Account:
        chosen = home.chosen_login(environment)
        if not chosen and environment.get("GOOGLE_GENAI_USE_VERTEXAI") == "true":
            chosen = "vertex-ai"
        elif not chosen and environment.get("GEMINI_API_KEY"):
            chosen = "gemini-api-key"
        return _ACCOUNTS.get(chosen) or super().account(environment)

    @classmethod
    def needs(cls, own: AgentSettings, environment: Mapping[str, str]) -> Needs:
        return home.needs(environment)

    @classmethod
    def known_servers(cls, environment: Mapping[str, str], root: Path) -> set[str]:
        return home.servers(environment, root)

    def private_files(self) -> dict[Path, bytes]:
        return {home.settings_file(self.environment): self._merged}

    @property
    def _tools(self) -> tuple[str, ...]:
        chosen = TOOLBOX.chosen(self.own, self.spec.access)
        if self.skills:
            return (*chosen, "activate_skill")
        return chosen

    def launch(self) -> Launch:
        argv = [
            *self.command,
            *("--output-format", "stream-json"),
            *("--approval-mode", "yolo" if self.spec.access == "write" else "default"),
            # An empty list would allow every server.
            *(
                "--extensions",
                "none",
                "--allowed-mcp-server-names",
                ",".join(self.servers) or "forge-allows-none",
            ),
            *option("--model", self.own.model),
            *self.own.args,
        ]
        return Launch(argv, VARIABLES)

    def _settings(self, relay: dict[str, str]) -> Json:
        hooks = {}
        for event in EVENTS:
            # The socket is named here because the CLI may clear a hook's environment.
            hook = {"type": "command", "command": shim_command(event, json.dumps(HALT)), "env": relay}
            hooks[event] = [{"hooks": [hook | {"timeout": HOOK_TIMEOUT_MS}]}]
        # It ends a command that prints nothing for this long.
        shell = {"inactivityTimeout": math.ceil(self.spec.settings.timeouts.check)}
        # Whatever `core` leaves out is denied, a server's tools too.
        served = [f"mcp_{name}_*" for name in self.servers]
        tools: Json = {"core": [*self._tools, *served], "shell": shell}
        if self.spec.access != "write":
            # A project's settings can replace `core`, but can only add to `exclude`.
            tools["exclude"] = [tool for tool in TOOLS["write"] if tool not in self._tools]
        settings: Json = merged(LEAN, {"hooks": hooks, "tools": tools, "skills": {"enabled": self.skills}})
        return settings

    @contextlib.asynccontextmanager
    async def prepared(self, monitor: Monitor) -> AsyncIterator[dict[str, str]]:
        self._hooks = Hooks(monitor)
        folder = self.spec.folder / "scratch"
        async with relaying(monitor, self._hooks.answer) as relay:
            self._merged, variables = await asyncio.to_thread(
                home.merged_settings, self.environment, self._settings(relay), self.servers
            )
            if self.spec.settings.contain.enabled:
                # Its home is private already.
                yield variables | relay
                return
            try:
                yield variables | await asyncio.to_thread(home.build, folder, self.environment, self._merged)
            finally:
                # The CLI's own record of the chat is there, with no secret taken out.
                await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)

    async def drive(self, child: Child, monitor: Monitor) -> None:
        # A bare `@path` would bring that file in, past the guard.
        child.pipes.write(_MENTION.sub(r"\\@", self.spec.prompt).encode(errors="replace"))
        child.pipes.close_stdin()
        stream = Stream(monitor, self._hooks)
        async for event in json_lines(child, monitor):
            await stream.take(event)
        self._hooks.reply.settle()
        stream.close(await child.wait())
