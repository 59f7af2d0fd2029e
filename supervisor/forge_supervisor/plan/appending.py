"""Adding to the end of a markdown plan, which must then read as it did before. It writes nothing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from forge_supervisor.errors import NoTasksError, PlanError
from forge_supervisor.plan import disk, ids, manual, red_steps
from forge_supervisor.plan.choices import Choices
from forge_supervisor.plan.folders import bundle
from forge_supervisor.plan.model import Plan
from forge_supervisor.plan.source import Draft, Source
from forge_supervisor.plan.syntax import quotes, sections
from forge_supervisor.plan.syntax.outline import scan
from forge_supervisor.plan.task import Check, Task

NOT_MARKDOWN = (".json", ".jsonl", ".ndjson", ".yaml", ".yml")
_USE_ANOTHER = "Keep such tasks in a markdown file of their own, and name it with --plan FILE.md."
_NO_TITLE = "Do what the quoted text asks"


@dataclass(frozen=True)
class NewTask:
    id: str
    """Ours, with a digit in it and no dot, such as `issue-12`."""
    title: str
    """It may be from outside. Only its words are kept, so put it in `quote` too."""
    quote: str
    """From outside."""
    heading: str
    """Ours: the section that it joins, which is made if need be. `Epic 3` puts it in that epic."""
    fields: Mapping[str, str] = field(default_factory=dict)
    """Ours, and read like any others: each is a line `Label: value`."""


@dataclass(frozen=True)
class Growing:
    """A file that is to take more tasks. It need not hold one yet."""

    raw: bytes
    path: Path
    root: Path
    choices: Choices
    plan: Plan | None

    @classmethod
    def read(cls, raw: bytes, path: Path, root: Path, choices: Choices) -> "Growing":
        try:
            return cls(raw, path, root, choices, disk.parse(raw, path, root, choices))
        except NoTasksError:
            return cls(raw, path, root, choices, None)

    def at_end(self, lines: Sequence[str]) -> bytes:
        source = Source(self.raw, self.path)
        draft, last = Draft(source), len(source.lines) - 1
        # A final newline shows as an empty last row, which then is the gap above the new lines.
        gap = [""] if source.lines[last] else []
        draft.add_after(last, [*gap, *lines, ""])
        return draft.render()

    def grown(self, data: bytes, new_ids: Sequence[str]) -> Plan | None:
        """`data` as a plan, if it has those tasks, with no parent, and all else reads as it did."""
        try:
            new = disk.parse(data, self.path, self.root, self.choices)
        except PlanError:
            return None
        added = [task for task in new.tasks if task.id in new_ids]
        others = [_essence(task) for task in new.tasks if task.id not in new_ids]
        kept = [_essence(task) for task in self.plan.tasks] if self.plan else []
        as_meant = [task.id for task in added] == list(new_ids) and not any(task.parents for task in added)
        return new if as_meant and others == kept and new.checks == self._checks() else None

    def _checks(self) -> tuple[Check, ...]:
        if self.plan:
            return self.plan.checks
        return sections.validation_commands(scan(Source(self.raw, self.path)))

    def require_markdown(self) -> None:
        if bundle.is_bundle(self.raw) or self.path.suffix.lower() in NOT_MARKDOWN or self._holds_records():
            raise PlanError(
                f"No task can be added to {self.path}, since it is not a plan in one markdown file.",
                _USE_ANOTHER,
            )

    def _holds_records(self) -> bool:
        nodes = self.plan.layout.nodes.values() if self.plan else ()
        return any(node.kind == "record" for node in nodes)

    def with_task(self, new: NewTask) -> Plan:
        """The plan with one more open task."""
        self.require_markdown()
        if self.plan and self.plan.get(new.id):
            raise PlanError(f"{self.path} has a task {new.id} already.", "Give that task another id.")
        epic, _ = ids.epic_of_heading(new.heading) or (None, "")
        for title in _titles(new.title):
            for data in self._placings(new, title):
                plan = self.grown(data, [new.id])
                task = plan.get(new.id) if plan else None
                if plan and task and task.epic == epic and _is_plain_work(task):
                    return plan
        raise PlanError(f"Adding a task to {self.path} would change how it is read.", _USE_ANOTHER)

    def _placings(self, new: NewTask, title: str) -> Iterator[bytes]:
        """The best first. The top level gets out from under an epic, or `# Future`."""
        body = [f"- {label}: {' '.join(value.split())}" for label, value in new.fields.items()]
        body += quotes.block(new.quote)
        box = [f"- [ ] Task {new.id}: {title}", *(f"  {line}" for line in body)]

        def as_heading(level: int) -> list[str]:
            return [f"{'#' * level} [ ] Task {new.id}: {title}", "", *body]

        outline = scan(Source(self.raw, self.path))
        homes = [heading for heading in outline.headings.values() if heading.text == new.heading]
        for home in homes[-1:]:
            for lines in (box, as_heading(home.level + 1)):
                draft = Draft(outline.source)
                draft.add_after(outline.last_filled(home.body, home.end), ["", *lines])
                yield draft.render()
        for level in (2, 1):
            for lines in (box, as_heading(level + 1)):
                yield self.at_end([f"{'#' * level} {new.heading}", "", *lines])


def append_task(plan: Plan, new: NewTask) -> bytes:
    """The plan's bytes with one more open task. A PlanError says why a plan cannot take it."""
    return Growing(plan.raw, plan.path, plan.root, plan.choices, plan).with_task(new).raw


def _titles(text: str) -> list[str]:
    """Even plain words can say how a task is run, as "user manual verification" does."""
    title = quotes.title(text)
    if not title or manual.is_for_person(title) or red_steps.is_red(title):
        return [_NO_TITLE]
    return [title, _NO_TITLE]


def _is_plain_work(task: Task) -> bool:
    return task.state == "open" and not (task.for_person or task.parallel) and quotes.is_in(task.block)


def _essence(task: Task) -> tuple[object, ...]:
    return task.id, task.title, task.state, task.epic, task.checks, task.depends, task.issues
