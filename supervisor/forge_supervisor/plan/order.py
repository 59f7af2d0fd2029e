"""Which tasks must finish before which. Edges are direct: callers look through finished tasks themselves."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from forge_supervisor.plan import ids
from forge_supervisor.plan.model import Plan, Task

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
    # The tasks so far that nothing in their epic waits for yet. The next task in plain order waits for them all.
    loose: defaultdict[str | None, dict[str, None]] = defaultdict(dict)
    gates: dict[str | None, tuple[str, ...]] = {}
    waiting: dict[str, None] = {}
    shared: tuple[str, ...] = ()
    previous: Task | None = None
    for task in plan.tasks:
        if task.epic not in gates:
            stated = references.of_epic(task.epic)
            gates[task.epic] = tuple(stated or ())
            entering = stated is not None
        else:
            entering = False
        if previous is None or not _side_by_side(previous, task):
            own_order = task.epic is not None and plan.epics[task.epic].depends is not None
            shared = gates[task.epic] if entering else tuple(loose[task.epic] if own_order else waiting)
        if task.depends is None:
            edges[task.id] = shared
        else:
            edges[task.id] = tuple(dict.fromkeys([*references.tasks(task.depends), *gates[task.epic]]))
        for earlier in edges[task.id]:
            waiting.pop(earlier, None)
            loose[task.epic].pop(earlier, None)
        waiting[task.id] = loose[task.epic][task.id] = None
        previous = task
    return _without_forced_cycles(plan, edges)


def _without_forced_cycles(plan: Plan, edges: dict[str, tuple[str, ...]]) -> Edges:
    """A task may depend on a later one, which by file order would wait for it. What is stated wins."""
    position = {task.id: index for index, task in enumerate(plan.tasks)}
    if all(position[earlier] < position[task_id] for task_id, names in edges.items() for earlier in names):
        return edges
    declared = declared_prerequisites(plan)
    for cycle in cycles(edges):
        members = set(cycle)
        outside = {name: None for task_id in cycle for name in edges[task_id] if name not in members}
        before = [name for name in outside if position[name] < min(map(position.__getitem__, cycle))]
        for task_id in cycle:
            kept = [name for name in edges[task_id] if name not in members]
            edges[task_id] = tuple(dict.fromkeys([*kept, *declared[task_id], *before]))
    return edges


def declared_prerequisites(plan: Plan) -> Edges:
    references = References(plan)
    gates = {epic: tuple(references.of_epic(epic) or ()) for epic in (None, *plan.epics)}
    edges = {}
    for task in plan.tasks:
        inherited = [n for p in plan.layout.nodes[task.id].ancestors() for n in p.fields.depends or ()]
        own = references.tasks([*(task.depends or ()), *inherited])
        edges[task.id] = tuple(dict.fromkeys([*own, *gates[task.epic]])) if own else gates[task.epic]
    return edges


def cycles(edges: Edges) -> list[list[str]]:
    """The groups of tasks that wait for each other (Tarjan's algorithm, without recursion)."""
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
