"""The order in which records run: of those whose dependencies are done, the one with the best priority."""

import functools
import heapq
from collections import Counter, defaultdict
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
    """What each task depends on, by its own word, its parents' or its steps': tasks, and parents of tasks.
    None if nothing is said."""
    task_of = {each: record for record in units.records for each in record.walk()}

    def stated(task: Record, speaker: Record) -> Iterator[Record | str]:
        for need in speaker.needs or ():
            if isinstance(need, str) or need is speaker is task:
                yield need
            elif need in speaker.lineage() or speaker in need.lineage() or task_of.get(need) is task:
                continue  # Within a family, the order is the family's own affair.
            elif need in task_of or need.node.state != "done":
                yield task_of.get(need, need)

    found: Needs = {}
    for task in units.records:
        speakers = [each for each in (*task.lineage()[1:], *task.walk()) if each.needs is not None]
        named = dict.fromkeys(need for speaker in speakers for need in stated(task, speaker))
        found[task] = list(named) if speakers else None
    return found


def _waiting_for(units: Units, needed: Needs) -> defaultdict[Record, list[Record]]:
    """Each record -> those that wait for it. A parent waits for its children, which keeps this linear."""
    waiting = defaultdict(list)
    unfinished = [record for record in units.records if units.runs(record) or record in units.held]
    for record in filter(units.runs, unfinished):
        for need in needed[record] or ():
            if isinstance(need, Record):
                waiting[need].append(record)
    for record in dict.fromkeys(each for task in unfinished for each in task.lineage()):
        if record.parent is not None:
            waiting[record].append(record.parent)
    return waiting


def hold_back(units: Units, needed: Needs) -> None:
    """A task that depends on one that is put off is put off with it."""
    waiting = _waiting_for(units, needed)
    causes = [record for record in units.records if record in units.held]
    seen = set(causes)
    for cause in causes:
        for record in [each for each in waiting[cause] if each not in seen]:
            seen.add(record)
            causes.append(record)
            if record in needed:
                units.held.add(record)
                reason = f"it depends on {cause.node.id or cause.node.title}, which this run will not finish"
                units.pass_over(record, reason, odd=True)


def running_order(ranked: list[Record], units: Units, needed: Needs) -> list[Record]:
    """Tasks in a dependency cycle come last, and `lint` names them."""
    waiting = _waiting_for(units, needed)
    ahead = {each for task in filter(units.runs, ranked) for each in task.lineage()}
    waits = Counter(record for need in ahead for record in waiting[need])
    place = {record: index for index, record in enumerate(ranked)}
    ready = [place[record] for record in ranked if not waits[record]]

    def finish(need: Record) -> None:
        for record in waiting[need] if need in ahead else ():
            waits[record] -= 1
            if not waits[record] and record in place:
                heapq.heappush(ready, place[record])
            elif not waits[record]:
                finish(record)

    order = []
    while ready:
        order.append(ranked[heapq.heappop(ready)])
        finish(order[-1])
    return order + [record for record in ranked if waits[record]]
