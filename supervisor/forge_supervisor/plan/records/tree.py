"""The records of a list, each with its name, its parent and the records that it waits for."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from forge_supervisor.plan.model import PassedOver
from forge_supervisor.plan.nodes import Mark, Node
from forge_supervisor.plan.records import dialects, lists
from forge_supervisor.plan.records import vocabulary as words
from forge_supervisor.plan.records.document import Document, Entry, strings
from forge_supervisor.plan.syntax.outline import MAX_DEPTH

_NO_MARK = Mark(0, 0, "", ticked="", unticked="")
_WHOLE = re.compile(r"#?0*(\d+)(?:\.0+)?")


@dataclass(eq=False, slots=True)
class Record:
    entry: Entry
    node: Node
    name: str | None
    """Its id as written. A subtask's full id has its parent's before it."""
    status_key: str | None
    """None for a group that has no mark of its own."""
    part: int
    """Which of the plan's lists it is in."""
    is_group: bool
    """An epic, a phase or the like, which is never one session's work."""
    parent: "Record | None" = None
    children: list["Record"] = field(default_factory=list)
    child_keys: tuple[str, ...] = ()
    needs: "list[Record | str] | None" = None
    """A name that is not in the plan stays text."""
    meaning: words.Meaning | None = "open"

    @property
    def status(self) -> object:
        return None if self.status_key is None else self.entry.get(self.status_key)

    def lineage(self) -> list["Record"]:
        """Itself, then its parents."""
        return [self, *self.parent.lineage()] if self.parent else [self]

    def walk(self) -> Iterator["Record"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def wait_for(self, need: "Record | str") -> None:
        self.needs = self.needs or []
        self.needs.append(need)

    def adopt(self, child: "Record") -> None:
        child.parent, child.node.parent = self, self.node
        self.children.append(child)
        self.node.children.append(child.node)


def first_text(entry: Entry, keys: tuple[str, ...]) -> str:
    texts = (" ".join(" ".join(strings(entry.get(key))).split()) for key in keys)
    return next(filter(None, texts), "")


def _as_number(name: str) -> str:
    """`2.0`, `02` and `#2` are 2. But 1.10 is not 1.1: it is the tenth part of 1."""
    whole = _WHOLE.fullmatch(name)
    return whole[1] if whole else name


def _by_name(named: Iterable[tuple[str | None, Record]]) -> dict[str, Record]:
    """Under its name as written, and as a number unless that is another's name. The first of twins wins."""
    written = {name: record for name, record in reversed(list(named)) if name}
    return {_as_number(name): record for name, record in written.items()} | written


def _look_up(records: dict[str, Record], name: str) -> Record | None:
    return records.get(name) or records.get(_as_number(name))


def _status_key(entries: list[Entry]) -> str | None:
    """The key that most of them mark their state with. A flag comes before a word."""
    counts = Counter(
        key
        for entry in entries
        for key in words.keys(entry, words.FLAGS_AND_STATUSES)
        if entry[key] is not None and words.meaning(entry[key])
    )
    return counts.most_common(1)[0][0] if counts else None


def _number_subtasks(parent: str, nodes: list[Node]) -> None:
    """Subtask 2 of task 7 is 7.2. So is 2.0, unless it stands beside ids such as 2.1."""
    all_whole = all(_WHOLE.fullmatch(node.id) for node in nodes if node.id)
    for node in nodes:
        if node.id and (all_whole or node.id.isdecimal()):
            node.id = f"{parent.removesuffix('.0')}.{node.id.removesuffix('.0')}"


class Tree:
    def __init__(self, document: Document, dialect: dialects.Dialect, chosen: list[lists.TaskList]) -> None:
        self._document = document
        self._dialect = dialect
        self.records: list[Record] = []
        """In file order."""
        self.strays: list[PassedOver] = []
        """The members of a list that are no task."""
        for part, each in enumerate(chosen):
            self._add(each.key, each.value, part, None)
        self._link()

    def _entries(self, value: object, above: int) -> Iterator[tuple[str | None, Entry]]:
        for name, member in lists.members(value):
            if name and self._dialect.not_tasks and self._dialect.not_tasks.fullmatch(name):
                continue
            if isinstance(member, Entry) and member:
                above = member.start
                if self._dialect is dialects.RALPH and not isinstance(member.get("passes"), bool):
                    title = first_text(member, ("title", "description"))
                    self._pass_over(above, title, 'its "passes" is neither true nor false')
                else:
                    yield name, member
            elif isinstance(value, Entry) and name in (spans := self._document.spans(value)):
                # `name: status` is short for a record that has only a status.
                entry = Entry(status=member)
                entry.start, entry.spans = spans[name][0], {"status": spans[name]}
                yield name, entry
            else:
                self._pass_over(
                    above, " ".join(strings(member)), "an item near here is not a record with a title"
                )

    def _pass_over(self, offset: int, text: str, reason: str) -> None:
        self.strays.append(PassedOver(self._document.place(offset)[0] + 1, text, reason, odd=True))

    def _add(self, key: str, value: object, part: int, parent: Record | None) -> None:
        named = list(self._entries(value, parent.entry.start if parent else 0))
        entries = [entry for _, entry in named]
        usual = "passes" if self._dialect is dialects.RALPH else _status_key(entries)
        are_groups = words.plain(key) in words.GROUP_LISTS
        below = self._child_keys(entries, any_key=are_groups or usual is None)
        nodes = [self._node(name, entry) for name, entry in named]
        names = [node.id for node in nodes]
        if parent is not None and parent.node.id and not parent.is_group:
            _number_subtasks(parent.node.id, nodes)
        for entry, node, name in zip(entries, nodes, names, strict=True):
            own = usual if usual in entry else next(iter(words.keys(entry, words.FLAGS_AND_STATUSES)), None)
            inner = tuple(each for each in below if lists.has_records(entry.get(each)))
            is_group = are_groups or entry.get("issue_type") == "epic" or bool(below and not usual)
            if own is None and below and is_group and not inner:
                self._pass_over(entry.start, node.title, "it has no mark and holds no task")
                continue
            if own is None and not (is_group and inner):
                own = usual or (parent and parent.status_key) or "completed"
            record = Record(entry, node, name, own, part, is_group, child_keys=inner)
            if parent is not None:
                parent.adopt(record)
            self.records.append(record)
            for each in inner:
                self._add(each, entry[each], part, record)

    def _child_keys(self, entries: list[Entry], *, any_key: bool) -> list[str]:
        """A task's other lists, such as its criteria, may have marks too. A group's can only be tasks."""
        found: dict[str, None] = {}
        for entry in entries:
            for key in entry if any_key else self._dialect.keys(entry, words.LISTS):
                if key not in found and lists.holds_tasks(key, entry[key]):
                    found[key] = None
        return list(found)

    def _node(self, name: str | None, entry: Entry) -> Node:
        keys = self._dialect.keys
        name = "-".join((first_text(entry, keys(entry, words.IDS)) or name or "").split()) or None
        title = first_text(entry, keys(entry, words.TITLES))
        if not (name or title or self._dialect.only_keys):
            title = max((first_text(entry, (key,)) for key in words.title_keys(entry)), key=len, default="")
        node = Node(
            "record", self._document.place(entry.start)[0], _NO_MARK, title, name, title or name or ""
        )
        node.optional = any(words.meaning(entry[key]) == "done" for key in keys(entry, words.OPTIONAL))
        return node

    def _link(self) -> None:
        known = {record.node.title: record for record in self.records}
        known |= _by_name((record.node.id, record) for record in self.records)
        families: defaultdict[Record | None, list[tuple[str | None, Record]]] = defaultdict(list)
        for record in self.records:
            families[record.parent].append((record.name, record))
        siblings = {parent: _by_name(family) for parent, family in families.items()}
        parents = {record: record.parent for record in self.records}
        for record in self.records:
            for kind, name in self._links(record):
                sibling = _look_up(siblings[parents[record]], name)
                other = sibling if sibling not in (None, record) else _look_up(known, name)
                if kind in words.BLOCKING_LINKS:
                    record.wait_for(other or name)
                elif kind == "parent-child" and other is not None:
                    self._put_under(other, record)

    def _links(self, record: Record) -> Iterator[tuple[str, str]]:
        """The kind and the target of each. beads writes them as records, of which only some kinds block."""
        for key in self._dialect.keys(record.entry, words.DEPENDS):
            record.needs = record.needs or []
            value = record.entry[key]
            for link in value if isinstance(value, list) else [value]:
                if isinstance(link, Entry) and (name := first_text(link, ("depends_on_id", "id"))):
                    yield first_text(link, ("type", "dependency_type")) or "blocks", name
                else:
                    yield from (("blocks", name) for name in strings(link) if name.lower() != "none")

    def _put_under(self, parent: Record, child: Record) -> None:
        """Only an epic is no more than its children. Any other parent is a task, which comes after them."""
        if not parent.is_group:
            parent.wait_for(child)
        elif child.parent is None and child not in parent.lineage():
            parent.adopt(child)
            if any(len(each.lineage()) > MAX_DEPTH for each in child.walk()):
                raise self._document.too_deep(child.entry.start)
