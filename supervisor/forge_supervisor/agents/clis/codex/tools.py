"""Codex's tool calls and results, to and from the neutral transcript."""

import contextlib
import json
import re

from forge_supervisor.agents.adapter import Json
from forge_supervisor.agents.clis.codex.lent import READ, SEARCH
from forge_supervisor.agents.clis.shapes import as_text
from forge_supervisor.agents.spec import SessionSpec
from forge_supervisor.agents.toolbox import Toolbox
from forge_supervisor.context.transcript import Call, Kind

SHELL, PATCH = "shell", "apply_patch"
TOOLBOX = Toolbox({"write": (SHELL, PATCH), "read": (READ, SEARCH), "none": ()}, SHELL, searchers=(SEARCH,))
_TARGETS = {"exec_command": "cmd", READ: "path", SEARCH: "text"}
_KINDS: dict[str, Kind] = {READ: "read", SEARCH: "search"}
_PATCHED_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)$", re.M)


def allowed(spec: SessionSpec) -> tuple[str, ...]:
    """Our names for Codex's tools, and the names of any MCP servers to keep."""
    own = spec.agent.settings
    servers = own.mcp if spec.access == "write" else ()
    return (*TOOLBOX.chosen(own, spec.access), *servers)


def from_item(item: Json) -> list[Call]:
    """A call as the model made it."""
    given = item.get("arguments") or item.get("input") or ""
    key = _TARGETS.get(item["name"])
    with contextlib.suppress(ValueError, KeyError, TypeError):
        given = json.loads(given)[key]
    return _calls(item["call_id"], item["name"], str(given))


def from_hook(data: Json) -> list[Call]:
    given = data["tool_input"]
    if isinstance(given, dict):
        given = given.get(_TARGETS.get(data["tool_name"], "command"), given)
    return _calls(data["tool_use_id"], data["tool_name"], as_text(given))


def _calls(call_id: str, tool: str, given: str) -> list[Call]:
    """A patch is one call for each file. The first has the id under which the result comes."""
    if tool in ("Bash", "exec_command"):
        return [Call(call_id, SHELL, "shell", given)]
    calls: list[Call] = []
    if tool == PATCH:
        _, *found = _PATCHED_FILE.split(given)
        for verb, path, body in zip(found[::3], found[1::3], found[2::3], strict=True):
            kind: Kind = "write" if verb == "Add" else "edit"
            own_id = f"{call_id}#{len(calls)}".removesuffix("#0")
            calls.append(Call(own_id, tool, kind, path.strip(), _marked(body, "-"), _marked(body, "+")))
    return calls or [Call(call_id, tool, _KINDS.get(tool, "other"), given)]


def _marked(body: str, sign: str) -> str:
    return "".join(f"{line[1:]}\n" for line in body.split("\n") if line.startswith(sign))
