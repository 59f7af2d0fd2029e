"""Writing a file so that a crash or a full disk leaves either the old bytes or the new."""

import contextlib
import errno
import os
import stat
import time
from collections.abc import Iterator
from pathlib import Path

MOST_LINKS = 40
"""The system gives up on a path after as many."""

_distrusted: list[tuple[Path, float]] = []


@contextlib.contextmanager
def distrusting_new_links(top: Path) -> Iterator[None]:
    """Meanwhile, `write_atomic` follows no link that is made under `top`, where contained code writes."""
    entry = (top, time.time())
    _distrusted.append(entry)
    try:
        yield
    finally:
        _distrusted.remove(entry)


def first_link(top: Path, path: Path) -> Path | None:
    """The first link on the way down from `top` to `path`."""
    way = (*reversed(path.parents), path)
    return next((step for step in way if top in step.parents and step.is_symlink()), None)


def distrusted_link(path: Path) -> Path | None:
    """A link on the way to `path` that contained code may have made."""
    for top, since in _distrusted:
        rest = path.absolute()
        for _ in range(MOST_LINKS):
            if (link := first_link(top, rest)) is None:
                break
            if link.lstat().st_ctime > since:
                return link
            rest = Path(os.path.normpath(link.parent / link.readlink() / rest.relative_to(link)))
    return None


def scratch_name(path: Path) -> Path:
    """Where `write_atomic` stages its bytes. The name is fixed, so that recovery can find a leftover."""
    target = path.resolve()
    return target.with_name(f".{target.name}.forge-tmp")


def write_atomic(path: Path, data: bytes, *, new_mode: int = 0o600, durable: bool = True) -> None:
    """Replace the file that `path` leads to, keeping its symlinks, permissions and owner."""
    if link := distrusted_link(path):
        raise PermissionError(errno.EACCES, f"the link {link} was made during a contained run")
    target = path.resolve()
    scratch = scratch_name(target)
    try:
        before = target.stat()
    except FileNotFoundError:
        before = None
    try:
        scratch.unlink(missing_ok=True)
        descriptor = os.open(scratch, os.O_WRONLY | os.O_CREAT | os.O_EXCL, new_mode)
        with os.fdopen(descriptor, "wb") as stream:
            if before is not None:
                with contextlib.suppress(PermissionError):
                    os.fchown(descriptor, before.st_uid, before.st_gid)
                os.fchmod(descriptor, stat.S_IMODE(before.st_mode))
            stream.write(data)
            stream.flush()
            if durable:
                os.fsync(descriptor)
        scratch.replace(target)
    except BaseException:
        with contextlib.suppress(OSError):
            scratch.unlink()
        raise
