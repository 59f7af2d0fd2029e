"""Gemini CLI with an API key, as a user would have it."""

import json

from forge_supervisor.rehearsal import Call
from forge_supervisor.rehearsal.stage import DUMMY_KEY
from tests.agents.staging import NODE_MODULES

INSTRUCTIONS = "GEMINI.md"
SKILLS = ".gemini/skills"
MODEL = "gemini-2.5-pro"
SETTINGS = {
    "model": {"name": MODEL},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "maxAttempts": 1},
}


def program():
    return NODE_MODULES / ".bin/gemini"


def set_up(box, url):
    box.env |= {"GEMINI_API_KEY": DUMMY_KEY, "GOOGLE_GEMINI_BASE_URL": url}
    return [box.write("../home/.gemini/settings.json", json.dumps(SETTINGS))]


def shell(command):
    return Call("run_shell_command", {"command": command})


def read(path):
    return Call("read_file", {"file_path": path})


def write(path, text):
    return Call("write_file", {"file_path": path, "content": text})


def edit(path, old, new):
    return Call("replace", {"file_path": path, "old_string": old, "new_string": new, "instruction": "Edit."})


def search(text):
    return Call("grep_search", {"pattern": text})


def add_servers(box, servers):
    box.write("../home/.gemini/settings.json", json.dumps(SETTINGS | {"mcpServers": servers}))


def mcp(server, tool, **arguments):
    return Call(f"mcp_{server}_{tool}", arguments)


def skill(name, path):
    return Call("activate_skill", {"name": name})
