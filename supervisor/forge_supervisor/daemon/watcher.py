"""Noticing that the plan was edited, and holding work until the edit has settled."""

import asyncio
import contextlib
import time
from pathlib import Path

from watchdog import events as kinds
from watchdog.observers import Observer

from forge_supervisor.errors import PlanError
from forge_supervisor.loop.gate import Hold
from forge_supervisor.loop.request import locate_plans
from forge_supervisor.loop.run import Run
from forge_supervisor.plan.matching import fixed_part
from forge_supervisor.workspace.plan_file import stamp

POLL = 2.0
DEBOUNCE = 0.05
# Reads raise events too, and we read the plan whenever there is one.
_CHANGES: list[type[kinds.FileSystemEvent]] = [
    kinds.FileCreatedEvent,
    kinds.FileModifiedEvent,
    kinds.FileMovedEvent,
    kinds.FileDeletedEvent,
    kinds.DirCreatedEvent,
    kinds.DirMovedEvent,
    kinds.DirDeletedEvent,
]


class Watcher(kinds.FileSystemEventHandler):
    """Events are only hints to look at the files. A slow poll covers the events that never come."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._loop = asyncio.get_running_loop()
        self._hint = asyncio.Event()
        self._branches: set[str] = set()
        self._seen = self._look()

    def on_any_event(self, event: kinds.FileSystemEvent) -> None:
        self._loop.call_soon_threadsafe(self._hint.set)

    def _files(self) -> list[Path]:
        run = self._run
        users = run.project.users
        files = [users.git_dir / "HEAD"]
        if run.branch:
            # Under a template the run turns from branch to branch, which is no change by others.
            self._branches.add(run.branch.name)
            files += [users.common_dir / "refs/heads" / name for name in self._branches]
            with contextlib.suppress(PlanError):
                files += locate_plans(users, run.settings, run.ledger)
            return files
        for plan in run.plans.files:
            files += [plan.path, *plan.sources]
        if run.plans.several:
            with contextlib.suppress(PlanError):
                files += run.plans.paths()
        return files

    def _look(self) -> dict[Path, tuple[int, ...]]:
        return {path: stamp(path) for path in self._files()}

    def _changed_by_others(self, before: dict[Path, tuple[int, ...]]) -> bool:
        ours = {plan.path: plan.own_stamp for plan in self._run.plans.files}
        return any(now not in (before.get(path), ours.get(path)) for path, now in self._seen.items())

    def _folders(self) -> set[Path]:
        """Those above a plan too: `git checkout` can remove its folder and make it again."""
        run = self._run
        folders = {*map(fixed_part, run.plans.patterns), *(path.parent for path in self._seen)}
        for plan in run.plans.files:
            folders.add(plan.path.resolve().parent)
            folders.update(above for above in plan.path.parents if above.is_relative_to(run.project.top))
        return set(filter(Path.is_dir, folders))

    async def watch(self) -> None:
        observer = Observer()
        observer.start()
        changed = True
        try:
            while True:
                if changed:
                    # A watch on a folder that was replaced stays silent, so all are renewed.
                    await asyncio.to_thread(observer.unschedule_all)
                    for folder in self._folders():
                        with contextlib.suppress(OSError):
                            observer.schedule(self, str(folder), event_filter=_CHANGES)
                before, self._seen = self._seen, self._look()
                changed = self._changed_by_others(before)
                if changed:
                    self._run.gate.nudge()
                    continue
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._hint.wait(), POLL)
                    await asyncio.sleep(DEBOUNCE)
                self._hint.clear()
        finally:
            observer.stop()
            observer.join()

    async def unsettled(self) -> Hold | None:
        """A condition for the gate."""
        plan, settle, now = self._run.plan, self._run.settings.settle, time.time()
        found = stamp(self._run.project.users.plan_path(plan.key) if self._run.branch else plan.path)
        if not found or found == plan.own_stamp:
            return None
        edited = found[-1] / 1e9
        if not now - settle < edited <= now + 1:
            return None
        return Hold(
            "settling", f"The plan was just edited, and must lie still for {settle:g} s.", edited + settle
        )
