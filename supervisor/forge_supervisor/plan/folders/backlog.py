"""Backlog.md: one file for each task, with its status in the front matter."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from forge_supervisor.errors import NoTasksError, PlanError
from forge_supervisor.plan import ids, manual, sizing
from forge_supervisor.plan.choices import Choices, Unit
from forge_supervisor.plan.folders import bundle
from forge_supervisor.plan.folders.backlog_file import Settings, TaskFile, settings_for
from forge_supervisor.plan.folders.backlog_tree import Tree, held_back, in_running_order
from forge_supervisor.plan.folders.layout import FolderLayout, no_outline, shown
from forge_supervisor.plan.model import PassedOver, Plan
from forge_supervisor.plan.nodes import Layout, Node
from forge_supervisor.plan.syntax import commands, fields
from forge_supervisor.plan.task import State, Task
from forge_supervisor.text import some

# Agents write these as they work, which is not an edit of the task.
_BOOKKEEPING = ("implementation notes", "implementation plan", "final summary", "notes", "comments")
_BOX = re.compile(r"(?m)^- \[[ xX]\] (?:#\d+ )?")


@dataclass
class BacklogLayout(FolderLayout):
    task_files: dict[str, TaskFile]
    """By id, parents included."""
    settings: Settings

    def _family(self, task_id: str) -> list[Node]:
        node = self.nodes[task_id]
        return [*node.steps, node, *node.ancestors()]

    def _with_status(self, nodes: Iterable[Node], status: str, mark: str) -> bytes:
        files = (self.task_files[node.id or ""] for node in nodes)
        return bundle.pack(
            "backlog", self.files | {file.name: file.with_status(status, mark) for file in files}
        )

    def file_of(self, task_id: str) -> str:
        return self.task_files[task_id].name

    def tick(self, tasks: Iterable[Task]) -> bytes:
        """A parent is done with its last subtask."""
        done: list[Node] = []
        for task in tasks:
            for node in self._family(task.id):
                if any(child.state == "open" and child not in done for child in node.children):
                    break
                if node.state == "open" or node.id == task.id:
                    done.append(node)
        return self._with_status(done, self.settings.done, "x")

    def reopen(self, tasks: Iterable[Task]) -> bytes:
        done = (node for task in tasks for node in self._family(task.id) if node.state == "done")
        return self._with_status(done, self.settings.to_do, " ")

    def restore(self, before: Layout, ids: Iterable[str]) -> bytes:
        if not isinstance(before, BacklogLayout):
            return bundle.pack("backlog", self.files)
        files = dict(self.files)
        for node in (node for name in ids if name in before.nodes for node in before._family(name)):
            then, now = before.task_files[node.id or ""], self.task_files.get(node.id or "")
            if now is None:
                # `backlog` empties a file to write it, and may be killed just then.
                if files.get(then.name) == b"":
                    files[then.name] = before.files[then.name]
            elif self.settings.state(now.status) != before.settings.state(then.status):
                del files[now.name]
                files[then.name if _is_filed_away(now) else now.name] = now.marked_like(then)
        return bundle.pack("backlog", files)


def _is_filed_away(file: TaskFile) -> bool:
    return file.name.split("/")[-2:-1] == ["completed"]


def _text(file: TaskFile, leaving_out: tuple[str, ...] = ()) -> str:
    text = "\n".join([line for _, heading, line in file.body if heading not in leaving_out])
    return _BOX.sub("- ", text).strip()


def _take_whole(tree: Tree, node: Node, unit: Unit) -> None:
    """Make a parent's subtasks its steps, if it is to be one task."""
    parts = node.children
    if (
        unit == "leaf"
        or not parts
        or any(part.children or manual.is_for_person(part.title) for part in parts)
    ):
        return
    texts = [f"{part.title}\n{_text(tree.files[part.id or ''], _BOOKKEEPING)}" for part in parts]
    if sizing.takes_whole(unit, texts):
        node.steps, node.aliases = parts, tuple(part.id or "" for part in parts)


def _state(node: Node) -> State:
    states = {step.state for step in node.steps} or {node.state}
    if "open" not in states:
        return "done" if "done" in states else "skipped"
    return "skipped" if any(each.state == "skipped" for each in (node, *node.ancestors())) else "open"


