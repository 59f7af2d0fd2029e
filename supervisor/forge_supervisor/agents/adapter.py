"""What an adapter for one agent CLI provides."""

import contextlib
import json
import math
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from forge_supervisor.agents.needs import Needs
from forge_supervisor.agents.session.monitor import Monitor
from forge_supervisor.agents.spec import SessionSpec
from forge_supervisor.agents.toolbox import Toolbox
from forge_supervisor.config import AgentSettings
from forge_supervisor.context.pipeline import Means
from forge_supervisor.process import Child, lines

Json = dict[str, Any]
MALFORMED = (KeyError, IndexError, TypeError, AttributeError, ValueError)
"""What reading an event of an unknown shape raises."""


@dataclass(frozen=True)
class Capabilities:
    usage: bool
    """The provider's figure arrives for each call."""
    trim: bool
    warn: bool
    """A note of ours can go with a tool's result."""
    halt: bool
    """The next call can be stopped before it leaves."""
    cost: bool = False
    sandbox: bool = False
    mcp: bool = False
    skills: bool = False

    @property
    def enforcement(self) -> str:
        if self.halt and self.usage:
            return "guaranteed"
        if self.usage:
            return "best effort"
        return "estimate and kill"


@dataclass(frozen=True)
class Launch:
    argv: list[str]
    env: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Account:
    description: str
    notional: bool = False
    """A subscription, for which costs are only what the same calls would cost by the token."""


class Adapter(ABC):
    """One instance serves one session."""

    program: ClassVar[str] = ""
    install: ClassVar[str] = "Install it, or give its full path."
    login: ClassVar[str] = "Log in to the agent as the user that runs the supervisor."
    capabilities: ClassVar[Capabilities]
    tested: ClassVar[tuple[str, ...]] = ()
    """The versions that the adapter was tested with, oldest first."""
    too_old: ClassVar[str | None] = None
    """The newest version that was seen not to work. It is refused, with all before it."""
    too_old_for_mcp: ClassVar[str | None] = None
    login_status: ClassVar[tuple[str, ...]] = ()
    """Arguments with which the CLI exits 0 only if it is logged in."""
    hidden_variables: ClassVar[tuple[str, ...]] = ()
    less_thinking: ClassVar[str] = "lower its model's reasoning effort through agents.NAME.args"
    """Advice for when thinking fills a session. NAME stands for the agent's name."""
    toolbox: ClassVar[Toolbox | None] = None
    """Without one, the agent is taken to have a shell."""

    def __init__(self, spec: SessionSpec, environment: Mapping[str, str]) -> None:
        self.spec = spec
        self.own = spec.agent.settings
        self.environment = environment
        self.command = list(self.own.command) or [self.program]
        # A server's tools may write, and a session that only answers has no use for a skill.
        writes = spec.access == "write"
        self.servers = self.own.mcp if writes else ()
        self.skills = self.own.skills and writes

    @classmethod
    def account(cls, environment: Mapping[str, str]) -> Account:
        """Who is billed, as far as the environment tells."""
        return Account("whichever account the agent is set up to use")

    @classmethod
    def account_in(cls, environment: Mapping[str, str], root: Path) -> Account:
        """As `account`, for an agent whose settings in a project have a say."""
        return cls.account(environment)

    @classmethod
    def needs(cls, own: AgentSettings, environment: Mapping[str, str]) -> Needs:
        """What it needs when it is contained. No file in the project has a say, as the agent can write those."""
        return Needs()

    @classmethod
    def known_servers(cls, environment: Mapping[str, str], root: Path) -> set[str]:
        """The names of the MCP servers that the user has set up for this agent."""
        return set()

    @classmethod
    def means(cls, own: AgentSettings, access: str) -> Means:
        if cls.toolbox is None:
            return Means()
        return cls.toolbox.means(own, access)

    def private_files(self) -> dict[Path, bytes]:
        """When it is contained: files to put in its own folders or its home, in place of the user's."""
        return {}

    def time_limits(self, *names: str) -> dict[str, str]:
        """Variables that give a command as many milliseconds as a check has, but for those that the user set."""
        limit = str(math.ceil(self.spec.settings.timeouts.check * 1000))
        return {name: limit for name in names if name not in self.environment}

    @abstractmethod
    def launch(self) -> Launch:
        """The command line, with no side effect: `--dry-run` shows it."""

    @contextlib.asynccontextmanager
    async def prepared(self, monitor: Monitor) -> AsyncIterator[dict[str, str]]:
        """Holds whatever the launch refers to while the agent runs, and yields more variables for it."""
        yield {}

    @abstractmethod
    async def drive(self, child: Child, monitor: Monitor) -> None:
        """Give the agent its prompt, and report its stream to the monitor until the stream ends."""


async def json_lines(child: Child, monitor: Monitor) -> AsyncIterator[Json]:
    """The objects on a child's standard output. Anything else there is passed over."""
    async for line in lines(child.pipes.stdout):
        monitor.alive()
        if line is None:
            # It may have been a hook's request, which would now wait for ever.
            monitor.kill("The agent sent a line too long to read.")
            continue
        try:
            event = json.loads(line.decode(errors="replace"))
        except (ValueError, RecursionError):
            monitor.chatter.add(line + b"\n")
            continue
        if isinstance(event, dict):
            yield event


def send_json(child: Child, message: Json) -> None:
    child.pipes.write(json.dumps(message).encode() + b"\n")


def counts(usage: Json | None, *names: str) -> list[int]:
    """The named figures. One that is missing or null is zero."""
    return [int((usage or {}).get(name) or 0) for name in names]


def option(flag: str, value: str | None) -> list[str]:
    """Words for a command line: none if there is no value."""
    if not value:
        return []
    return [flag, value]
