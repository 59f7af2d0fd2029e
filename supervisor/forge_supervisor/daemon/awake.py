"""Keeping the machine awake while there is work, or a wait with an end."""

import asyncio
import contextlib
import os
import shutil
import sys

from forge_supervisor import events
from forge_supervisor.loop.run import Run
from forge_supervisor.text import one_line


def inhibitors(platform: str) -> list[list[str]]:
    """Commands that hold off sleep while they run, the strongest first."""
    if platform == "darwin":
        return [["caffeinate", "-i", "-w", str(os.getpid())]]
    # Blocking sleep can need a permission that a service lacks. Blocking idleness does not.
    reason = ("--who=forge-supervisor", "--why=Working through a plan", "--mode=block")
    return [
        ["systemd-inhibit", f"--what={what}", *reason, "sleep", "infinity"] for what in ("idle:sleep", "idle")
    ]


class Awake:
    """A listener for the bus."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._idle = False
        self._holding: asyncio.Task[None] | None = None
        self._released: set[asyncio.Task[None]] = set()
        found = (argv for argv in inhibitors(sys.platform) if shutil.which(argv[0]))
        self._commands = list(found)

    def __call__(self, event: events.Event) -> None:
        if isinstance(event, events.Idle | events.TaskStarted | events.RunStarted):
            self._idle = isinstance(event, events.Idle)
        if self._is_wanted() and self._holding is None:
            self._holding = asyncio.create_task(self._hold())
        elif not self._is_wanted():
            self._release()

    def _is_wanted(self) -> bool:
        run, holds = self._run, self._run.gate.holds
        if not run.settings.keep_awake:
            return False
        # Each job that waits has a hold of its own.
        if len(run.jobs) > len(holds) or not holds:
            return not self._idle
        return any(hold.until and not hold.needs_person for hold in holds)

    async def _hold(self) -> None:
        host = self._run.host
        while self._commands:
            argv = self._commands[0]
            with contextlib.suppress(OSError):
                done = await host.reaper.run(
                    argv, cwd=self._run.project.root, env=host.environment, keep=200, merge=True
                )
                if len(self._commands) == 1:
                    said = one_line(done.stdout.decode(errors="replace"))
                    self._run.bus.emit(
                        events.Notice(message=f"{argv[0]} failed, so the machine may sleep. {said}")
                    )
            self._commands.pop(0)

    def _release(self) -> None:
        if self._holding is not None:
            self._holding.cancel()
            self._released.add(self._holding)
            self._holding.add_done_callback(self._released.discard)
            self._holding = None

    async def close(self) -> None:
        self._commands = []
        self._release()
        await asyncio.gather(*self._released, return_exceptions=True)
