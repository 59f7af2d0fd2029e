"""What the edits of a plan need to know when it is several files."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from forge_supervisor.plan.folders.bundle import Files
from forge_supervisor.plan.nodes import Layout, Mark, Node
from forge_supervisor.plan.source import Source
from forge_supervisor.plan.syntax.outline import Outline
from forge_supervisor.plan.task import Task

_NO_MARK = Mark(0, 0, "")


@dataclass
class FolderLayout(Layout, ABC):
    """Its nodes have no marks, so each format makes the edits itself. Each returns the new bundle."""

    files: Files

    @abstractmethod
    def file_of(self, task_id: str) -> str:
        """Its name in the bundle."""

    @abstractmethod
    def tick(self, tasks: Iterable[Task]) -> bytes: ...

    @abstractmethod
    def reopen(self, tasks: Iterable[Task]) -> bytes: ...

    @abstractmethod
    def restore(self, before: Layout, ids: Iterable[str]) -> bytes:
        """Give these tasks the state that they have in `before`."""


def no_outline(path: Path) -> Outline:
    return Outline(Source(b"", path))


def record(row: int, name: str, title: str, parent: Node | None = None) -> Node:
    node = Node("record", row, _NO_MARK, title, name, title, parent=parent)
    if parent:
        parent.children.append(node)
    return node


def shown(path: Path, root: Path) -> str:
    return str(path).removeprefix(f"{root}/")
