"""The plan over time: rereading it, editing it, keeping a good copy, and following it."""

import asyncio
import contextlib
import os
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from forge_supervisor import plan as plans
from forge_supervisor.errors import PlanError
from forge_supervisor.files import write_atomic
from forge_supervisor.git import Repo
from forge_supervisor.git.trees import scratch_folder
from forge_supervisor.plan import Choices, Plan, Task
from forge_supervisor.project import Project
from forge_supervisor.store import Ledger, StateFolder, storing

REREADS = (0.05, 0.25)
"""An editor that saves in place leaves the file empty or cut for a moment."""
EDIT_TRIES = 20


class PlanFile:
    def __init__(self, path: Path, project: Project, ledger: Ledger, choices: Choices) -> None:
        self.path = path
        self.key = project.plan_key(path)
        self.former_paths: list[Path] = []
        self.own_stamp: tuple[int, ...] | None = None
        """The file's stamp just after our last edit."""
        self._project = project
        self._ledger = ledger
        self._choices = choices
        self.tracked_paths = self._names_in_git()
        """The plan as git names it: under its present name, its link's target and its former names."""
        self.good_copy = StateFolder(project.state).for_plan(self.key, path.name)
        self._lock = asyncio.Lock()
        self._last: Plan | None = None
        self._stamps: list[tuple[int, ...]] = []

    @property
    def sources(self) -> tuple[Path, ...]:
        return self._last.sources if self._last else ()

    def _names_in_git(self) -> list[str]:
        top = self._project.top
        paths = [p.parent.resolve() / p.name for p in (*self.former_paths, self.path)] + [self.path.resolve()]
        return [str(path.relative_to(top)) for path in dict.fromkeys(paths) if path.is_relative_to(top)]

    async def read(self) -> Plan:
        async with self._lock:
            return await self._read()

    async def _read(self) -> Plan:
        for pause in REREADS:
            with contextlib.suppress(PlanError):
                return await asyncio.to_thread(self._load)
            await asyncio.sleep(pause)
        try:
            return await asyncio.to_thread(self._load)
        except PlanError as error:
            copy = f" The last good copy is {self.good_copy}." if self.good_copy.exists() else ""
            raise PlanError(error.cause, error.fix + copy) from None

    def _unchanged(self) -> Plan | None:
        last = self._last
        with contextlib.suppress(OSError):
            alike = last and self._stamps == _stamps(last) and self.path.stat().st_size == len(last.raw)
            if last and alike and self.path.read_bytes() == last.raw:
                return last
        return None

    def _load(self) -> Plan:
        if same := self._unchanged():
            return same
        plan = plans.load(self.path, self._project.root, self._choices)
        with storing("a copy of the plan", self.good_copy.parent):
            write_atomic(self.good_copy, plan.raw, durable=False)
        self._last, self._stamps = plan, _stamps(plan)
        return plan

    def parse(self, raw: bytes) -> Plan:
        if self._last is not None and raw == self._last.raw:
            return self._last
        return plans.parse(raw, self.path, self._project.root, self._choices)

    async def edit(self, change: Callable[[Plan], bytes]) -> None:
        """Apply `change` to the plan as it is now. If someone saves in between, it is applied again."""
        async with self._lock:
            for _ in range(EDIT_TRIES):
                plan = await self._read()
                data = await asyncio.to_thread(change, plan)
                if data == plan.raw:
                    return
                if await asyncio.to_thread(plans.save, self.path, data, expected=plan.raw):
                    self.own_stamp = stamp(self.path)
                    return
        raise PlanError(f"{self.path} keeps changing.", "Stop the program that writes it, then run again.")

    async def follow(self, repo: Repo, before: Plan) -> bool:
        """If the plan is gone, look for the file that it became. True if that was found."""
        if os.path.lexists(self.path):
            return False
        new = await repo.git("ls-files", "-z", "--others", "--exclude-standard", "--", f"*{self.path.suffix}")
        namesakes = await repo.git(
            "ls-files", "-z", "--cached", "--others", "--", f":(glob)**/{self.path.name}"
        )
        added = await repo.attempt(
            "diff", "-z", "--name-only", "--no-renames", "--diff-filter=A", "HEAD", "--"
        )
        names = dict.fromkeys("\0".join([new, os.fsdecode(added.stdout), namesakes]).split("\0"))
        paths = [repo.top / name for name in names if name and name.endswith(self.path.suffix)]
        moved = await asyncio.to_thread(self._likest, paths, before)
        if moved is None:
            return False
        key = self._project.plan_key(moved)
        self._ledger.move_plan(self.key, key)
        self._ledger.set_fact(f"moved:{self.key}", key)
        self.former_paths.append(self.path)
        self.path, self.key, self._last = moved, key, None
        self.tracked_paths = self._names_in_git()
        self.good_copy = StateFolder(self._project.state).for_plan(key, moved.name)
        return True

    def _likest(self, paths: list[Path], before: Plan) -> Path | None:
        """The first that holds nearly all of the plan's tasks."""
        wanted = {(task.id, task.title) for task in before.tasks}
        for path in paths:
            with contextlib.suppress(PlanError):
                other = plans.load(path, self._project.root, self._choices)
                if len(wanted & {(task.id, task.title) for task in other.tasks}) >= 0.75 * len(wanted):
                    return path
        return None

    async def restore_odd_marks(self, before: Plan, tasks: Sequence[Task]) -> None:
        """It cannot go through `edit`, since what is left may not read as a plan."""
        async with self._lock:
            raw = plans.read_bytes(self.path)
            data, restored = await asyncio.to_thread(plans.restore_odd_marks, raw, before, tasks)
            if restored:
                await asyncio.to_thread(plans.save, self.path, data, expected=raw)

    async def without_change(self, repo: Repo, now: bytes, before: bytes, after: bytes) -> bytes | None:
        """`now` with the change from `before` to `after` undone, and other edits kept. None if they conflict."""
        with tempfile.TemporaryDirectory(dir=scratch_folder(repo)) as folder:
            sides = {
                f"{folder}/{name}": data
                for name, data in (("now", now), ("after", after), ("before", before))
            }
            for path, data in sides.items():
                Path(path).write_bytes(data)
            merge = await repo.attempt("merge-file", "--stdout", *sides)
        return None if merge.status else merge.stdout

    async def reopen(self, before: Plan, task: Task) -> None:
        """Give a task the marks that it had in `before`."""
        if (await self.read()).raw != before.raw:
            await self.edit(lambda plan: plans.restore_marks(plan, before, [(before.find(task) or task).id]))


