"""Starting children, each under a keeper process. Keepers are reused, so a start costs no interpreter."""

import asyncio
import contextlib
import hashlib
import importlib.util
import io
import os
import secrets
import signal
import sys
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from forge_supervisor.process import enclosure, keeper
from forge_supervisor.process.child import Child, Link, Pipes
from forge_supervisor.process.enclosure import Enclosure
from forge_supervisor.process.output import Excerpt, drain
from forge_supervisor.process.stopwatch import time_limit
from forge_supervisor.process.strays import end_marked

PULSE = "pulse"
"""The name of a file in a session's folder. No process of the session ran later than its modification time."""


@dataclass(frozen=True)
class Finished:
    status: int
    stdout: bytes
    stderr: bytes
    timed_out: bool


@dataclass
class _Lease:
    link: Link
    request: dict[str, Any]
    clear: bool = False
    """The keeper has said that it holds no process, and so may be used again."""

    async def send(self, descriptors: list[int]) -> dict[str, Any]:
        """Returns the keeper's first answer."""
        await self.link.request(self.request, descriptors)
        news = await self.link.hear()
        if not news or "error" in news:
            self.clear = bool(news)
            raise OSError(
                news.get("errno"), news.get("error", "its keeper process died"), self.request["argv"][0]
            )
        return news


def _memory_file() -> IO[bytes]:
    if hasattr(os, "memfd_create"):
        return io.FileIO(os.memfd_create("output"), "w+")
    return tempfile.TemporaryFile(buffering=0)


class Reaper:
    """`owner` names whose children these are: each carries a variable made from it, for the sweep."""

    def __init__(self, owner: str, grace: float, *, adopt: bool = sys.platform == "linux") -> None:
        self.grace = grace
        self._marker = "_FORGE_TREE_" + hashlib.sha256(owner.encode(errors="replace")).hexdigest()[:16]
        self._adopt = adopt
        self._idle: list[Link] = []
        self._children: set[Child] = set()

    def warm(self) -> None:
        """Start a keeper ahead of need."""
        self._idle.append(Link(self._keeper_command))

    def _keeper_command(self, descriptor: int) -> list[str]:
        spec = importlib.util.find_spec("psutil")
        assert spec is not None and spec.origin is not None
        libraries = str(Path(spec.origin).parents[1])
        mode = "adopt" if self._adopt else "census"
        return [sys.executable, "-I", "-S", keeper.__file__, str(descriptor), libraries, mode]

    async def sweep(self) -> int:
        """End what a dead supervisor left. Only the holder of the owner's lock may, before any start."""
        return await asyncio.to_thread(end_marked, self._marker, None, min(self.grace, 1.0))

    def kill_all(self) -> None:
        for child in self._children:
            child.kill()

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().close()

    @contextlib.asynccontextmanager
    async def _keeper(
        self, argv: Sequence[str], cwd: Path, env: Mapping[str, str], *, brief: bool
    ) -> AsyncIterator[_Lease]:
        while self._idle and not self._idle[-1].alive:
            await self._idle.pop().close()
        mark = secrets.token_hex(8)
        request = {
            "argv": list(argv),
            "cwd": str(cwd),
            # Some programs trust PWD over the real working directory.
            "env": {**env, "PWD": str(cwd), self._marker: mark},
            "marker": [self._marker, mark],
            "grace": self.grace,
            "brief": brief,
        }
        lease = _Lease(self._idle.pop() if self._idle else Link(self._keeper_command), request)
        try:
            yield lease
        finally:
            if lease.clear:
                self._idle.append(lease.link)
            else:
                await lease.link.close()
                await asyncio.to_thread(end_marked, self._marker, mark, 0)

    async def capture(
        self, argv: Sequence[str], *, cwd: Path, env: Mapping[str, str], feed: bytes, timeout: float
    ) -> Finished:
        """For a short command with modest output, named by its full path. Files cost less than pipes."""
        with _memory_file() as stdin, _memory_file() as stdout, _memory_file() as stderr:
            stdin.write(feed)
            stdin.seek(0)
            async with self._keeper(argv, cwd, env, brief=True) as lease:
                with time_limit(timeout, lambda: lease.link.order(keeper.END)):
                    news = await lease.send([stream.fileno() for stream in (stdin, stdout, stderr)])
                lease.clear = True
            stdout.seek(0)
            stderr.seek(0)
            status = -signal.SIGKILL if news["status"] is None else news["status"]
            return Finished(status, stdout.read(), stderr.read(), timed_out=status == -signal.SIGTERM)

    @contextlib.asynccontextmanager
    async def start(
        self,
        argv: Sequence[str],
        *,
        cwd: Path,
        env: Mapping[str, str],
        stdin: bool = True,
        merge: bool = False,
        pulse: Path | None = None,
        tethered: bool = True,
        cage: Enclosure | None = None,
    ) -> AsyncIterator[Child]:
        """A child whose tree does not outlive the block. Raises OSError if it cannot be started.

        The keeper holds `pulse`'s modification time a little ahead while the tree lives, then at its end.
        A `tethered` child dies even if its keeper is killed outright. That costs a fork.
        If a `cage` cannot be set up, nothing runs, and ContainmentError is raised.
        """
        program = argv[0]
        if cage:
            argv, env = cage.wrap(enclosure.announced(argv), cwd, env)
        async with self._keeper(argv, cwd, env, brief=False) as lease:
            lease.request |= {"pulse": pulse and str(pulse), "tethered": tethered, "caged": bool(cage)}
            with contextlib.closing(Pipes()) as pipes:
                with contextlib.ExitStack() as theirs:
                    news = await lease.send(await pipes.open(theirs, stdin=stdin, merge=merge))
                child = Child(news["pid"], lease.link, pipes)
                self._children.add(child)
                try:
                    if cage:
                        await enclosure.entered(child, program)
                    yield child
                finally:
                    lease.clear = await child.release()
                    self._children.discard(child)

    async def run(
        self,
        argv: Sequence[str],
        *,
        cwd: Path,
        env: Mapping[str, str],
        feed: bytes | None = None,
        timeout: float | None = None,
        keep: int | None = None,
        merge: bool = False,
        tethered: bool = True,
        cage: Enclosure | None = None,
    ) -> Finished:
        """Run to the end. `keep` bounds each stream to that many bytes from its head and from its tail."""
        out, err = Excerpt(keep), Excerpt(keep)
        async with self.start(
            argv, cwd=cwd, env=env, stdin=feed is not None, merge=merge, tethered=tethered, cage=cage
        ) as child:
            child.pipes.write(feed or b"")
            child.pipes.close_stdin()
            reading = asyncio.gather(drain(child.pipes.stdout, out.add), drain(child.pipes.stderr, err.add))
            with time_limit(timeout, child.end) as expired:
                status = await child.wait()
            await reading
        return Finished(status, out.bytes(), err.bytes(), expired.is_set())
