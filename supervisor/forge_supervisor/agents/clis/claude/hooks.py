"""Answering Claude Code's hooks."""

import asyncio
from dataclasses import replace
from pathlib import Path
from typing import Any

from forge_supervisor.agents.adapter import Json
from forge_supervisor.agents.clis.claude import tools
from forge_supervisor.agents.clis.shapes import as_text, served_text
from forge_supervisor.agents.hooks.plugin import PICTURE_TOKENS
from forge_supervisor.agents.session.monitor import Monitor
from forge_supervisor.agents.session.results import read_output
from forge_supervisor.context.transcript import Message

EVENTS = ("UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolBatch", "Stop")
HALT: Json = {"continue": False, "stopReason": "Stopped by forge-supervisor."}
PIXELS_A_TOKEN = 750


def _specific(event: str, **fields: Any) -> Json:
    given = {name: value for name, value in fields.items() if value}
    return {"hookSpecificOutput": {"hookEventName": event, **given}} if given else {}


class Hooks:
    def __init__(self, monitor: Monitor) -> None:
        self.refused: set[str] = set()
        self._monitor = monitor
        self._pictures: dict[str, int] = {}
        self._folders: set[Path] = set()

    def before_tool(self, data: Json) -> Json:
        call = tools.to_call(data["tool_use_id"], data["tool_name"], data["tool_input"])
        if reason := self._monitor.tool_started(call):
            self.refused.add(call.id)
            return _specific("PreToolUse", permissionDecision="deny", permissionDecisionReason=reason)
        if call.kind == "read" and self._monitor.spec.limits.enforce:
            path = self._monitor.spec.cwd / call.target
            return _specific("PreToolUse", updatedInput=tools.within_read_limit(data["tool_input"], path))
        return {}

    async def after_tool(self, data: Json) -> Json:
        monitor, response = self._monitor, data["tool_response"]
        message = monitor.result_for(data["tool_use_id"])
        if call := message.did("read", "write", "edit"):
            message = replace(message, note=self._nested_instructions(call.target))
        output: Any = None
        if message.did("shell"):
            path = response.get("persistedOutputPath")
            whole = await asyncio.to_thread(read_output, path) if path else None
            shaped = await monitor.shape(tools.shell_result(message, response, whole))
            output = tools.shell_response(shaped, response)
        elif message.did("read") and response.get("type") == "text":
            result = tools.file_result(message, response["file"])
            shaped = await monitor.shape(result)
            if shaped.text != result.text:
                output = tools.file_response(shaped, response["file"])
        elif message.did("read"):
            shaped, output = await self._other_file(message, data)
        elif message.did("write", "edit"):
            shaped = await monitor.shape(message)
        elif data["tool_name"].startswith("mcp__"):
            shaped, output = await self._served(message, data)
        else:
            text = tools.longest_text(response)
            shaped = await monitor.shape(replace(message, text=text))
            if shaped.text != text:
                output = tools.with_text(response, text, shaped.text)
        return _specific("PostToolUse", updatedToolOutput=output, additionalContext=shaped.note)

    async def _served(self, message: Message, data: Json) -> tuple[Message, list[Json] | None]:
        """An MCP server's blocks are trimmed as one text. Its pictures go in if all of them fit."""
        monitor, blocks = self._monitor, data["tool_response"]
        pictures = []
        if isinstance(blocks, list) and monitor.spec.settings.session.images:
            pictures = [block for block in blocks if block.get("type") == "image"]
        if len(pictures) * PICTURE_TOKENS > monitor.allowance():
            pictures = []
        if pictures:
            blocks = [block for block in blocks if block not in pictures]
        shaped = await monitor.shape(replace(message, text=served_text(blocks)))
        if pictures:
            tokens = monitor.measure(shaped.text) + len(pictures) * PICTURE_TOKENS
            self._pictures[data["tool_use_id"]] = tokens
        if not monitor.spec.limits.enforce:
            return shaped, None
        return shaped, [{"type": "text", "text": shaped.text or "(no output)"}, *pictures]

    async def _other_file(self, message: Message, data: Json) -> tuple[Message, Json | None]:
        """An image, a PDF or a notebook goes in whole or not at all."""
        monitor, response = self._monitor, data["tool_response"]
        size = response.get("file", {}).get("dimensions", {})
        tokens = monitor.measure(as_text(response))
        if monitor.spec.settings.session.images and "displayWidth" in size:
            tokens = size["displayWidth"] * size["displayHeight"] // PIXELS_A_TOKEN
        # Pages of a PDF follow in a message of their own, whose size no hook shows.
        fits = tokens <= monitor.allowance() and response.get("type") != "parts"
        withheld = monitor.spec.limits.enforce and not fits
        shaped = await monitor.shape(replace(message, text=f"[{response.get('type')}]", cut=withheld))
        if withheld:
            text = monitor.withheld("is too large to show")
            return shaped, tools.withheld_response(data["tool_input"]["file_path"], text)
        self._pictures[data["tool_use_id"]] = tokens
        monitor.tool_finished(data["tool_use_id"], "", tokens=tokens)
        return shaped, None

    def _nested_instructions(self, path: str) -> str:
        """Claude Code would load these by itself, past the guard, had we not turned that off."""
        folders = [folder for folder in Path(path).parents[:-1] if folder not in self._folders]
        self._folders.update(folders)
        files = [folder / name for folder in folders for name in ("CLAUDE.md", "AGENTS.md")]
        found = [str(f) for f in files if not f.is_absolute() and (self._monitor.spec.cwd / f).is_file()]
        return f"Instructions for this folder are in {', '.join(found)}." if found else ""

    def after_batch(self, data: Json) -> Json:
        """This hook shows what really goes in, and is the last before the next model call."""
        for call in data["tool_calls"]:
            call_id = call["tool_use_id"]
            text = as_text(call.get("tool_response", ""))
            self._monitor.tool_finished(call_id, text, tokens=self._pictures.get(call_id))
        verdict = self._monitor.gate()
        if verdict.halt:
            return HALT
        return _specific("PostToolBatch", additionalContext=verdict.note)

    def at_stop(self, data: Json) -> Json:
        """Halting here keeps a project's own Stop hook from asking for a call that no gate would see."""
        self._monitor.finished(data.get("last_assistant_message") or "")
        return HALT
