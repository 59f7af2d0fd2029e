"""Files as the agent sees them.

The agent chooses which files we read for it, and can plant links. Its paths are therefore followed from its own
root folder, where a link to something hidden leads nowhere, and where its private temporary folder is.
"""

import contextlib
import errno
import os
import stat
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

from forge_supervisor.files import MOST_LINKS


class Window:
    def __init__(self) -> None:
        self._held: list[int] = []

    def open_onto(self, pid: int) -> None:
        # Holding the namespace keeps its mounts after the last process in it has ended.
        self._held.append(os.open(f"/proc/{pid}/root", os.O_PATH))
        self._held.append(os.open(f"/proc/{pid}/ns/mnt", os.O_RDONLY))

    def close(self) -> None:
        while self._held:
            os.close(self._held.pop())

    @contextlib.contextmanager
    def reach(self, path: Path) -> Iterator[Path]:
        """A name of ours for the agent's `path`, which nothing that the agent does later can redirect."""
        if not self._held:
            raise FileNotFoundError(errno.ENOENT, "The agent is not running", str(path))
        with contextlib.ExitStack() as stack:
            trail, ahead, links = self._held[:1], list(path.parts), 0
            while ahead:
                name = ahead.pop(0)
                if name.startswith("/"):
                    del trail[1:]
                elif name == "..":
                    trail = trail[:-1] or trail
                else:
                    step = os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=trail[-1])
                    stack.callback(os.close, step)
                    if not stat.S_ISLNK(os.fstat(step).st_mode):
                        trail.append(step)
                    elif (links := links + 1) > MOST_LINKS:
                        raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), str(path))
                    else:
                        ahead[:0] = Path(os.readlink("", dir_fd=step)).parts
            yield Path(f"/proc/self/fd/{trail[-1]}")

    def read(self, path: Path, most: int) -> bytes:
        with self.reach(path) as reached, _open_regular(reached) as file:
            return file.read(most)

    def make_folder(self, path: Path) -> None:
        for folder in (*reversed(path.parents[:-1]), path):
            with self.reach(folder.parent) as parent, contextlib.suppress(FileExistsError):
                (parent / folder.name).mkdir(mode=0o700)

    def write(self, path: Path, data: bytes) -> None:
        """Replaces whatever has that name, and follows no link that does."""
        with self.reach(path.parent) as folder:
            scratch = folder / f".{path.name}.forge-tmp"
            scratch.unlink(missing_ok=True)
            with os.fdopen(os.open(scratch, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
                file.write(data)
            scratch.replace(folder / path.name)


_CURRENT: ContextVar[Window | None] = ContextVar("window", default=None)


@contextlib.contextmanager
def looking_through(window: Window) -> Iterator[None]:
    """For the tasks and threads that the block starts, so that any package's adapter reads through it."""
    token = _CURRENT.set(window)
    try:
        yield
    finally:
        _CURRENT.reset(token)
        window.close()


def as_seen(path: Path) -> contextlib.AbstractContextManager[Path]:
    """A name for what this session's agent finds at `path`. Raises OSError if it finds nothing."""
    window = _CURRENT.get()
    return window.reach(path) if window else contextlib.nullcontext(path)


def open_as_seen(path: Path) -> BinaryIO:
    with as_seen(path) as reached:
        return _open_regular(reached)


def _open_regular(path: Path) -> BinaryIO:
    """Opening a pipe would wait for ever."""
    if not stat.S_ISREG(path.stat().st_mode):
        raise OSError(errno.EINVAL, "It is not a regular file")
    return path.open("rb")
