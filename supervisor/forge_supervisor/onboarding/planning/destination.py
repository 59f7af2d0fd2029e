"""The file that the epics go into. Each is put after what is there, which must read as it did before."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from forge_supervisor import plan as plans
from forge_supervisor.errors import PlanError
from forge_supervisor.files import write_atomic
from forge_supervisor.plan import Choices, Plan, Task
from forge_supervisor.plan.appending import NOT_MARKDOWN, Growing
from forge_supervisor.plan.discovery import is_starter
from forge_supervisor.plan.markdown.folders import epic_folders
from forge_supervisor.plan.source import Source

USE_OUT = "Write the new tasks to a file of their own, with --out FILE.md."


@dataclass(frozen=True)
class Block:
    """An epic as markdown, less its heading."""

    number: int
    title: str
    lines: list[str]
    task_ids: list[str]


@dataclass(frozen=True)
class Addition:
    before: bytes | None
    """None if there is no file yet."""
    plan: Plan
    """As it would then read."""
    tasks: list[Task]


@dataclass(frozen=True)
class Destination:
    path: Path
    root: Path
    opening: Sequence[str]
    """The first lines of a new file."""
    choices: Choices

    def _raw(self) -> bytes | None:
        return plans.read_bytes(self.path) if os.path.lexists(self.path) else None

    def _kept(self, raw: bytes | None) -> bytes:
        """The untouched placeholder of `init` is nobody's work, and its task must not be run."""
        return b"" if raw is None or is_starter(self.path) else raw

    def _growing(self, on_disk: bytes | None) -> Growing:
        raw = self._kept(on_disk) or "\n".join([*self.opening, ""]).encode(errors="replace")
        return Growing.read(raw, self.path, self.root, self.choices)

    def read(self) -> Plan | None:
        """A file that holds no task yet is no plan, but can become one."""
        return Growing.read(self._kept(self._raw()), self.path, self.root, self.choices).plan

    def next_number(self) -> int:
        """Past every epic, and past every task that the new ids could be taken for children of."""
        names = list(epic_folders(self.path, self.root))
        if plan := self.read():
            names += [*plan.epics, *(task.id for task in plan.tasks)]
        elif raw := self._kept(self._raw()):
            names += re.findall(r"(?im)^#+ +epic\W+(\d+)", "\n".join(Source(raw, self.path).lines))
        return 1 + max((int(found[0]) for name in names if (found := re.match(r"\d{1,9}", name))), default=0)

    def require_usable(self) -> None:
        """Before anything is paid for."""
        if self.path.is_dir() or self.path.suffix.lower() in NOT_MARKDOWN:
            raise PlanError(f"{self.path} is not a markdown file, so no task can be added to it.", USE_OUT)
        number = self.next_number()
        trial = Block(number, "Trial", [f"- [ ] Task {number}.1: Try it"], [f"{number}.1"])
        if self.with_block(trial) is None:
            raise PlanError(f"Adding boxes to {self.path} would change how it is read.", USE_OUT)
        if os.path.lexists(self.path):
            plans.check_writable(self.path)
            return
        folder = next(each for each in self.path.parents if each.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise PlanError(f"{self.path} cannot be made, since {folder} is no writable folder.", USE_OUT)

    def with_block(self, block: Block) -> Addition | None:
        """None if it would not be read as it is meant, or would change what is there."""
        on_disk = self._raw()
        file = self._growing(on_disk)
        states = ["skipped" if line.startswith("- [ ]*") else "open" for line in _boxes(block)]
        for heading in _headings(block):
            if new := file.grown(file.at_end([*heading, "", *block.lines]), block.task_ids):
                added = [task for task in new.tasks if task.id in block.task_ids]
                if [task.state for task in added] == states:
                    return Addition(on_disk, new, added)
        return None

    def write(self, addition: Addition) -> bool:
        """False, with nothing written, if the file has changed since the addition was worked out."""
        if addition.before is not None:
            return plans.save(self.path, addition.plan.raw, expected=addition.before)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self.path.touch(exist_ok=False)
        except FileExistsError:
            return False
        write_atomic(self.path, addition.plan.raw)
        return True


def _boxes(block: Block) -> list[str]:
    return [line for line in block.lines if line.startswith("- [ ]")]


def _headings(block: Block) -> Iterator[list[str]]:
    """The best first. The top level gets out from under `# Future`, and a title can hide its tasks."""
    for marks in ("##", "#"):
        yield [f"{marks} Epic {block.number}: {block.title}"]
    for marks in ("##", "#"):
        yield [f"{marks} Epic {block.number}", "", block.title]
