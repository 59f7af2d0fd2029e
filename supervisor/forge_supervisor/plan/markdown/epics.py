"""Which epic each task is in, and what the plan and its folders say about each epic."""

import bisect
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from forge_supervisor.plan import ids
from forge_supervisor.plan.markdown import folders
from forge_supervisor.plan.markdown.folders import TaskFile
from forge_supervisor.plan.model import Epic
from forge_supervisor.plan.nodes import Node
from forge_supervisor.plan.syntax import amounts, fields, sections
from forge_supervisor.plan.syntax.outline import Heading, Outline
from forge_supervisor.plan.task import Task


class EpicIndex:
    def __init__(self, outline: Outline, root: Path) -> None:
        self.outline = outline
        self.root = root
        self.path = outline.source.path
        self.table = {epic: row for epic, row in sections.budget_table(outline).items() if epic != "TOTAL"}
        self.folders = folders.epic_folders(self.path, root)
        self.files: dict[str, TaskFile | None] = {}
        self.state = sections.state_heading(outline)
        self.under: dict[Heading | None, str] = {}
        self.headings: defaultdict[str, list[Heading]] = defaultdict(list)
        for heading in outline.headings.values():
            if named := ids.epic_of_heading(heading.text):
                self.under[heading] = named[0]
                if not heading.name.endswith("checklist"):
                    self.headings[named[0]].append(heading)
            elif heading.parent in self.under:
                self.under[heading] = self.under[heading.parent]
        self.heading_rows = list(outline.headings)
        self.known = {*self.table, *self.folders, *self.headings}

    def epic_at(self, row: int) -> str | None:
        above = bisect.bisect(self.heading_rows, row)
        return self.under.get(self.outline.headings[self.heading_rows[above - 1]]) if above else None

    def epic_of(self, node: Node) -> str | None:
        if node.heading in self.under:
            return self.under[node.heading]
        named = next(
            (each for each in reversed([node, *node.ancestors()]) if each.id and each.kind != "section"), None
        )
        if named is None or named.id is None:
            return None
        forge_style = self.state is not None or named.text.lstrip("*_").startswith("Task ")
        return ids.epic_of_task(named.id, self.known, forge_style=forge_style)

    def task_file(self, epic: str | None) -> TaskFile | None:
        if epic is None or epic not in self.folders:
            return None
        if epic not in self.files:
            self.files[epic] = folders.task_file(self.folders[epic], self.path)
        return self.files[epic]

    def section(self, node: Node) -> tuple[TaskFile, Node] | None:
        if node.id is None or not self.folders:
            return None
        for epic in (self.epic_of(node), ids.epic_of_task(node.id, self.folders, forge_style=False)):
            if (file := self.task_file(epic)) and node.id in file.tasks:
                return file, file.tasks[node.id]
        return None

    def _order(self, tasks: Sequence[Task]) -> dict[str, int]:
        """Epic id -> line, in file order. An epic that only the table names keeps its place in the table."""
        lines: dict[str, int] = {}
        for task in tasks:
            if task.epic is not None and task.epic not in lines:
                above = [h.row + 1 for h in self.headings.get(task.epic, ()) if h.row < task.line]
                lines[task.epic] = above[-1] if above else task.line
        for epic, headings in self.headings.items():
            lines.setdefault(epic, headings[0].row + 1)
        ranks = {epic: (line, 0) for epic, line in lines.items()}
        following = (len(self.outline.source.lines) + 1, 0)
        for epic, entry in reversed(self.table.items()):
            following = ranks.setdefault(epic, (following[0], following[1] - 1))
            lines.setdefault(epic, entry.row + 1)
        return {epic: lines[epic] for epic in sorted(ranks, key=ranks.__getitem__)}

    def _stated_titles(self) -> dict[str, str]:
        """Current State's `Epic: 4 (Convergence Engine)` is often the only place that names the epic."""
        rows = range(self.state.body, self.state.own_end) if self.state else ()
        for line in (self.outline.source.lines[row] for row in rows):
            if (match := sections.STATE_FIELD.match(line)) and match[1].lower() == "epic":
                named = ids.epic_of_heading("Epic " + line[match.end() :].strip(" |"))
                return dict([named] if named else [])
        return {}

    def epics(self, tasks: Sequence[Task], criteria: Sequence[Node]) -> dict[str, Epic]:
        order = self._order(tasks)
        handoffs = folders.handoffs(self.path, self.root, self.folders) if order else {}
        stated = self._stated_titles()
        checklists: defaultdict[str | None, list[str]] = defaultdict(list)
        for node in criteria:
            checklists[self.under.get(node.heading)].append(node.text)
        busy = {task.epic for task in tasks}
        epics = {}
        for epic, line in order.items():
            file = self.task_file(epic) if epic in busy else None
            entry = self.table.get(epic)
            own, titles, intros = fields.Fields(), [], []
            for heading in self.headings.get(epic, ()):
                rows = sections.lead(self.outline, heading.body, heading.own_end)
                fields.read(self.outline, rows, own)
                intros.append(self.outline.prose(rows.start, rows.stop))
                titles.append((ids.epic_of_heading(heading.text) or ("", ""))[1])
            titles += [entry.text("name") if entry else "", file.title if file else "", stated.get(epic, "")]
            depends = file.fields.depends if file and own.depends is None else own.depends
            budget = amounts.tokens(entry.text("budget")) if entry else None
            epics[epic] = Epic(
                id=epic,
                title=next(filter(None, titles), ""),
                intro="\n\n".join(filter(None, [*intros, file.intro if file else ""])),
                budget=budget if budget is not None else own.budget or (file.fields.budget if file else None),
                used=amounts.tokens(entry.text("used")) if entry else None,
                depends=None if depends is None else tuple(map(ids.normalise_epic, depends)),
                checklist=tuple(dict.fromkeys([*checklists[epic], *(file.checklist if file else ())])),
                folder=self.folders.get(epic),
                handoff=handoffs.get(epic),
                line=line,
            )
        return epics
