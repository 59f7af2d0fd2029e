"""One session inside a cage: what is added to the cage for it, and what is handed in before the agent starts."""

import asyncio
import contextlib
import errno
import functools
import os
import shutil
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

import psutil

from forge_supervisor import events
from forge_supervisor.agents.adapter import Adapter, Launch
from forge_supervisor.agents.contained import shown
from forge_supervisor.agents.contained.logins import LoginCopy
from forge_supervisor.agents.window import Window
from forge_supervisor.contain import Access, Cage
from forge_supervisor.errors import ContainmentError
from forge_supervisor.process import PULSE, Child, Reaper

LOGIN_INTERVAL = 0.1
"""If the supervisor is killed outright, a refresh that is younger than this is lost."""
_WAIT_FOR_US = ("/bin/sh", "-c", 'read -r forge_go && exec "$@"', "sh")


class Cell:
    """Make it before the adapter prepares its launch."""

    def __init__(self, adapter: Adapter, cage: Cage, emit: events.Emit) -> None:
        self.window = Window()
        self._adapter = adapter
        self._cage = cage
        self._emit = emit
        self._needs = shown.needs_of(adapter.spec.agent, adapter.environment, adapter.spec.cwd)
        self._ours = set(adapter.spec.folder.iterdir())
        self._logins: list[LoginCopy] = []
        self._unsaved = False

    @contextlib.asynccontextmanager
    async def start(self, reaper: Reaper, launch: Launch) -> AsyncIterator[Child]:
        """As `Reaper.start`. `launch.env` is what is added to the adapter's environment."""
        spec, env = self._adapter.spec, {**self._adapter.environment, **launch.env}
        program = launch.argv[0]
        if not shutil.which(spec.cwd / program if "/" in program else program, path=env.get("PATH")):
            raise OSError(errno.ENOENT, os.strerror(errno.ENOENT))
        cage = await asyncio.to_thread(
            shown.cage_for, self._adapter, self._needs, launch, self._cage, self._ours
        )
        files = [path for path, _ in self._private_files()] + [login.path for login in self._needs.logins]
        cage = cage.furnishing(*self._needs.folders, *(path.parent.resolve() / path.name for path in files))
        if spec.settings.sandbox:
            await _require_nesting(reaper, cage, spec.cwd)
        argv = [*_WAIT_FOR_US, *launch.argv]
        async with contextlib.AsyncExitStack() as stack:
            # The last look comes once every process inside has ended.
            stack.callback(self._exchange_logins)
            starting = reaper.start(argv, cwd=spec.cwd, env=env, pulse=spec.folder / PULSE, cage=cage)
            child = await stack.enter_async_context(starting)
            self._furnish(child, cage)
            stack.callback(asyncio.create_task(self._keep_logins()).cancel)
            child.pipes.write(b"\n")
            yield child

    def _furnish(self, child: Child, cage: Cage) -> None:
        """Nothing is written where it would replace a file of the user's, as under `contain.write`."""
        layout = functools.cache(cage.layout)

        def is_private(path: Path) -> bool:
            return layout().over(path.parent.resolve() / path.name).access is Access.HIDDEN

        try:
            self.window.open_onto(psutil.Process(child.pid).children(recursive=True)[-1].pid)
            for folder in filter(is_private, self._needs.folders):
                self.window.make_folder(folder)
            for path, data in self._private_files():
                if is_private(path):
                    self.window.make_folder(path.parent)
                    self.window.write(path, data)
        except (OSError, psutil.Error, IndexError) as error:
            cause = f"The agent's settings cannot be handed to it under bubblewrap: {error}."
            raise ContainmentError(cause, "See `forge-supervisor doctor`.") from None
        self._logins = [
            LoginCopy(login, self.window) for login in self._needs.logins if is_private(login.path)
        ]
        self._exchange_logins()

    def _private_files(self) -> Iterator[tuple[Path, bytes]]:
        for path in self._needs.copied():
            with contextlib.suppress(OSError):
                yield path, path.read_bytes()
        for path, data in self._adapter.private_files().items():
            yield self._adapter.spec.cwd / path, data

    async def _keep_logins(self) -> None:
        while self._logins:
            await asyncio.sleep(LOGIN_INTERVAL)
            self._exchange_logins()

    def _exchange_logins(self) -> None:
        """On the event loop, so that sessions side by side take turns at the user's file."""
        for login in self._logins:
            try:
                login.exchange()
            except OSError as error:
                if not self._unsaved:
                    message = (
                        f"The agent's refreshed login cannot be saved: {error}. You may have to log in again."
                    )
                    self._emit(events.Caution(message=message))
                self._unsaved = True


async def _require_nesting(reaper: Reaper, cage: Cage, cwd: Path) -> None:
    """The agents' own sandboxes are bubblewrap too. If it could not start, every command would fail."""
    inner = [
        str(cage.program),
        "--unshare-user",
        "--unshare-pid",
        "--ro-bind",
        "/",
        "/",
        "/bin/sh",
        "-c",
        ":",
    ]
    done = await reaper.run(inner, cwd=cwd, env={}, cage=cage.reading(cage.program))
    if done.status:
        raise ContainmentError(
            "The agent's own sandbox cannot start inside containment on this machine.",
            "Remove `sandbox: true`, or drop --contain and set `contain.enabled: false`.",
        )
