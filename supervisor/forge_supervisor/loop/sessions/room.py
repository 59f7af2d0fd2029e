"""The room that an agent's overhead leaves a session, as far as that can be told before its first call."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from forge_supervisor.agents import registry
from forge_supervisor.agents.instructions import HABITS, instruction_files
from forge_supervisor.agents.spec import Profile
from forge_supervisor.config import Settings
from forge_supervisor.guard import Limits
from forge_supervisor.store import Ledger
from forge_supervisor.text import some


@dataclass(frozen=True)
class Room:
    files: Mapping[Path, int]
    """The agent's instruction files with their estimated tokens, the largest first."""
    overhead: int
    measured: bool
    """A session has shown the overhead. Only what the files have gained or lost since is an estimate."""
    limits: Limits
    """The true lines. Its `lowered_by` is how far they are under those of the settings."""

    def explanation(self, cwd: Path) -> str:
        """For lines that are lowered."""
        limits = self.limits
        text = (
            f"Sessions are stopped at about {limits.critical:,} tokens, not {limits.configured.critical:,}: the "
            f"agent's overhead of about {self.overhead:,} must fit under {limits.max_context:,} too. "
            "Raise session.max_context if the model's window allows"
        )
        if not self.files:
            return f"{text}."
        named = [f"{_shown(path, cwd)} ({tokens:,} tokens)" for path, tokens in self.files.items()]
        return f"{text}, or shorten {some(named)}."


def _shown(path: Path, cwd: Path) -> Path:
    if path.is_relative_to(cwd):
        return path.relative_to(cwd)
    return path


def _key(agent: Profile) -> str:
    return f"overhead:{agent.name}:{agent.settings.model}"


def last_overhead(ledger: Ledger, agent: Profile) -> int | None:
    overhead: int | None = ledger.fact(_key(agent), {}).get("overhead")
    return overhead


def room_for(
    settings: Settings, ledger: Ledger, agent: Profile, cwd: Path, environment: Mapping[str, str]
) -> Room:
    """`environment` is the supervisor's own."""
    files = instruction_files(agent.adapter, cwd, registry.environment_for(agent, settings, environment))
    known = ledger.fact(_key(agent))
    base = 0
    if known:
        base = known["overhead"] - known["files"]
    elif agent.adapter in HABITS:
        base = HABITS[agent.adapter].base
    overhead = max(0, base + sum(files.values()))
    return Room(files, overhead, bool(known), registry.limits_for(settings, agent).under(overhead))


def remember(ledger: Ledger, agent: Profile, overhead: int, room: Room, prompt: int) -> None:
    """With the size that the files had, so that an edit of them shows before the next call.

    Our cautious count of a long prompt makes the overhead look smaller. The next prompt may be short, so a fall
    that `prompt` tokens could explain is not believed.
    """
    if room.measured and 0 < room.overhead - overhead < prompt / 2:
        overhead = room.overhead
    ledger.set_fact(_key(agent), {"overhead": overhead, "files": sum(room.files.values())})
