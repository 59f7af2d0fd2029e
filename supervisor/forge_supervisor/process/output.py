"""Reading a child's output in bounded memory."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Iterator
from contextvars import ContextVar

CHUNK = 1 << 18
LONGEST_LINE = 32 << 20

_overhearer: ContextVar[Callable[[bytes], None] | None] = ContextVar("overhearer", default=None)


@contextlib.contextmanager
def overhearing(take: Callable[[bytes], None]) -> Iterator[None]:
    """`take` is also given all that `drain` reads in this block, however deep the call. Other jobs are not heard."""
    token = _overhearer.set(take)
    try:
        yield
    finally:
        _overhearer.reset(token)


async def drain(stream: asyncio.StreamReader, take: Callable[[bytes], None]) -> None:
    while chunk := await stream.read(CHUNK):
        take(chunk)
        if overhear := _overhearer.get():
            overhear(chunk)


async def lines(stream: asyncio.StreamReader, longest: int = LONGEST_LINE) -> AsyncIterator[bytes | None]:
    """Each line without its newline. A line over `longest` bytes is dropped, and None stands for it."""
    held: list[bytes] = []
    size = 0
    while chunk := await stream.read(CHUNK):
        *whole, rest = chunk.split(b"\n")
        for line in whole:
            yield None if size + len(line) > longest else b"".join([*held, line]) if held else line
            held, size = [], 0
        size += len(rest)
        if size > longest:
            held.clear()
        elif rest:
            held.append(rest)
    if size:
        yield None if size > longest else b"".join(held)


class Excerpt:
    """The first and last `keep` bytes of a stream, or all of it if `keep` is None."""

    def __init__(self, keep: int | None) -> None:
        self._keep = keep
        self._data = bytearray()
        self._dropped = 0

    def add(self, chunk: bytes) -> None:
        self._data += chunk
        if self._keep is not None and (excess := len(self._data) - 2 * self._keep) > 0:
            del self._data[self._keep : self._keep + excess]
            self._dropped += excess

    def bytes(self) -> bytes:
        if not self._dropped:
            return bytes(self._data)
        gap = b"\n[%d bytes dropped]\n" % self._dropped
        return bytes(self._data[: self._keep] + gap + self._data[self._keep :])

    def text(self) -> str:
        return self.bytes().decode(errors="replace")