def stamp(path: Path) -> tuple[int, ...]:
    """Differs after any change to a file. It ends with the time of that change, and is empty for no file."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_ctime_ns


def _stamps(plan: Plan) -> list[tuple[int, ...]]:
    return list(map(stamp, plan.sources))


def successor(plan: Plan, task: Task) -> Task | None:
    """The task in a newer reading: itself, or what it was renumbered to, reworded to or split into."""
    found = plan.find(task)
    if found and found.title == task.title:
        return found
    renumbered = [other for other in plan.tasks if other.title == task.title and other.key != task.key]
    if task.twins[1] == 1 and len(renumbered) == 1 and renumbered[0].state == "open":
        return renumbered[0]
    return found or next(iter(_heirs(plan, task)), None)


def _heirs(plan: Plan, task: Task) -> list[Task]:
    """What stands where a task that is gone stood: its children, or one task with another text."""
    place, before, after = task.landmarks or ("", "", "")
    beneath = f"{place}\n{task.title[:200]}".strip()
    children = [
        t for t in plan.tasks if t.id.startswith(f"{task.id}.") or (t.parents and t.landmarks[0] == beneath)
    ]
    return children or [
        t for t in plan.tasks if t.landmarks == (place, before, after) and t.key not in (task.key, after)
    ]
