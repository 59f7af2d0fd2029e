"""What a plan holds, whatever format it was written in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from forge_supervisor.errors import PlanError
from forge_supervisor.plan import ids
from forge_supervisor.plan.choices import USUAL, Choices
from forge_supervisor.plan.nodes import Layout
from forge_supervisor.plan.task import Check, Task


@dataclass(frozen=True)
class Epic:
    id: str
    title: str = ""
    intro: str = ""
    budget: int | None = None
    used: int | None = None
    depends: tuple[str, ...] | None = None
    checklist: tuple[str, ...] = ()
    folder: Path | None = None
    handoff: Path | None = None
    line: int = 0


@dataclass(frozen=True)
class PassedOver:
    line: int
    text: str
    reason: str
    odd: bool = False
    """It may well have been meant as a task."""
    epic: str | None = None


@dataclass(frozen=True)
class Record:
    """What finishing one task took."""

    files: tuple[str, ...] = ()
    tests: str = ""
    tokens: int = 0
    sessions: tuple[int, ...] = ()
    cost: float = 0.0
    lessons: tuple[str, ...] = ()


@dataclass(frozen=True)
class Plan:
    path: Path
    root: Path
    raw: bytes = field(repr=False)
    tasks: tuple[Task, ...]
    layout: Layout = field(repr=False, compare=False)
    """Where each task sits in the file. For this package's own use."""
    choices: Choices = USUAL
    ambiguity: str = ""
    """If the file could be read in two ways: which was taken, and how to choose the other."""
    epics: Mapping[str, Epic] = field(default_factory=dict)
    intro: str = ""
    patterns: tuple[str, ...] = ()
    checks: tuple[Check, ...] = ()
    spec_files: tuple[Path, ...] = ()
    warnings: tuple[str, ...] = ()
    passed_over: tuple[PassedOver, ...] = ()
    tracks_state: bool = False
    sources: tuple[Path, ...] = ()
    branch_name: str = ""
    """The branch that the file says its work belongs on: a prd.json's `branchName`."""

    @cached_property
    def _by_id(self) -> dict[str, Task]:
        return {task.id: task for task in self.tasks}

    @cached_property
    def _by_key(self) -> dict[str, list[Task]]:
        groups: dict[str, list[Task]] = {}
        for task in self.tasks:
            groups.setdefault(task.key, []).append(task)
        return groups

    @cached_property
    def states_order(self) -> bool:
        """Whether it names a dependency, or a task that may run beside others."""
        stated = any(task.parallel or task.depends is not None for task in self.tasks)
        return stated or any(epic.depends is not None for epic in self.epics.values())

    def epic_id(self, selector: str) -> str:
        epic = ids.normalise_epic(selector)
        if epic in self.epics:
            return epic
        fix = f"Its epics are {', '.join(self.epics)}." if self.epics else "It has no epics, so name none."
        raise PlanError(f"{self.path} has no epic {selector!r}.", fix)

    def select(self, selector: str | None) -> tuple[Task, ...]:
        if selector is None:
            return self.tasks
        epic = self.epic_id(selector)
        return tuple(task for task in self.tasks if task.epic == epic)

    def get(self, task_id: str) -> Task | None:
        return self._by_id.get(task_id)

    def find(self, task: Task) -> Task | None:
        """The task, taken from an earlier reading, as it stands in this one."""
        rank, count = task.twins
        if (same := self.get(task.id)) and same.key == task.key and same.twins[1] == count == 1:
            return same
        candidates = self._by_key.get(task.key or task.id, [])
        if not candidates or len(candidates) == count == 1:
            return candidates[0] if candidates else None

        def shared(other: Task) -> list[bool]:
            return [ours == theirs for ours, theirs in zip(task.landmarks, other.landmarks, strict=False)]

        def likeness(other: Task) -> tuple[int, ...]:
            place, *neighbours = shared(other) or [False]
            same_rank = other.twins == task.twins
            return (
                other.title == task.title,
                place,
                other.fingerprint == task.fingerprint,
                same_rank and all(neighbours),
                # Ticks only go one way: a twin that is done is less likely to be a task that was open.
                sum(neighbours) + (other.state == task.state),
                same_rank,
                -abs((len(candidates) - other.twins[0]) - (count - rank)),
            )

        best = max(candidates, key=likeness)
        if len(candidates) < count:
            # A twin is gone, and it may be this one.
            place, *neighbours = shared(best) or [False]
            if not (best.title == task.title and place and any(neighbours)):
                return None
        return best
