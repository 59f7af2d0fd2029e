"""GSD: phases of PLAN files, each done when its SUMMARY is beside it."""

import itertools
import re
import textwrap
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from forge_supervisor.errors import NoTasksError, PlanError
from forge_supervisor.plan import ids, sizing
from forge_supervisor.plan.choices import Choices, Unit
from forge_supervisor.plan.folders import bundle, roadmap
from forge_supervisor.plan.folders.gsd_file import PlanDocument, Step, inside, items, summaries
from forge_supervisor.plan.folders.layout import FolderLayout, no_outline, record, shown
from forge_supervisor.plan.folders.places import GSD_PLAN, ROADMAP
from forge_supervisor.plan.folders.roadmap import numbers
from forge_supervisor.plan.model import Epic, Plan
from forge_supervisor.plan.nodes import Layout, Node
from forge_supervisor.plan.source import Source
from forge_supervisor.plan.syntax import fields
from forge_supervisor.plan.task import Task


@dataclass
class GsdLayout(FolderLayout):
    documents: list[PlanDocument]
    places: dict[str, tuple[PlanDocument, range]]
    """Each task's PLAN, and the positions there of its `<task>`s."""

    def file_of(self, task_id: str) -> str:
        return self.places[task_id][0].name

    def tick(self, tasks: Iterable[Task]) -> bytes:
        return self._with_done({task.id: self.places[task.id][1] for task in tasks}, {})

    def reopen(self, tasks: Iterable[Task]) -> bytes:
        return self._with_done({task.id: () for task in tasks}, {})

    def restore(self, before: Layout, ids: Iterable[str]) -> bytes:
        if not isinstance(before, GsdLayout):
            return bundle.pack("gsd", self.files)
        known = [name for name in ids if name in before.places and name in self.places]
        return self._with_done(
            {name: before.places[name][0].done(before.files) for name in known}, before.files
        )

    def _with_done(self, changes: Mapping[str, Collection[int]], earlier: bundle.Files) -> bytes:
        """`changes` gives, for some tasks, which of their `<task>`s are to be done."""
        files, today = dict(self.files), time.strftime("%Y-%m-%d")
        touched = {self.places[name][0].id: self.places[name][0] for name in changes}
        wanted = {name: document.done(files) for name, document in touched.items()}
        for name, done in changes.items():
            document, span = self.places[name]
            wanted[document.id] = wanted[document.id].difference(span) | set(span).intersection(done)
        for name, document in touched.items():
            if wanted[name] == document.done(files):
                continue
            document.record(files, wanted[name], today)
            # A SUMMARY that was deleted comes back as it was written.
            if document.is_finished(files) and document.is_finished(earlier):
                del files[summaries(document.name)[0]]
                files |= {each: earlier[each] for each in summaries(document.name) if each in earlier}
        if path := _roadmap_in(files):
            for phase in {document.phase for document in touched.values()}:
                plans = {each.id: each.is_finished(files) for each in self.documents if each.phase == phase}
                files[path] = roadmap.update(Source(files[path], Path(path)), phase, plans, today)
        return bundle.pack("gsd", files)


def _roadmap_in(files: bundle.Files) -> str | None:
    return next((name for name in files if name.rpartition("/")[2] == ROADMAP), None)


def _id(document: PlanDocument, index: int) -> str:
    return f"{document.id}.{index + 1}"


def _stage(document: PlanDocument) -> tuple[object, ...]:
    return numbers(document.phase), numbers(document.matter.text("wave"))


def _waits(documents: list[PlanDocument], files: bundle.Files, warnings: list[str]) -> Iterator[list[str]]:
    """For each PLAN, those that it names and the wave before its own. Tasks wait for a PLAN's last."""
    by_number = {numbers(document.id): document for document in documents}
    earlier: list[PlanDocument] = []
    for _, group in itertools.groupby(documents, _stage):
        wave = list(group)
        for index, document in enumerate(wave):
            says_nothing = not {"wave", "depends_on"} & document.matter.values.keys()
            waits = [*earlier, *(wave[index - 1 : index] if says_nothing else ())]
            unknown = []
            for name in document.matter.values.get("depends_on", ()):
                if other := by_number.get(numbers(name)) or by_number.get(
                    numbers(f"{document.phase}-{name}")
                ):
                    waits.append(other)
                else:
                    unknown.append(name)
            if unknown and not document.is_finished(files):
                warnings.append(
                    f"plan {document.id} does not wait for {', '.join(unknown)}, which is not in this plan"
                )
            yield list(dict.fromkeys(_id(each, len(each.steps) - 1) for each in waits))
        earlier = wave


