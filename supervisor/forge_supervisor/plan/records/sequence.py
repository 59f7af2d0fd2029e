"""The order in which records run: of those whose dependencies are done, the one with the best priority."""

import functools
import heapq
from collections import defaultdict
from collections.abc import Iterator

from forge_supervisor.plan.records import vocabulary as words
from forge_supervisor.plan.records.dialects import Dialect
from forge_supervisor.plan.records.tree import Record
from forge_supervisor.plan.records.units import Units

Needs = dict[Record, list[Record | str] | None]


def priority(record: Record, dialect: Dialect) -> float:
    given = words.priority(record.entry.get("priority"))
    return dialect.priority if given is None else given


def by_priority(units: Units, dialect: Dialect) -> list[Record]:
    """Subtasks stay together, in their parent's place. Groups keep the order in which they are written."""

    @functools.cache
    def rank(record: Record) -> tuple[object, ...]:
        entry = record.entry
        urgency = priority(record, dialect)
        if dialect.ties == "oldest":
            return urgency, str(entry.get("created_at"))
        if dialect.ties == "fewest dependencies":
            under_way = record.meaning == "started" and any(map(units.runs, record.children))
            own: tuple[object, ...] = (not under_way, urgency, len(record.needs or ()), entry.start)
        else:
            own = (0 if record.is_group else urgency, entry.start)
        return (*(rank(record.parent) if record.parent else (record.part,)), *own)

    return sorted(units.records, key=rank)


def needs(units: Units) -> Needs:
    """The tasks that each depends on, by its own word, its parents' or its steps'. None if nothing is said."""
    task_of = {each: record for record in units.records for each in record.walk()}

    @functools.cache
    def tasks_in(record: Record) -> list[Record]:
        if record in task_of:
            return [task_of[record]]
        return [] if record.node.state == "done" else [task for c in record.children for task in tasks_in(c)]

    def stated(task: Record, speaker: Record) -> Iterator[Record | str]:
        for need in speaker.needs or ():
            if isinstance(need, str) or need is speaker is task:
                yield need
            # Within a family, the order is the family's own affair.
            elif need not in speaker.lineage() and speaker not in need.lineage():
                yield from (other for other in tasks_in(need) if other is not task)

    found: Needs = {}
    for task in units.records:
        speakers = [each for each in (*task.lineage()[1:], *task.walk()) if each.needs is not None]
        named = dict.fromkeys(need for speaker in speakers for need in stated(task, speaker))
        found[task] = list(named) if speakers else None
    return found


def _dependents(units: Units, needed: Needs) -> defaultdict[Record, list[Record]]:
    dependents = defaultdict(list)
    for record in filter(units.runs, units.records):
        for need in needed[record] or ():
            if isinstance(need, Record):
                dependents[need].append(record)
    return dependents


def hold_back(units: Units, needed: Needs) -> None:
    """A task that depends on one that is put off is put off with it."""
    dependents = _dependents(units, needed)
    causes = [record for record in units.records if record in units.held]
    for cause in causes:
        for record in filter(units.runs, dependents[cause]):
            units.held.add(record)
            causes.append(record)
            reason = f"it depends on {cause.node.id or cause.node.title}, which is not done and is not run"
            units.pass_over(record, reason, odd=True)


def running_order(ranked: list[Record], units: Units, needed: Needs) -> list[Record]:
    """Tasks in a dependency cycle come last, and `lint` names them."""
    place = {record: index for index, record in enumerate(ranked)}
    dependents = {need: rest for need, rest in _dependents(units, needed).items() if units.runs(need)}
    waits = dict.fromkeys(ranked, 0)
    for rest in dependents.values():
        for record in rest:
            waits[record] += 1
    ready = [place[record] for record in ranked if not waits[record]]
    order = []
    while ready:
        order.append(ranked[heapq.heappop(ready)])
        for record in dependents.get(order[-1], ()):
            waits[record] -= 1
            if not waits[record]:
                heapq.heappush(ready, place[record])
    return order + [record for record in ranked if waits[record]]
