"""Loading and saving the plan file."""

import errno
import os
import shlex
import stat
from pathlib import Path

from forge_supervisor.errors import NoTasksError, PlanError
from forge_supervisor.files import write_atomic
from forge_supervisor.plan import manual, records, red_steps
from forge_supervisor.plan.choices import USUAL, Choices
from forge_supervisor.plan.folders import places
from forge_supervisor.plan.markdown import reader as markdown
from forge_supervisor.plan.model import Plan
from forge_supervisor.plan.source import MAX_BYTES, Source, refuse_if_too_big

_WRITE_BITS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def is_one_plan(folder: Path) -> bool:
    """Whether it is a folder of Backlog.md, GSD or beads, whose files are one plan between them."""
    try:
        return folder.is_dir() and places.kind_of_folder(folder) is not None
    except OSError:
        return False


def read_bytes(path: Path) -> bytes:
    try:
        status = path.stat()
        # Opening a named pipe would wait for ever.
        if not stat.S_ISREG(status.st_mode):
            raise PlanError(f"The plan {path} is not a file.", "Name the task file itself with --plan.")
        refuse_if_too_big(status.st_size, path)
        with path.open("rb") as stream:
            return stream.read(MAX_BYTES + 1)
    except FileNotFoundError as error:
        raise PlanError(
            f"The plan {path} does not exist.", "Restore it, or name another with --plan."
        ) from error
    except OSError as error:
        raise PlanError(
            f"Cannot read the plan {path}: {error.strerror}.", "Check its path and permissions."
        ) from error


def parse(raw: bytes, path: Path, root: Path, choices: Choices = USUAL) -> Plan:
    """Read `raw` as the plan at `path`. The files around it (TASKS.md, specs) still come from the disk."""
    source = Source(raw, path)
    first = next(filter(None, map(str.strip, source.lines)), "")
    if not first:
        raise NoTasksError(f"The plan {path} is empty.", "Add a task, such as `- [ ] Add a login page`.")
    read = records.read if records.claims(source) else markdown.read
    return red_steps.join(manual.mark(read(raw, source, root, choices)))


def load(path: Path, root: Path, choices: Choices = USUAL) -> Plan:
    return parse(read_bytes(path), path, root, choices)


def _cannot_write(path: Path, error: OSError) -> PlanError:
    full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    fix = (
        "Free some disk space." if full else "Check that it exists, and that it and its folder are writable."
    )
    return PlanError(f"Cannot write the plan {path}: {error.strerror}.", fix)


def check_writable(path: Path) -> None:
    """The mode bits are tested as well as access, since root may write what its owner marked read-only."""
    target = Path(os.path.realpath(path))
    try:
        for each, what in ((target, f"The plan {path}"), (target.parent, f"The folder of the plan {path}")):
            if not each.stat().st_mode & _WRITE_BITS or not os.access(each, os.W_OK):
                raise PlanError(
                    f"{what} is read-only, so tasks cannot be ticked.",
                    f"Make it writable: chmod u+w {shlex.quote(str(each))}",
                )
        disk = os.statvfs(target)
        # Some network and virtual file systems report no size at all.
        free = disk.f_bfree if os.geteuid() == 0 else disk.f_bavail
        if disk.f_blocks and free * disk.f_frsize < target.stat().st_size:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    except OSError as error:
        raise _cannot_write(path, error) from error


def save(path: Path, data: bytes, *, expected: bytes) -> bool:
    """Replace the plan atomically. False, with nothing written, if it no longer holds `expected`."""
    try:
        with path.open("rb") as stream:
            if stream.read(len(expected) + 1) != expected:
                return False
        if data != expected:
            check_writable(path)
            write_atomic(path, data)
    except FileNotFoundError:
        return False
    except OSError as error:
        raise _cannot_write(path, error) from error
    return True
