import json
import platform
import sys

from forge_supervisor.rehearsal import Call
from forge_supervisor.rehearsal.stage import DUMMY_KEY
from tests.agents.staging import NODE_MODULES

INSTRUCTIONS = "AGENTS.md"
SKILLS = ".config/opencode/skills"
MODEL = "scripted-model"


def program():
    """npm's install scripts, which would link the platform's binary, are not run."""
    machine = "arm64" if platform.machine() in ("arm64", "aarch64") else "x64"
    return NODE_MODULES / f"opencode-{sys.platform}-{machine}/bin/opencode"


def set_up(box, url):
    for name in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"):
        box.env[f"OPENCODE_DISABLE_{name}"] = "1"
    box.env["npm_config_offline"] = "true"
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": DUMMY_KEY},
        "models": {MODEL: {"limit": {"context": 150_000, "output": 4000}, "reasoning": True}},
    }
    config = {
        "model": f"scripted/{MODEL}",
        "enabled_providers": ["scripted"],
        "provider": {"scripted": provider},
    }
    return [box.write("../home/.config/opencode/opencode.json", json.dumps(config))]


def shell(command):
    return Call("bash", {"command": command, "description": "Run it"})


def read(path):
    return Call("read", {"filePath": path})


def write(path, text):
    return Call("write", {"filePath": path, "content": text})


def edit(path, old, new):
    return Call("edit", {"filePath": path, "oldString": old, "newString": new})


def search(text):
    return Call("grep", {"pattern": text})


def add_servers(box, servers):
    local = {
        name: {"type": "local", "command": [server["command"], *server["args"]], "environment": server["env"]}
        for name, server in servers.items()
    }
    box.write("../home/.config/opencode/opencode.jsonc", f'// Mine.\n{{"mcp": {json.dumps(local)},}}')


def mcp(server, tool, **arguments):
    return Call(f"{server}_{tool}", arguments)


def skill(name, path):
    return Call("skill", {"name": name})
