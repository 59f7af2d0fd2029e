"""Questions that an agent CLI answers without calling its model."""

import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from forge_supervisor.agents.registry import adapter_class
from forge_supervisor.agents.spec import Profile
from forge_supervisor.process import Finished, Reaper

TIMEOUT = 30


async def _ask(
    agent: Profile, words: tuple[str, ...], reaper: Reaper, env: Mapping[str, str], cwd: Path
) -> Finished | None:
    command = agent.settings.command or (adapter_class(agent.adapter).program,)
    try:
        done = await reaper.run([*command, *words], cwd=cwd, env=env, timeout=TIMEOUT, keep=4000)
    except OSError:
        return None
    return None if done.timed_out else done


async def version(agent: Profile, reaper: Reaper, env: Mapping[str, str], cwd: Path) -> str | None:
    """An arbitrary program is never asked: it might take the question for work."""
    if not adapter_class(agent.adapter).tested:
        return None
    # Even for this, Gemini CLI leaves scratch files in its home.
    with tempfile.TemporaryDirectory() as home:
        done = await _ask(agent, ("--version",), reaper, {**env, "GEMINI_CLI_HOME": home}, cwd)
    found = done and re.search(rb"\d+\.\d+\.\d+", done.stdout + done.stderr)
    return found[0].decode() if found else None


def untested(agent: Profile, found: str | None) -> str | None:
    """A warning, if the version is outside the minor releases that the adapter was tested with."""
    if not (tested := adapter_class(agent.adapter).tested):
        return None
    oldest, newest, this = (
        [int(part) for part in v.split(".")[:2]] for v in (tested[0], tested[-1], found or "0.0")
    )
    if oldest <= this <= newest:
        return None
    return f"{agent.name} is version {found or 'unknown'}, and was tested only at {' and '.join(tested)}."


async def logged_in(agent: Profile, reaper: Reaper, env: Mapping[str, str], cwd: Path) -> bool | None:
    """None where the CLI has no way to say."""
    words = adapter_class(agent.adapter).login_status
    if not words:
        return None
    done = await _ask(agent, words, reaper, env, cwd)
    return None if done is None else done.status == 0
