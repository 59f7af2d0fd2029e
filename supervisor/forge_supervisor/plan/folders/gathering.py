"""Reading the files of a plan from the disk, and writing back those that changed."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from forge_supervisor.files import write_atomic
from forge_supervisor.plan.folders import bundle, gsd_file, places
from forge_supervisor.plan.source import refuse_if_too_big


def _backlog_folders(plan: Path) -> list[Path]:
    """Finished tasks are moved to `completed`, where others still depend on them."""
    tasks = places.task_folder(plan)
    return [tasks, tasks.with_name("completed")] if tasks.name == "tasks" else [tasks]


def _with_records(name: str) -> list[str]:
    return [name, *gsd_file.summaries(name), gsd_file.beside(name, "PROGRESS")]


def _gsd_names(plan: Path) -> Iterator[str]:
    for phase in places.phase_folders(plan):
        folder = os.path.relpath(phase, plan.parent)
        for name in filter(places.GSD_PLAN.fullmatch, places.names_in(phase)):
            yield from _with_records(f"{folder}/{name}")
    for folder_above in (plan, *plan.parents[:2]):
        if (folder_above / "phases").is_dir():
            yield os.path.relpath(folder_above / places.ROADMAP, plan.parent)
            return


def names(plan: Path, kind: str) -> list[str]:
    """The files that a plan has, and those that a tick would give it."""
    plan = plan.resolve()
    if not plan.is_dir():
        return _with_records(plan.name) if kind == "gsd" else [plan.name]
    if kind == "gsd":
        return list(_gsd_names(plan))
    folders = {os.path.relpath(each, plan.parent): places.names_in(each) for each in _backlog_folders(plan)}
    return [f"{folder}/{name}" for folder, found in folders.items() for name in found if name.endswith(".md")]


def patterns(plan: Path, kind: str) -> list[tuple[Path, str]]:
    """Folders, each with the suffix of the files there that are the plan's, whatever they are called."""
    plan = plan.resolve()
    return (
        [(folder, ".md") for folder in _backlog_folders(plan)] if kind == "backlog" and plan.is_dir() else []
    )


def gather(plan: Path, kind: str) -> bytes:
    home, size, files = bundle.home(plan), 0, {}
    for name in names(plan, kind):
        path = home / name
        try:
            status = path.stat()
        except FileNotFoundError:
            continue
        # Opening a named pipe would wait for ever.
        if stat.S_ISREG(status.st_mode):
            size += status.st_size
            refuse_if_too_big(size, plan)
            files[name] = path.read_bytes()
    return bundle.pack(kind, files)


def write(plan: Path, old: bundle.Files, new: bundle.Files) -> None:
    """Files go last, so that at no moment is a finished task without its record."""
    home = bundle.home(plan)
    for name, data in new.items():
        if old.get(name) != data:
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            write_atomic(home / name, data, new_mode=0o644)
    for name in old.keys() - new.keys():
        (home / name).unlink(missing_ok=True)
