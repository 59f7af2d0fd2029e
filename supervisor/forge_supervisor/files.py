"""Writing a file so that a crash or a full disk leaves either the old bytes or the new."""

import contextlib
import os
import stat
from pathlib import Path


def scratch_name(path: Path) -> Path:
    """Where `write_atomic` stages its bytes. The name is fixed, so that recovery can find a leftover."""
    target = path.resolve()
    return target.with_name(f".{target.name}.forge-tmp")


def write_atomic(path: Path, data: bytes, *, new_mode: int = 0o600, durable: bool = True) -> None:
    """Replace the file that `path` leads to, keeping its symlinks, permissions and owner."""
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
