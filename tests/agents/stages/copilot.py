"""Copilot CLI with a provider of the user's own, which needs no GitHub login."""

import fcntl
import functools
import json
import subprocess
import tempfile
from pathlib import Path

from forge_supervisor.rehearsal import Call
from forge_supervisor.rehearsal.stage import DUMMY_KEY, scratch_environment
from tests.agents.staging import NODE, NODE_MODULES
from tests.support import NOWHERE

INSTRUCTIONS = ".github/copilot-instructions.md"
SKILLS = ".copilot/skills"
MODEL = "gpt-4.1"
CACHE = NODE_MODULES / ".cache/copilot"
QUIET = {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false", "COPILOT_PKG_CACHE_HOME": str(CACHE)}


def program():
    return NODE_MODULES / ".bin/copilot"


@functools.cache
def unpack():
    """Its first start unpacks 235 MB, so all tests share one copy, which any user can read."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock, tempfile.TemporaryDirectory() as home:
        fcntl.flock(lock, fcntl.LOCK_EX)
        env = scratch_environment(Path(home), NOWHERE, {"node": NODE}) | QUIET
        subprocess.run([program(), "--help"], env=env, cwd=home, check=True, capture_output=True)
        subprocess.run(["chmod", "-R", "a+rX", CACHE], check=True)


def set_up(box, url):
    unpack()
    box.env |= QUIET | {
        "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
        "COPILOT_PROVIDER_API_KEY": DUMMY_KEY,
        "COPILOT_MODEL": MODEL,
    }
    return [box.write("../home/.copilot/settings.json", f'{{"model": "{MODEL}"}}')]


def shell(command):
    return Call("bash", {"command": command, "description": "Run it"})


def read(path):
    return Call("view", {"path": path})


def write(path, text):
    return Call("create", {"path": path, "file_text": text})


def edit(path, old, new):
    return Call("edit", {"path": path, "old_str": old, "new_str": new})


def search(text):
    return Call("grep", {"pattern": text, "output_mode": "content"})


def add_servers(box, servers):
    box.write("../home/.copilot/mcp-config.json", json.dumps({"mcpServers": servers}))


def mcp(server, tool, **arguments):
    return Call(f"{server}-{tool}", arguments)


def skill(name, path):
    return read(path)
