"""The supervisor's side of one running process tree."""

import asyncio
import contextlib
import json
import os
import signal
import socket
import subprocess
from collections.abc import Callable
from typing import Any

from forge_supervisor.process.keeper import END, KILL, RUN

DRAIN_SECONDS = 1.0


class Link:
    """A keeper process and the socket to it."""

    def __init__(self, command: Callable[[int], list[str]]) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs:
            # Its own session keeps Ctrl+C from it, and no descriptor but the socket is passed on.
            self._process = subprocess.Popen(
                command(theirs.fileno()),
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                start_new_session=True,
            )
        self._socket.setblocking(False)
        self._heard = b""
        self._news: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        self._deaf = False
        asyncio.get_running_loop().add_reader(self._socket, self._listen)

    def _listen(self) -> None:
        try:
            more = self._socket.recv(4096)
        except BlockingIOError:
            return
        except ConnectionError:
            more = b""
        *whole, self._heard = (self._heard + more).split(b"\n")
        for line in whole:
            self._news.put_nowait(json.loads(line))
        if not more:
            self._hang_up()

    def _hang_up(self) -> None:
        if not self._deaf:
            self._deaf = True
            asyncio.get_running_loop().remove_reader(self._socket)
            self._news.put_nowait({})

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    async def request(self, request: dict[str, Any], descriptors: list[int]) -> None:
        data = RUN + json.dumps(request).encode() + b"\n"
        if rest := data[socket.send_fds(self._socket, [data], descriptors) :]:
            await asyncio.get_running_loop().sock_sendall(self._socket, rest)

    def order(self, order: bytes) -> None:
        with contextlib.suppress(OSError):
            self._socket.send(order)

    async def hear(self) -> dict[str, Any]:
        """The keeper's next message, or an empty one if it has died."""
        return {} if self._deaf and self._news.empty() else await self._news.get()

    async def close(self) -> None:
        self._hang_up()
        self._socket.close()
        await asyncio.to_thread(self._process.wait)


class Pipes:
    """Our ends of a child's standard streams."""

    def __init__(self) -> None:
        self.stdout = asyncio.StreamReader(limit=1 << 18)
        self.stderr = asyncio.StreamReader(limit=1 << 18)
        self._readers: list[asyncio.ReadTransport] = []
        self._writer: asyncio.WriteTransport | None = None

    async def open(self, theirs: contextlib.ExitStack, *, stdin: bool, merge: bool) -> list[int]:
        """Returns the child's three descriptors, which `theirs` closes."""
        loop = asyncio.get_running_loop()
        if stdin:
            given, kept = os.pipe()
            self._writer, _ = await loop.connect_write_pipe(asyncio.Protocol, os.fdopen(kept, "wb", 0))
        else:
            given = os.open(os.devnull, os.O_RDONLY)
        descriptors = [given]
        theirs.callback(os.close, given)
        for reader in (self.stdout,) if merge else (self.stdout, self.stderr):
            kept, given = os.pipe()
            theirs.callback(os.close, given)
            descriptors.append(given)
            protocol = asyncio.StreamReaderProtocol(reader)
            transport, _ = await loop.connect_read_pipe(lambda p=protocol: p, os.fdopen(kept, "rb", 0))  # type: ignore[misc]
            self._readers.append(transport)
        if merge:
            self.stderr.feed_eof()
            descriptors.append(given)
        return descriptors

    def write(self, data: bytes) -> None:
        if self._writer is not None and not self._writer.is_closing():
            self._writer.write(data)

    def close_stdin(self) -> None:
        if self._writer is not None:
            self._writer.close()

    def close(self) -> None:
        if self._writer is not None and (
            not self._writer.is_closing() or self._writer.get_write_buffer_size()
        ):
            self._writer.abort()
        for transport in self._readers:
            transport.close()


class Child:
    def __init__(self, pid: int, link: Link, pipes: Pipes) -> None:
        self.pid = pid
        self.status: int | None = None
        """The exit status, negative for a signal."""
        self.pipes = pipes
        self._link = link
        self._hang_up: asyncio.TimerHandle | None = None
        self._gone = asyncio.create_task(self._follow())

    async def _follow(self) -> bool:
        while (news := await self._link.hear()) and "clear" not in news:
            self.status = news["status"]
        # A process that escaped could hold the pipes open for ever.
        self._hang_up = asyncio.get_running_loop().call_later(DRAIN_SECONDS, self.pipes.close)
        return bool(news)

    async def wait(self) -> int:
        """Wait until the child and everything that it started have gone."""
        await asyncio.shield(self._gone)
        return -signal.SIGKILL if self.status is None else self.status

    def end(self) -> None:
        """TERM the tree now, and KILL it after the grace period."""
        if not self._gone.done():
            self._link.order(END)

    def kill(self) -> None:
        if not self._gone.done():
            if self.status is None:
                # Directly, since this is used to win a race against the agent's next model call.
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.kill(self.pid, signal.SIGKILL)
            self._link.order(KILL)

    async def release(self) -> bool:
        """End what is left. False if the keeper died, and so could not."""
        self.end()
        try:
            return await asyncio.shield(self._gone)
        finally:
            if self._hang_up is not None:
                self._hang_up.cancel()
            self.pipes.close()