def _task(tree: Tree, name: str) -> Task:
    *parents, file = tree.family(name)
    node = tree.nodes[name]
    own = [file, *(tree.files[step.id or ""] for step in node.steps if step.state == "open")]
    asked = "\n".join(_text(each, _BOOKKEEPING) for each in own)
    labelled = (fields.split_label(line.lstrip("-* ")) for line in asked.split("\n") if ":" in line)
    verify = [label[1] for label in labelled if label and label[0] == "verify"]
    node.fields.not_commands = [text for text in verify if text and not commands.from_line(text)]
    above = [f"From {each.id}:\n{text}" for each in parents if (text := _text(each, _BOOKKEEPING))]
    depends = (other for each in own for other in tree.depends(each.id) if other not in node.aliases)
    return Task(
        id=name,
        title=node.title,
        state=_state(node),
        line=node.row + 1,
        block="\n\n".join(f"{each.id}: {tree.nodes[each.id].title}\n\n{_text(each)}" for each in own),
        parents=tuple(f"{each.id}: {tree.nodes[each.id].title}" for each in parents),
        section="\n\n".join(above),
        checks=tuple(check for text in verify for check in commands.from_line(text)),
        mentions=tuple(fields.paths(node.title)),
        acceptance=tuple(text for each in own for _, _, text in each.criteria()),
        depends=tuple(dict.fromkeys(depends)),
        fingerprint=ids.digest(node.title, *asked.split()),
        key=name,
    )


def _task_files(files: bundle.Files, path: Path, root: Path) -> tuple[list[TaskFile], list[PassedOver]]:
    home = bundle.home(path)
    found: dict[str, TaskFile] = {}
    passed_over = []
    for file in sorted((TaskFile.read(name, data, home) for name, data in files.items()), key=_is_filed_away):
        first = found.setdefault(file.id.lower(), file) if file.id else None
        if first is None and file.source.path.name.lower() != "readme.md":
            reason = "it has no `id` in its front matter"
            passed_over.append(PassedOver(1, shown(file.source.path, root), reason, odd=True))
        elif first and first is not file and not _is_filed_away(file):
            raise PlanError(
                f"{file.source.path}, line {file.matter.rows['id'] + 1}: {file.id} is also the id of "
                f"{first.source.path}.",
                "Give one of them another id: `backlog` cannot tell them apart.",
            )
    return list(found.values()), passed_over


def read(raw: bytes, files: bundle.Files, path: Path, root: Path, choices: Choices) -> Plan:
    settings = settings_for(path)
    task_files, passed_over = _task_files(files, path, root)
    if not task_files:
        raise NoTasksError(f"{path} holds no task.", 'Add one with `backlog task create "Add a login page"`.')
    warnings = [f"{each.text}: not run, because {each.reason}" for each in passed_over]
    tree, tasks = Tree(task_files, settings), []
    for node in tree.nodes.values():
        _take_whole(tree, node, choices.unit)
    for name in tree.files:
        node = tree.nodes[name]
        if node.steps or not (node.children or (node.parent and node.parent.steps)):
            tasks.append(_task(tree, name))
        elif node.children and node.state == "open" and all(child.state == "done" for child in node.children):
            warnings.append(f"{name} is open, but is not run: its subtasks are the work, and they are done")
    if path.resolve().name in files and tasks[0].depends:
        others = ", ".join(tasks[0].depends)
        warnings.append(f"{tasks[0].id} depends on {others}. To wait for that, name its folder as the plan")
        tasks = [replace(tasks[0], depends=())]
    units = {task.id: tree.nodes[task.id] for task in tasks}
    layout = BacklogLayout(no_outline(path), units, files, tree.files, settings)
    skipped = (task.id for task in tasks if task.state == "skipped")
    if put_off := [name for name in skipped if any(each.is_put_off for each in tree.family(name))]:
        tasks = held_back(tasks, layout, put_off)
        warnings.append(f"blocked or put off, so not run, nor is what depends on them: {some(put_off)}")
    return Plan(
        path=path,
        root=root,
        raw=raw,
        tasks=tuple(in_running_order(tasks, layout)),
        layout=layout,
        choices=choices,
        warnings=tuple(warnings),
        passed_over=tuple(passed_over),
    )
