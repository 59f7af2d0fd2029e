"""Running any pinned agent CLI against the scripted model."""

import contextlib
import importlib
import shutil
from pathlib import Path

import pytest

from forge_supervisor.agents.registry import adapter_class

FROM_PYPI = ("claude", "codex")
FROM_NPM = ("gemini", "opencode", "copilot", "pi")
NODE_MODULES = Path(__file__).with_name("clis") / "node_modules"


def stage_of(name):
    return importlib.import_module(f"tests.agents.stages.{name}")


@contextlib.contextmanager
def staged(box, name, play):
    """Yields the model server. `box.user_settings` then lists the agent's settings files."""
    stage = stage_of(name)
    tools = {adapter_class(name).program: stage.program()}
    if name in FROM_NPM:
        if not (stage.program().exists() and (node := shutil.which("node"))):
            pytest.skip("needs Node, and the CLIs that `make test-agents` installs")
        tools["node"] = Path(node)
    with box.model(play, tools) as model:
        if name != "claude":
            box.env = {key: value for key, value in box.env.items() if not key.startswith("ANTHROPIC_")}
        box.env["FORGE_AGENT"] = name
        box.user_settings = stage.set_up(box, model.url)
        yield model
