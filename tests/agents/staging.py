"""Running any pinned agent CLI against the scripted model."""

import contextlib
import importlib
import shutil
from pathlib import Path

import pytest

from forge_supervisor.agents.registry import adapter_class, profile
from forge_supervisor.agents.runner import Control, Host, run_session
from forge_supervisor.agents.spec import SessionSpec
from forge_supervisor.config import Settings
from forge_supervisor.guard import Limits
from forge_supervisor.process import Reaper
from forge_supervisor.text import Redactor
from tests.support import ROOT, exact_count, source_text

FROM_PYPI = ("claude", "codex")
FROM_NPM = ("gemini", "opencode", "copilot", "pi")
AGENTS = [*FROM_PYPI, *(pytest.param(name, marks=pytest.mark.npm) for name in FROM_NPM)]
LIMITS = Limits(15_000, 14_000, 12_000, 8_000, 30_000)
NODE_MODULES = Path(__file__).with_name("clis") / "node_modules"
NODE = ROOT / ".venv/node/bin/node"


def module_text(functions):
    """Python with a function every ten lines. Each line of a body says its own number."""
    lines = source_text(functions * 10).splitlines(keepends=True)
    for n in range(functions):
        lines[n * 10] = f"def step_{n}():\n"
    return "".join(lines)


def stage_of(name):
    return importlib.import_module(f"tests.agents.stages.{name}")


@contextlib.contextmanager
def staged(box, name, play):
    """Yields the model server. `box.user_settings` then lists the agent's settings files."""
    stage = stage_of(name)
    tools = {adapter_class(name).program: stage.program()}
    if name in FROM_NPM:
        if not (stage.program().exists() and NODE.exists()):
            pytest.skip("needs Node, and the CLIs that `make test-agents` installs")
        tools["node"] = NODE
    with box.model(play, tools) as model:
        if name != "claude":
            box.env = {key: value for key, value in box.env.items() if not key.startswith("ANTHROPIC_")}
        box.env["FORGE_AGENT"] = name
        box.user_settings = stage.set_up(box, model.url)
        yield model


async def bare_session(box, name, own=None, limits=LIMITS, emit=lambda event: None, timeouts=None, **fields):
    """One session with no loop around it. `own` is the agent's settings, and `fields` are the spec's."""
    settings = Settings(agents={name: own or {}}, timeouts=timeouts or {})
    folder = box.state / "sessions/1"
    folder.mkdir(parents=True)
    agent = profile(settings, name)
    spec = SessionSpec(1, "1", "work", "# Task 1", "", box.root, folder, agent, limits, settings, **fields)
    async with contextlib.AsyncExitStack() as stack:
        reaper = Reaper(str(folder), 1.0)
        stack.push_async_callback(reaper.close)
        host = Host(reaper, exact_count(), Redactor({}), box.env)
        return await run_session(spec, host, emit, Control())


def need_ripgrep(name):
    """These two search with it, and have no network here to download it from."""
    if name in ("opencode", "pi") and not shutil.which("rg", path="/usr/bin:/bin"):
        pytest.skip("needs ripgrep in /usr/bin")
