"""What goes into a brief, and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from forge_supervisor.context.coverage import Shown
from forge_supervisor.context.handoff import Handoff
from forge_supervisor.context.pipeline import Means
from forge_supervisor.plan import Check, Plan, Task


@dataclass(frozen=True)
class Finished:
    """A task that this one builds on."""

    id: str
    title: str
    files: Sequence[str]


@dataclass(frozen=True)
class Exchange:
    """What a person said to a task, and the questions that it answers, if any."""

    questions: Sequence[str]
    answer: str


@dataclass(frozen=True)
class Memory:
    """What earlier tasks, and people, left for this one."""

    lessons: Sequence[str] = ()
    decisions: Sequence[str] = ()
    epic_handoff: str = ""
    dependencies: Sequence[Finished] = ()
    exchanges: Sequence[Exchange] = ()
    instructions: Sequence[str] = ()


@dataclass(frozen=True)
class Assignment:
    """What one session is to do, and where."""

    plan: Plan
    """The specs are read from its `root`, which is the user's checkout."""
    task: Task
    cwd: Path
    """Where the session works. The code is read from here."""
    helper: Path
    checks: Sequence[Check] = ()
    may_fail: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By check, the tests that it may leave failing."""
    memory: Memory = field(default_factory=Memory)
    handoff: Handoff | None = None
    step: str = ""
    means: Means = field(default_factory=Means)
    overhead: int = 0
    """What the agent is expected to load by itself, which may bring the lines down."""
    overhead_is_guess: bool = False


class Part(StrEnum):
    """In the order in which they get room."""

    CITED = "cited"
    EARLIER = "earlier"
    CODE = "code"
    PLAN = "plan"
    MATCHES = "matches"
    POINTERS = "pointers"


@dataclass(frozen=True)
class Candidate:
    """Some text that a brief could carry."""

    part: Part
    text: str
    path: str = ""
    """Empty for a line of our own."""
    first: int = 0
    """The number of the line where the text starts. 0 if it is about the file and not from it."""
    heading: str = ""
    whole: bool = False
    editable: bool = False
    """It is, to the letter, what the session will find in its folder."""
    instead: tuple["Candidate", ...] = ()
    """What stands in for it if it does not fit."""

    @property
    def last(self) -> int:
        return self.first + self.text.count("\n")


@dataclass(frozen=True)
class Brief:
    prompt: str
    tokens: int
    """Cautiously, as a provider would count them."""
    parts: Mapping[str, int]
    """The tokens of each part that is there. They add up to `tokens`."""
    shown: tuple[Shown, ...]
