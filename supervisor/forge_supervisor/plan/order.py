"""Which tasks must finish before which. Edges are direct: callers look through finished tasks themselves."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from forge_supervisor.plan import ids
from forge_supervisor.plan.model import Plan
from forge_supervisor.plan.task import Task

Edges = Mapping[str, tuple[str, ...]]


class References:
    """Resolves what a `Depends:` line names: a task, a parent (all the tasks under it) or an epic."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.members: defaultdict[str | None, list[str]] = defaultdict(list)
        for task in plan.tasks:
            self.members[task.epic].append(task.id)

    def resolve(self, name: str) -> list[str] | None:
        """None if the plan has nothing of that name."""
        for spelling in (name, name.removeprefix("#")):
            if self.plan.get(spelling):
                return [spelling]
            if spelling in self.plan.layout.families:
                return self.plan.layout.families[spelling]
        if name.startswith("epic-") and (epic := ids.normalise_epic(name)) in self.plan.epics:
            return self.members[epic]
        return None

    def tasks(self, names: Iterable[str]) -> list[str]:
        return [task_id for name in names for task_id in self.resolve(name) or ()]

    def of_epic(self, epic: str | None) -> list[str] | None:
        depends = self.plan.epics[epic].depends if epic else None
        return None if depends is None else [task_id for name in depends for task_id in self.members[name]]


def _side_by_side(one: Task, other: Task) -> bool:
    return (
        one.parallel and other.parallel and (one.heading_line, one.epic) == (other.heading_line, other.epic)
    )


def prerequisites(plan: Plan) -> Edges:
    references = References(plan)
    edges: dict[str, tuple[str, ...]] = {}
    # The tasks that nothing waits for yet, by epic and in all. A task in plain order waits for every one.
    loose: defaultdict[str | None, dict[str, None]] = defaultdict(dict)
    gates: dict[str | None, tuple[str, ...] | None] = {}
    waiting: dict[str, None] = {}
    group: set[str] = set()  # the run of `[P]` neighbours so far
    shared: tuple[str, ...] | None = None
    previous: Task | None = None
    for task in plan.tasks:
        if task.epic not in gates:
            stated = references.of_epic(task.epic)
            gates[task.epic] = None if stated is None else tuple(stated)
        gate = gates[task.epic]
        if previous is None or not _side_by_side(previous, task):
            shared, group = None, set()
        if task.depends is not None:
            # With a name that we cannot place ("Dependencies: zod"), file order is the only safe guess.
            unsure = any(references.resolve(name) is None for name in task.depends)
            named = [*references.tasks(task.depends), *(gate or ()), *(waiting if unsure else ())]
            edges[task.id] = newly = tuple(dict.fromkeys(named))
        elif shared is not None:
            edges[task.id], newly = shared, ()
        else:
            before = waiting if gate is None else loose[task.epic]
            shared = tuple(name for name in before if name not in group) or gate or ()
            edges[task.id] = newly = shared
        group.add(task.id)
        for earlier in newly:
            waiting.pop(earlier, None)
            loose[task.epic].pop(earlier, None)
        waiting[task.id] = loose[task.epic][task.id] = None
        previous = task
    return _by_unit(plan, _without_forced_cycles(plan, edges))


def _by_unit(plan: Plan, edges: Edges) -> Edges:
    """A unit waits for all that any of its steps does, and its joined steps are done only when it is."""
    changed: dict[str, tuple[str, ...]] = {}
    for task in plan.tasks:
        if task.joined:
            steps = (*task.joined, task.id)
            outside = (name for step in steps for name in edges[step] if name not in steps)
            changed[task.id] = tuple(dict.fromkeys(outside))
            changed |= dict.fromkeys(task.joined, (task.id,))
    return {**edges, **changed}


def _without_forced_cycles(plan: Plan, edges: dict[str, tuple[str, ...]]) -> Edges:
    """A task may depend on a later one, which by file order would wait for it. What is stated wins."""
    found = cycles(edges)
    if not found:
        return edges
    position = {task.id: index for index, task in enumerate(plan.tasks)}
    declared = _declared(plan)
    knots: dict[str, list[str]] = {}
    for cycle in found:
        cycle.sort(key=position.__getitem__)
        before = [name for task_id in cycle for name in edges[task_id] if position[name] < position[cycle[0]]]
        # File order no longer waits for a task that is held back until a later one is done.
        held: set[str] = set()
        for task_id in cycle:
            if any(name in held or position[name] > position[task_id] for name in declared[task_id]):
                held.add(task_id)
            kept = [name for name in edges[task_id] if name not in held]
            edges[task_id] = tuple(dict.fromkeys([*kept, *declared[task_id], *before]))
            knots[task_id] = cycle
    for task in plan.tasks:
        if task.depends is None and task.id not in knots:
            whole = (member for name in edges[task.id] for member in knots.get(name, [name]))
            edges[task.id] = tuple(dict.fromkeys(whole))
    return edges


def declared_prerequisites(plan: Plan) -> Edges:
    return _by_unit(plan, _declared(plan))


def _declared(plan: Plan) -> Edges:
    references = References(plan)
    gates = {epic: tuple(references.of_epic(epic) or ()) for epic in (None, *plan.epics)}
    edges = {}
    for task in plan.tasks:
        inherited = [n for p in plan.layout.nodes[task.id].ancestors() for n in p.fields.depends or ()]
        own = references.tasks([*(task.depends or ()), *inherited])
        edges[task.id] = tuple(dict.fromkeys([*own, *gates[task.epic]])) if own else gates[task.epic]
    return edges


def _only_look_back(edges: Edges) -> bool:
    """True of nearly every plan. A tuple that many tasks share is read once, which keeps this linear."""
    passed: set[str] = set()
    read: set[int] = set()
    for task_id, names in edges.items():
        if id(names) not in read and not passed.issuperset(names):
            return False
        read.add(id(names))
        passed.add(task_id)
    return True


def cycles(edges: Edges) -> list[list[str]]:
    """The groups of tasks that wait for each other (Tarjan's algorithm, without recursion)."""
    if _only_look_back(edges):
        return []
    index: dict[str, int] = {}
    low: dict[str, int] = {}
    trail: list[str] = []
    found = []
    for start in edges:
        stack = [] if start in index else [(start, iter(edges[start]))]
        while stack:
            name, rest = stack[-1]
            if name not in index:
                index[name] = low[name] = len(index)
                trail.append(name)
            for other in rest:
                if other not in index:
                    stack.append((other, iter(edges[other])))
                    break
                if other in low:
                    low[name] = min(low[name], index[other])
            else:
                stack.pop()
                if stack:
                    low[stack[-1][0]] = min(low[stack[-1][0]], low[name])
                if low[name] == index[name]:
                    group: list[str] = []
                    while name in low:
                        group.append(trail.pop())
                        del low[group[-1]]
                    if len(group) > 1 or name in edges[name]:
                        found.append(group[::-1])
    return found
