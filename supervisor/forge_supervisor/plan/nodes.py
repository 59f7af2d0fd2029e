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
    """What a tick writes in their place. If empty, a tick leaves them."""
    unticked: str = " "
    """What is written to open it again, where no earlier reading says what stood here."""
    says_done: bool = False
    """They mean done in another spelling than `ticked`."""
    withholds: bool = False
    """They say that it is not to be run, as "Deferred" does."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def done(self) -> bool:
        return self.says_done or self.text.lower() == self.ticked.lower() != ""

    @property
    def odd(self) -> bool:
        return self.ticked == "x" and self.text not in ("x", "X", " ", "-", "~")


@dataclass(eq=False, slots=True)
class Node:
    """A box, a heading, a table's row, or a record in JSON or YAML."""

    kind: Literal["box", "heading", "section", "row", "record"]
    """A section is a heading that stands over tasks and says only whether they are done."""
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
    """What its tick closes too: a heading's boxes at every depth, or its parts."""
    parts: list["Node"] = field(default_factory=list)
    """Of a parent that is taken whole: all that was beneath it."""
    statuses: dict[str, Mark] = field(default_factory=dict)
    """What else says whether it is done, by place: its heading, a `Status:` line, a tracking list, a table."""
    detail: "Node | None" = None
    """Of a line in a tracking list: the heading that describes it."""
    aliases: tuple[str, ...] = ()
    """Other names that a `Depends:` line may give it."""
    rows: list[int] = field(default_factory=list)
    """Its own text, without its children's."""
    header: range = range(0)
    """Of a table's row: the rows that name its columns."""
    last_indented: int = 0
    """The last row of the list item proper, before any unindented body."""
    labels: tuple[str, ...] = ()
    """Plain list items between it and its parent."""
    caption: str = ""
    """The line that introduces its list, such as `**Sign-off:**`."""
    optional: bool = False
    state: State = "open"
    notes: range = range(0)
    """The rows that we wrote under it when it was ticked."""
    disagreement: str = ""
    """How its title differs from the one in TASKS.md."""
    fields: Fields = field(default_factory=Fields)

    @property
    def marks(self) -> list[Mark]:
        return [self.mark, *self.statuses.values()]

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
        """The id of a parent, or an alias -> the ids of the tasks that it stands for."""
        families: dict[str, list[str]] = {}
        for task_id, node in self.nodes.items():
            parents = [parent for parent in node.ancestors() if not parent.parts]
            above = [name for parent in parents for name in (parent.id, *parent.aliases)]
            for name in dict.fromkeys(filter(None, [*node.aliases, *above])):
                families.setdefault(name, []).append(task_id)
        return families
