import json

from forge_supervisor.rehearsal import Call
from forge_supervisor.rehearsal.stage import DUMMY_KEY
from tests.agents.staging import NODE_MODULES

INSTRUCTIONS = "AGENTS.md"
SKILLS = ".pi/agent/skills"
MODEL = "scripted-model"


def program():
    return NODE_MODULES / ".bin/pi"


def set_up(box, url):
    box.env |= {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}
    provider = {
        "baseUrl": f"{url}/v1",
        "api": "openai-completions",
        "apiKey": DUMMY_KEY,
        "models": [{"id": MODEL, "contextWindow": 150_000, "reasoning": True}],
    }
    settings = {
        "defaultProvider": "scripted",
        "defaultModel": MODEL,
        "retry": {"maxRetries": 1, "baseDelayMs": 10, "provider": {"maxRetries": 0}},
    }
    return [
        box.write("../home/.pi/agent/settings.json", json.dumps(settings)),
        box.write("../home/.pi/agent/models.json", json.dumps({"providers": {"scripted": provider}})),
    ]


def shell(command):
    return Call("bash", {"command": command})


def read(path):
    return Call("read", {"path": path})


def write(path, text):
    return Call("write", {"path": path, "content": text})


def edit(path, old, new):
    return Call("edit", {"path": path, "edits": [{"oldText": old, "newText": new}]})


def search(text):
    return Call("grep", {"pattern": text})


def add_servers(box, servers):
    box.write("../home/.pi/agent/mcp.json", json.dumps({"mcpServers": servers}))


def mcp(server, tool, **arguments):
    return Call(f"mcp__{server}__{tool}", arguments)


def skill(name, path):
    return read(path)