def _background(document: PlanDocument, root: Path, home: Path) -> str:
    """The rest of the PLAN, but for what tells GSD's own agent to commit and to write the SUMMARY."""
    context = re.sub(r"(?m)^@(?=\S)", "", inside("context", document.text.partition("<tasks>")[0]))
    parts = {"Objective": document.objective, "Context": context}
    said = [f"{label} of plan {document.id}:\n{text}" for label, text in parts.items() if text]
    return "\n\n".join([*said, f"The whole plan is in {shown(home / document.name, root)}."])


def _units(document: PlanDocument, unit: Unit) -> dict[str, range]:
    """The ids of a PLAN's tasks, each with the positions of its `<task>`s."""
    steps = document.steps
    may_join = unit != "leaf" and len(steps) > 1 and not any(step.for_person for step in steps)
    if may_join and sizing.takes_whole(unit, [step.text for step in steps]):
        return {document.id: range(len(steps))}
    return {_id(document, index): range(index, index + 1) for index in range(len(steps))}


def _task(
    steps: Sequence[Step], node: Node, document: PlanDocument, depends: list[str], section: str
) -> Task:
    checks = []
    for step in steps:
        commands, prose = step.checks()
        checks += [] if step.for_person else commands
        node.fields.not_commands += prose
    block = "\n\n".join(textwrap.dedent(step.text).strip() for step in steps)
    criteria = (inside(tag, step.text) for step in steps for tag in ("acceptance_criteria", "done"))
    return Task(
        id=node.id or "",
        title=node.title,
        epic=ids.normalise_epic(document.phase),
        state=node.state,
        line=node.row + 1,
        block=f"{node.id}: {node.title}\n\n{block}",
        section=section,
        checks=tuple(dict.fromkeys(checks)),
        targets=tuple(fields.paths(" ".join(inside("files", step.text) for step in steps))),
        acceptance=tuple(items("\n".join(criteria))),
        depends=tuple(depends),
        for_person=steps[0].for_person,
        fingerprint=ids.digest(*block.split()),
        key=node.id or "",
    )


def _documents(files: bundle.Files, path: Path) -> list[PlanDocument]:
    home = bundle.home(path)
    alone = path.resolve().name
    names = [alone] if alone in files else [n for n in files if GSD_PLAN.fullmatch(n.rpartition("/")[2])]
    found: dict[str, PlanDocument] = {}
    for document in (PlanDocument.read(name, files, home) for name in names):
        if (first := found.setdefault(document.id, document)) is not document:
            cause = f"{home / first.name} and {home / document.name} are both plan {document.id}."
            raise PlanError(cause, "Renumber one, or name one phase's folder with --plan.")
    if not found:
        fix = f"Plan a phase with GSD, or name its {ROADMAP} with --plan."
        raise NoTasksError(f"{path} holds no PLAN file.", fix)
    return sorted(found.values(), key=lambda document: (_stage(document), numbers(document.id)))


def read(raw: bytes, files: bundle.Files, path: Path, root: Path, choices: Choices) -> Plan:
    documents, home = _documents(files, path), bundle.home(path)
    layout = GsdLayout(no_outline(path), {}, files, documents, {})
    tasks, epics = [], {}
    warnings: list[str] = []
    for document, others in zip(documents, _waits(documents, files, warnings), strict=True):
        waits = others
        parent, done = record(0, document.id, document.title), document.done(files)
        section = _background(document, root, home)
        for name, span in _units(document, choices.unit).items():
            steps = [document.steps[index] for index in span]
            title = steps[0].title if len(steps) == 1 else document.title or document.id
            node = layout.nodes[name] = record(steps[0].row, name, title, parent if len(steps) == 1 else None)
            node.state = "done" if done.issuperset(span) else "open"
            node.aliases = tuple(_id(document, index) for index in span if len(steps) > 1)
            layout.places[name] = document, span
            left = [document.steps[index] for index in span if index not in done]
            tasks.append(_task(left or steps, node, document, waits, section))
            waits = [name]
        epic = ids.normalise_epic(document.phase)
        epics[epic] = Epic(epic, document.matter.text("phase").partition("-")[2].replace("-", " "))
    if (name := _roadmap_in(files) or "") and not name.startswith(("..", ROADMAP)):
        planned = {numbers(document.phase) for document in documents}
        listed = roadmap.phases(Source(files[name], home / name))
        if unplanned := [phase for phase in listed if numbers(phase) not in planned]:
            warnings.append(
                f"these phases have no PLAN file yet, so they are not run: {', '.join(unplanned)}"
            )
    return Plan(path, root, raw, tuple(tasks), layout, choices, epics=epics, warnings=tuple(warnings))
