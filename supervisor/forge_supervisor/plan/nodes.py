"""Where tasks sit in their file: the tree that reading builds and editing uses."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from forge_supervisor.plan.syntax.fields import Fields
from forge_supervisor.plan.syntax.outline import Heading, Outline
from forge_supervisor.plan.task import State

NOTE_LABELS = ("Files", "Tests", "Tokens", "Session")


@dataclass(frozen=True, slots=True)
class Mark:
    """The characters that say whether something is done. A heading with no mark has an empty one."""

    row: int
    start: int
    text: str
    ticked: str = "x"
    """What a tick writes in their place."""
    unticked: str = " "
    """What is written to open it again, where no earlier reading says what stood here."""
    says_done: bool = False
    """They mean done in another spelling than `ticked`."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def done(self) -> bool:
        return self.says_done or self.text.lower() == self.ticked.lower()

    @property
    def odd(self) -> bool:
        return self.ticked == "x" and self.text not in ("x", "X", " ", "-", "~")


@dataclass(eq=False, slots=True)
class Node:
    """A box, a heading, a table's row, or a record in JSON or YAML."""

    kind: Literal["box", "heading", "row", "record"]
    row: int
    mark: Mark
    text: str
    id: str | None = None
    title: str = ""
    heading: Heading | None = None
    """The nearest heading above."""
    parent: "Node | None" = None
    children: list["Node"] = field(default_factory=list)
    steps: list["Node"] = field(default_factory=list)
    """A heading's boxes, at every depth."""
    rows: list[int] = field(default_factory=list)
    """Its own text, without its children's."""
    last_indented: int = 0
    """The last row of the list item proper, before any unindented body."""
    labels: tuple[str, ...] = ()
    """Plain list items between it and its parent."""
    optional: bool = False
    state: State = "open"
    notes: range = range(0)
    """The rows that we wrote under it when it was ticked."""
    disagreement: str = ""
    """How its title differs from the one in TASKS.md."""
    fields: Fields = field(default_factory=Fields)

    def ancestors(self) -> Iterator["Node"]:
        """Innermost first."""
        node = self.parent
        while node is not None:
            yield node
            node = node.parent

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass
class Layout:
    outline: Outline
    nodes: dict[str, Node]
    """By task id."""

    @cached_property
    def families(self) -> dict[str, list[str]]:
        """The id of a parent -> the ids of the tasks under it."""
        families: dict[str, list[str]] = {}
        for task_id, node in self.nodes.items():
            for parent in node.ancestors():
                if parent.id is not None:
                    families.setdefault(parent.id, []).append(task_id)
        return families
