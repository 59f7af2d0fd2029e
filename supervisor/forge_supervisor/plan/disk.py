"""Loading and saving a plan. The bytes of one that is several files are a bundle of them."""

import errno
import os
import shlex
import stat
from dataclasses import replace
from pathlib import Path

from forge_supervisor.errors import NoTasksError, PlanError
from forge_supervisor.files import write_atomic
from forge_supervisor.plan import manual, records, red_steps
from forge_supervisor.plan.choices import USUAL, Choices
from forge_supervisor.plan.folders import backlog, beads, bundle, gathering, gsd, places, programs
from forge_supervisor.plan.folders.layout import FolderLayout
from forge_supervisor.plan.markdown import reader as markdown
from forge_supervisor.plan.model import Plan
from forge_supervisor.plan.source import MAX_BYTES, Source, refuse_if_too_big

_WRITE_BITS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def is_one_plan(folder: Path) -> bool:
    """Whether it is a folder of Backlog.md, GSD or beads, whose files are one plan between them."""
    try:
        return folder.is_dir() and places.kind_of_folder(folder) is not None
    except (OSError, PlanError):
        return False


def read_bytes(path: Path) -> bytes:
    try:
        path = beads.export_of(path)
        if path.is_dir() and (kind := places.kind_of_folder(path)):
            return gathering.gather(path, kind)
        status = path.stat()
        # Opening a named pipe would wait for ever.
        if not stat.S_ISREG(status.st_mode):
            raise PlanError(f"The plan {path} is not a file.", "Name the task file itself with --plan.")
        refuse_if_too_big(status.st_size, path)
        with path.open("rb") as stream:
            raw = stream.read(MAX_BYTES + 1)
        return gathering.gather(path, kind) if (kind := places.kind_of_file(raw, path)) else raw
    except FileNotFoundError as error:
        fix = "Restore it, or name another with --plan."
        if path.parent.name == beads.FOLDER:
            fix = f"Write it with `bd export -o {shlex.quote(str(path))}`."
        raise PlanError(f"The plan {path} does not exist.", fix) from error
    except OSError as error:
        raise PlanError(
            f"Cannot read the plan {path}: {error.strerror}.", "Check its path and permissions."
        ) from error


def parse(raw: bytes, path: Path, root: Path, choices: Choices = USUAL) -> Plan:
    """Read `raw` as the plan at `path`. The files around it (TASKS.md, specs) still come from the disk."""
    if not bundle.is_bundle(raw) and (kind := places.kind_of_file(raw, path)):
        raw = bundle.pack(kind, {path.resolve().name: raw})
    if bundle.is_bundle(raw):
        reader = gsd if bundle.kind_of(raw) == "gsd" else backlog
        return red_steps.join(manual.mark(reader.read(raw, bundle.unpack(raw), path, root, choices)))
    source = Source(raw, beads.export_of(path))
    first = next(filter(None, map(str.strip, source.lines)), "")
    if not first:
        raise NoTasksError(f"The plan {path} is empty.", "Add a task, such as `- [ ] Add a login page`.")
    read = records.read if records.claims(source) else markdown.read
    return red_steps.join(manual.mark(replace(read(raw, source, root, choices), path=path)))


def load(path: Path, root: Path, choices: Choices = USUAL) -> Plan:
    return parse(read_bytes(path), path, root, choices)


def file_of(plan: Plan, task_id: str | None) -> Path:
    """The file that a task's `line` is in."""
    if task_id is not None and isinstance(plan.layout, FolderLayout):
        return bundle.home(plan.path) / plan.layout.file_of(task_id)
    return beads.export_of(plan.path)


def _cannot_write(path: Path, error: OSError) -> PlanError:
    full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    fix = (
        "Free some disk space." if full else "Check that it exists, and that it and its folder are writable."
    )
    return PlanError(f"Cannot write the plan {path}: {error.strerror}.", fix)


def check_writable(path: Path) -> None:
    """That tasks can be ticked: the program that must do it is installed, and the files may be written."""
    if program := programs.owner(path, read_bytes(path)):
        program.require(path)
    _check_access(path)


def _check_access(path: Path) -> None:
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
    """Replace the plan, each file atomically. False, with nothing written, if it no longer holds `expected`."""
    try:
        if not path.exists() or read_bytes(path) != expected:
            return False
        if data != expected:
            _check_access(path)
            overwrite(path, data, expected)
    except FileNotFoundError:
        return False
    except OSError as error:
        raise _cannot_write(path, error) from error
    return True


def overwrite(path: Path, data: bytes, old: bytes = b"") -> None:
    """Write the plan whatever stands there. The files of a bundle that are only in `old` are removed."""
    if bundle.is_bundle(data):
        gathering.write(path, bundle.unpack(old) if bundle.is_bundle(old) else {}, bundle.unpack(data))
        return
    file = beads.export_of(path)
    file.parent.mkdir(parents=True, exist_ok=True)
    write_atomic(file, data, new_mode=0o644)
