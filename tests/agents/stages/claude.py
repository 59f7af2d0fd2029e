"""A stage sets up one pinned CLI as a user would have it, and names its tools for the scripted model."""

import json

from forge_supervisor.rehearsal import Call, bundled_claude

INSTRUCTIONS = "CLAUDE.md"
SKILLS = ".claude/skills"
MODEL = "claude-haiku-4-5"


def program():
    return bundled_claude()


def set_up(box, url):
    """Returns the user's settings files, which choose MODEL and must stay as they are."""
    box.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
    return [box.write("../home/.claude/settings.json", f'{{"model": "{MODEL}"}}')]


def shell(command):
    return Call("Bash", {"command": command})


def read(path):
    return Call("Read", {"file_path": path})


def write(path, text):
    return Call("Write", {"file_path": path, "content": text})


def edit(path, old, new):
    return Call("Edit", {"file_path": path, "old_string": old, "new_string": new})


def search(text):
    return Call("Grep", {"pattern": text, "output_mode": "content"})


def add_servers(box, servers):
    """`servers` maps a name to its `command`, `args` and `env`."""
    box.write("../home/.claude.json", json.dumps({"mcpServers": servers}))


def mcp(server, tool, **arguments):
    return Call(f"mcp__{server}__{tool}", arguments)


def skill(name, path):
    return read(path)
