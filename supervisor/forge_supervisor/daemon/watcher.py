"""Noticing that the plan was edited, and holding work until the edit has settled."""

import asyncio
import contextlib
import time
from pathlib import Path

from watchdog import events as kinds
from watchdog.observers import Observer

from forge_supervisor.loop.gate import Hold
from forge_supervisor.loop.run import Run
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
        self._seen = self._look()

    def on_any_event(self, event: kinds.FileSystemEvent) -> None:
        self._loop.call_soon_threadsafe(self._hint.set)

    def _files(self) -> list[Path]:
        run = self._run
        return [run.plan.path, run.project.git_dir / "HEAD", *run.plan.sources]

    def _look(self) -> list[tuple[int, ...]]:
        return list(map(stamp, self._files()))

    def _folders(self) -> set[Path]:
        """Those above the plan too: `git checkout` can remove its folder and make it again."""
        plan, top = self._run.plan.path, self._run.project.top
        above = [folder for folder in plan.parents if folder.is_relative_to(top)]
        return {
            folder
            for folder in (*above, plan.resolve().parent, *(f.parent for f in self._files()))
            if folder.is_dir()
        }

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
                ours = self._seen[0] == self._run.plan.own_stamp and self._seen[1:] == before[1:]
                changed = self._seen != before and not ours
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
        found = stamp(plan.path)
        if not found or found == plan.own_stamp:
            return None
        edited = found[-1] / 1e9
        if not now - settle < edited <= now + 1:
            return None
        return Hold(
            "settling", f"The plan was just edited, and must lie still for {settle:g} s.", edited + settle
        )
