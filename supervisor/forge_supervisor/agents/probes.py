"""Questions that an agent CLI answers without calling its model."""

import re
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from forge_supervisor.agents.contained.shown import cage_without_session
from forge_supervisor.agents.registry import adapter_class, find_program, require_servers
from forge_supervisor.agents.spec import Profile
from forge_supervisor.contain import Cage
from forge_supervisor.errors import AgentUnusableError
from forge_supervisor.process import Finished, Reaper

TIMEOUT = 30


async def _ask(
    agent: Profile,
    words: tuple[str, ...],
    reaper: Reaper,
    env: Mapping[str, str],
    cwd: Path,
    cage: Cage | None,
) -> Finished | None:
    if cage:
        # With no network it cannot refresh a login that it could not save.
        cage = replace(cage_without_session(agent, env, cage, cwd), network=False)
    command = agent.settings.command or (adapter_class(agent.adapter).program,)
    try:
        done = await reaper.run([*command, *words], cwd=cwd, env=env, timeout=TIMEOUT, keep=4000, cage=cage)
    except OSError:
        return None
    return None if done.timed_out else done


async def version(
    agent: Profile, reaper: Reaper, env: Mapping[str, str], cwd: Path, cage: Cage | None = None
) -> str | None:
    """An arbitrary program is never asked: it might take the question for work."""
    if not adapter_class(agent.adapter).tested:
        return None
    # Even for this, Gemini CLI leaves scratch files in its home.
    with tempfile.TemporaryDirectory() as home:
        done = await _ask(agent, ("--version",), reaper, {**env, "GEMINI_CLI_HOME": home}, cwd, cage)
    found = done and re.search(rb"\d+\.\d+\.\d+", done.stdout + done.stderr)
    return found[0].decode() if found else None


def _numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)]


def require_recent(agent: Profile, found: str | None) -> None:
    """Refuses only what was seen not to work."""
    if found is None:
        return
    adapter = adapter_class(agent.adapter)
    bars = [(adapter.too_old, "cannot be held under the ceiling")]
    if agent.settings.mcp:
        bars.append((adapter.too_old_for_mcp, "has no MCP servers"))
    for bar, flaw in bars:
        if bar and _numbers(found) <= _numbers(bar):
            cause = f"{agent.name} is version {found}, and up to {bar} it {flaw}."
            raise AgentUnusableError(cause, f"Upgrade to {adapter.tested[-1]}. {adapter.install}")


def untested(agent: Profile, found: str | None) -> str | None:
    """A warning, if the version is older than any that was tested, or of a later minor release."""
    if not (tested := adapter_class(agent.adapter).tested):
        return None
    this = _numbers(found or "0")
    # Features arrive in patch releases too, so an older patch is not taken on trust.
    if _numbers(tested[0]) <= this and this[:2] <= _numbers(tested[-1])[:2]:
        return None
    return f"{agent.name} is version {found or 'unknown'}, and was tested only at {' and '.join(tested)}."


async def vetted(
    agent: Profile, reaper: Reaper, env: Mapping[str, str], root: Path, cage: Cage | None = None
) -> str | None:
    """Raises for an agent that is missing, too old, or without a server that is named. Returns its version."""
    find_program(agent, env, root)
    found = await version(agent, reaper, env, root, cage)
    require_recent(agent, found)
    require_servers(agent, env, root)
    return found


async def logged_in(
    agent: Profile, reaper: Reaper, env: Mapping[str, str], cwd: Path, cage: Cage | None = None
) -> bool | None:
    """None where the CLI has no way to say."""
    words = adapter_class(agent.adapter).login_status
    if not words:
        return None
    done = await _ask(agent, words, reaper, env, cwd, cage)
    return None if done is None else done.status == 0
