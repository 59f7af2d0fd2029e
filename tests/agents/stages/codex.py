import json
import shlex
from pathlib import Path

import codex_cli_bin

from forge_supervisor.rehearsal import Call
from forge_supervisor.rehearsal.stage import DUMMY_KEY
from tests.agents.staging import NODE_MODULES

INSTRUCTIONS = "AGENTS.md"
SKILLS = ".agents/skills"
MODEL = "gpt-5.5"
CONFIG = """\
model = "{model}"
model_provider = "rehearsal"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"

[model_providers.rehearsal]
name = "rehearsal"
base_url = "{url}/v1"
env_key = "REHEARSAL_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""


def program():
    """The one from npm, once `make test-agents` has installed it. PyPI's is older, but needs no Node."""
    from_pypi = Path(codex_cli_bin.__file__).parent / "bin" / "codex"
    return next(NODE_MODULES.glob("@openai/codex-*/vendor/*/bin/codex"), from_pypi)


def set_up(box, url):
    box.env["REHEARSAL_KEY"] = DUMMY_KEY
    return [box.write("../home/.codex/config.toml", CONFIG.format(model=MODEL, url=url))]


def shell(command):
    return Call("exec_command", {"cmd": command})


def read(path):
    return shell(f"cat {shlex.quote(path)}")


def write(path, text):
    return shell(f"printf %s {shlex.quote(text)} > {shlex.quote(path)}")


def edit(path, old, new):
    return Call(
        "apply_patch",
        {"input": f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch"},
    )


def search(text):
    return Call("search_files", {"text": text})


def add_servers(box, servers):
    with box.user_settings[0].open("a") as config:
        for name, server in servers.items():
            config.write(f"[mcp_servers.{name}]\n")
            config.writelines(f"{key} = {json.dumps(server[key])}\n" for key in ("command", "args"))
            config.writelines(f"env.{key} = {json.dumps(value)}\n" for key, value in server["env"].items())


def mcp(server, tool, **arguments):
    return Call(f"mcp__{server}.{tool}", arguments)


def skill(name, path):
    return read(path)
