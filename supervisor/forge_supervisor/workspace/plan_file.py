"""The plan over time: rereading it, editing it, keeping a good copy, and following it."""

import asyncio
import contextlib
import os
import stat
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from forge_supervisor import plan as plans
from forge_supervisor.errors import PlanError
from forge_supervisor.files import write_atomic
from forge_supervisor.git import Repo
from forge_supervisor.git.trees import scratch_folder
from forge_supervisor.plan import Choices, Plan, Task
from forge_supervisor.plan.folders import beads, bundle, gathering, places
from forge_supervisor.project import Project
from forge_supervisor.store import Ledger, StateFolder, storing
from forge_supervisor.workspace import plan_programs
from forge_supervisor.workspace.plan_names import PlanNames

REREADS = (0.05, 0.25)
"""An editor that saves in place leaves the file empty or cut for a moment."""
EDIT_TRIES = 20
FRESH_SECONDS = 2
"""A plan is read many times for each task, and exporting a database is slow."""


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
        self.tracked_paths = PlanNames(project.top)
        self.tracked_paths.add(path, self.raw())
        self.good_copy = StateFolder(project.state).for_plan(self.key, path.name)
        self._lock = asyncio.Lock()
        self._stale_at = 0.0
        self._last: Plan | None = None
        self._stamps: list[tuple[int, ...]] = []

    @property
    def sources(self) -> tuple[Path, ...]:
        return self._last.sources if self._last else ()

    @property
    def lags(self) -> bool:
        """Whether it is the export of a database, and shows a change only after `refresh`."""
        return beads.has_database(beads.export_of(self.path))

    def raw(self) -> bytes:
        """What it holds now, be that a plan or not. Nothing, if it cannot be read."""
        with contextlib.suppress(PlanError):
            return plans.read_bytes(self.path)
        return b""

    async def refresh(self) -> None:
        async with self._lock:
            await self._refresh()

    async def _refresh(self) -> None:
        """Only a supervisor that holds the project's lock writes the export."""
        if not self.lags or StateFolder(self._project.state).holder() != os.getpid():
            return
        if await plan_programs.export_beads(self.path, self._project, may_lose=self._last is not None):
            self.own_stamp = stamp(self.path)
        self._stale_at = time.monotonic() + FRESH_SECONDS

    async def read(self) -> Plan:
        async with self._lock:
            return await self._read()

    async def _read(self) -> Plan:
        if time.monotonic() >= self._stale_at:
            await self._refresh()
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
        return last if last and self._stamps == _stamps(last) and self.raw() == last.raw else None

    def _load(self) -> Plan:
        if same := self._unchanged():
            return same
        plan = plans.load(self.path, self._project.root, self._choices)
        with storing("a copy of the plan", self.good_copy.parent):
            write_atomic(self.good_copy, plan.raw, durable=False)
        self.tracked_paths.add(self.path, plan.raw)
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
                if await plan_programs.save(plan, data, self._project):
                    self.own_stamp = stamp(self.path)
                    return
        raise PlanError(f"{self.path} keeps changing.", "Stop the program that writes it, then run again.")

    async def follow(self, repo: Repo, before: Plan) -> bool:
        """If the plan is gone, look for the file that it became. True if that was found."""
        if os.path.lexists(self.path) or not self.path.suffix:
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
        self.tracked_paths.add(moved, self.raw())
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
        if not all(map(bundle.is_bundle, (now, before, after))):
            return await _merge(repo, now, before, after)
        files, old, new = map(bundle.unpack, (now, before, after))
        for name in old.keys() | new.keys():
            if old.get(name) in (new.get(name), files.get(name)):
                continue
            if name not in old:
                del files[name]
            elif files.get(name) == new.get(name):
                files[name] = old[name]
            elif name in files and (merged := await _merge(repo, files[name], old[name], new.get(name, b""))):
                files[name] = merged
            else:
                return None
        return bundle.pack(bundle.kind_of(now), files)

    async def reopen(self, before: Plan, task: Task) -> None:
        """Give a task the marks that it had in `before`."""
        if (await self.read()).raw != before.raw:
            await self.edit(lambda plan: plans.restore_marks(plan, before, [(before.find(task) or task).id]))


async def _merge(repo: Repo, now: bytes, before: bytes, after: bytes) -> bytes | None:
    with tempfile.TemporaryDirectory(dir=scratch_folder(repo)) as folder:
        sides = {
            f"{folder}/{name}": data for name, data in (("now", now), ("after", after), ("before", before))
        }
        for path, data in sides.items():
            Path(path).write_bytes(data)
        merge = await repo.attempt("merge-file", "--stdout", *sides)
    return None if merge.status else merge.stdout


def stamp(path: Path) -> tuple[int, ...]:
    """Differs after any change to a file, or to a folder that is a plan.

    It ends with the time of that change, and is empty for no file.
    """
    path = beads.export_of(path)
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode) and (kind := places.kind_of_folder(path)):
            home = bundle.home(path)
            each = tuple(filter(None, (stamp(home / name) for name in gathering.names(path, kind))))
            return hash(each), max((found[-1] for found in each), default=0)
    except (OSError, PlanError):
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
