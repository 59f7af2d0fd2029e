"""Which records are tasks, and what state each is in."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from forge_supervisor.plan import manual, sizing
from forge_supervisor.plan.choices import Choices
from forge_supervisor.plan.model import PassedOver
from forge_supervisor.plan.records import vocabulary as words
from forge_supervisor.plan.records import wording
from forge_supervisor.plan.records.tree import Record


@dataclass
class Units:
    records: list[Record] = field(default_factory=list)
    """In file order."""
    held: set[Record] = field(default_factory=set)
    """Not run, though still to be done. What depends on one must wait."""
    passed_over: list[PassedOver] = field(default_factory=list)

    def pass_over(self, record: Record, reason: str, *, odd: bool = False) -> None:
        self.passed_over.append(PassedOver(record.node.row + 1, record.node.title, reason, odd))

    def runs(self, record: Record) -> bool:
        return record.node.state == "open" and record not in self.held


def _obstacle(record: Record, choices: Choices) -> str:
    """Why its own status keeps it from running. A group's status often lags, so it need not be understood."""
    said = f'its "{record.status_key}" is "{str(record.status)[:80]}"'
    if record.meaning is None and not (record.is_group and record.children):
        return f'{said}, which is not known to mean open or done (write "pending" or "done")'
    if record.meaning in ("blocked", "review", "dropped"):
        return said
    if record.node.optional and not choices.optional:
        said = said if record.meaning == "optional" else "it is optional"
        return f"{said}, and optional tasks were not asked for"
    return ""


def _settle(units: Units, record: Record, choices: Choices) -> None:
    """Parents must be settled first. A held node stays open, so that no tick closes its parent."""
    node, parent = record.node, record.parent
    node.optional = node.optional or record.meaning == "optional"
    closed_above = parent is not None and parent.node.state == "done" and not parent.is_group
    if record.meaning == "done" or (closed_above and record.meaning != "dropped" and not node.optional):
        node.state = "done"
        if record.meaning != "done":
            units.pass_over(record, "its parent is done")
    elif reason := _obstacle(record, choices):
        units.pass_over(record, reason, odd=record.meaning in (None, "blocked", "review"))
        if record.meaning == "dropped" or (node.optional and not choices.optional):
            node.state = "skipped"
        if record.meaning != "dropped":
            units.held.add(record)
    elif parent is not None and parent.node.state != "done":
        node.state = parent.node.state
        if parent in units.held:
            units.held.add(record)


def _is_taken_whole(record: Record, choices: Choices) -> bool:
    if choices.unit == "leaf" or record.is_group:
        return False
    leaves = [each for each in record.walk() if not each.children]
    if any(manual.is_for_person(leaf.node.title) for leaf in leaves):
        return False
    return sizing.takes_whole(choices.unit, [wording.lasting_text(leaf) for leaf in leaves])


def _tasks(units: Units, record: Record, choices: Choices) -> Iterator[Record]:
    if not record.children:
        yield record
    elif _is_taken_whole(record, choices):
        steps = list(record.walk())[1:]
        for step in units.held.intersection(steps):
            step.node.state = "skipped"
        record.node.steps, record.node.children = [step.node for step in steps], []
        yield record
    else:
        left = any(child.node.state == "open" for child in record.children)
        if units.runs(record) and not left and not record.is_group:
            reason = "only its subtasks are run, and none is open (mark it done, or add a subtask)"
            units.pass_over(record, reason, odd=True)
        for child in record.children:
            yield from _tasks(units, child, choices)


def _disagreement(record: Record) -> str:
    """Some files have both a flag and a status."""
    for key in words.keys(record.entry, words.FLAGS_AND_STATUSES):
        if words.meaning(record.entry[key]) in ("done", "dropped", "optional", "blocked"):
            return f'its "{key}" is "{record.entry[key]}", but "{record.status_key}" decides, so it will run'
    return ""


def disagreements(units: Units) -> list[str]:
    doubts = (
        (each, _disagreement(each)) for each in units.records if units.runs(each) and not each.node.optional
    )
    return [f"line {record.node.row + 1}: {doubt}" for record, doubt in doubts if doubt]


def find(records: list[Record], choices: Choices) -> Units:
    units = Units()
    chosen: set[Record] = set()
    for top in records:
        if top.parent is None:
            for record in top.walk():
                _settle(units, record, choices)
            chosen.update(_tasks(units, top, choices))
    units.records = [record for record in records if record in chosen]
    return units
