"""The plans that hold the tasks of issues, and the one that takes new ones."""

import asyncio
import os
from dataclasses import dataclass, replace

from forge_supervisor import plan as plans
from forge_supervisor.config import Settings
from forge_supervisor.errors import PlanError
from forge_supervisor.files import write_atomic
from forge_supervisor.loop.branches import names
from forge_supervisor.loop.request import choices_of
from forge_supervisor.loop.run import Run
from forge_supervisor.plan import NewTask, Task, append_task
from forge_supervisor.plan.appending import Growing
from forge_supervisor.plan.discovery import is_starter
from forge_supervisor.store.issues import task_id
from forge_supervisor.store.ledger import TaskState
from forge_supervisor.store.standing import standing
from forge_supervisor.workspace import PlanFile

_OPENING = b"# Progress\n"


@dataclass(frozen=True)
class Held:
    """A task that names an issue. `run` is turned to its plan."""

    run: Run
    task: Task

    @property
    def key(self) -> str:
        return f"{self.run.plan.key}:{self.task.id}"

    @property
    def name(self) -> str:
        return self.run.name_of(self.task.id)

    @property
    def state(self) -> TaskState:
        row = self.run.ledger.task(self.run.plan.key, self.task.id)
        if row and row.state == "done" and has_many_branches(self.run.settings):
            return "done"  # Its tick is on a branch that we are not looking at.
        return standing(self.task, row)


def has_many_branches(settings: Settings) -> bool:
    return names.is_template(settings.commit.branch or "")


class Holding:
    def __init__(self, run: Run, files: dict[PlanFile, Growing], target: PlanFile) -> None:
        self._run = run
        self._files = files
        self.target = target
        self.by_issue: dict[int, list[Held]] = {}
        for file, task in self._tasks():
            held = Held(replace(run, plan=file), task)
            for number in task.issues:
                if all(other.key != held.key for other in self.by_issue.setdefault(number, [])):
                    self.by_issue[number].append(held)

    @classmethod
    async def read(cls, run: Run, key: str | None = None) -> "Holding":
        """`key` names the plan for new tasks. Without it, that is one which has issues already, or the last."""
        paths = list(run.plans.paths()) if run.plans.several else []
        paths = [*paths, run.project.plan_path(key)] if key else paths or [run.plan.path]
        files = {}
        for file in map(run.plans.file, paths):
            _refuse_if_lost(run, file)
            files[file] = await asyncio.to_thread(_read, run, file)
        with_issues = [file for file, growing in files.items() if any(t.issues for t in _tasks_of(growing))]
        target = with_issues[-1] if with_issues and not key else run.plans.file(paths[-1])
        if run.branch and has_many_branches(run.settings):
            # No one branch is the place for them. Each picks its tasks up from the user's copy.
            users = run.project.users
            target = PlanFile(users.plan_path(target.key), users, run.ledger, choices_of(run.settings))
            files[target] = await asyncio.to_thread(_read, run, target)
        return cls(run, files, target)

    def _tasks(self) -> list[tuple[PlanFile, Task]]:
        return [(file, task) for file, growing in self._files.items() for task in _tasks_of(growing)]

    @property
    def is_empty(self) -> bool:
        return not self._tasks()

    def has(self, number: int) -> bool:
        """A task that has lost its field is still that issue's."""
        return number in self.by_issue or any(task.id == task_id(number) for _, task in self._tasks())

    def require_markdown(self) -> None:
        self._files[self.target].require_markdown()

    async def add(self, new: NewTask) -> None:
        if self._files[self.target].plan:
            await self.target.edit(lambda now: now.raw if now.get(new.id) else append_task(now, new))
        else:
            await asyncio.to_thread(self._start, new)
            self._files[self.target] = await asyncio.to_thread(_read, self._run, self.target)

    def _start(self, new: NewTask) -> None:
        path = self.target.path
        on_disk = self.target.raw() if os.path.lexists(path) else None
        data = _read(self._run, self.target).with_task(new).raw
        if on_disk is None:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomic(path, data, new_mode=0o644)
        elif not plans.save(path, data, expected=on_disk):
            raise PlanError(f"{path} changed while a task was being added.", "Try again.")


def _tasks_of(growing: Growing) -> tuple[Task, ...]:
    return growing.plan.tasks if growing.plan else ()


def _refuse_if_lost(run: Run, file: PlanFile) -> None:
    """A task may be moving it, and a new plan in its place would hide that."""
    if not os.path.lexists(file.path) and any(row.chain for row in run.ledger.unfinished(file.key)):
        cause = f"The plan {file.path} is gone, though one of its tasks is unfinished."
        raise PlanError(cause, "Restore it, or name another with --plan.")


def _read(run: Run, file: PlanFile) -> Growing:
    """The untouched placeholder of `init` is nobody's work, and gives way."""
    raw = b""
    if os.path.lexists(file.path) and not is_starter(file.path):
        raw = plans.read_bytes(file.path)
    return Growing.read(raw or _OPENING, file.path, run.project.root, choices_of(run.settings))
