"""Which file a reference means."""

import os
from pathlib import Path

from forge_supervisor.brief.citations import Reference
from forge_supervisor.brief.files import Files
from forge_supervisor.plan import Plan


def in_work_folder(path: Path, files: Files) -> Path:
    """The session's own copy of a file of the checkout."""
    if path.is_relative_to(files.checkout.path) and not path.is_relative_to(files.work.path):
        return files.work.path / path.relative_to(files.checkout.path)
    return path


def in_checkout(path: Path, files: Files) -> Path:
    if path.is_relative_to(files.work.path):
        return files.checkout.path / path.relative_to(files.work.path)
    return path


def locate(reference: Reference, plan: Plan, homes: list[Path], files: Files) -> list[Path]:
    """Paths in the checkout, and several if the name fits several. `homes` are where links start from."""
    name = reference.name
    beside = [Path(os.path.normpath(home / name)) for home in homes]
    from_root = Path(os.path.normpath(plan.root / name))
    if reference.linked or name.startswith("../") or set(beside) & set(plan.spec_files):
        guesses = [*beside, from_root, plan.root / name.lstrip("/")]
    else:
        guesses = [from_root, *beside]
    for path in guesses:
        if files.allows(path) or files.allows(in_work_folder(path, files)):
            return [path]
    # A file that is there and may not be shown must not be swapped for its namesake.
    if name.startswith("../") or os.path.lexists(from_root):
        return []
    name = name.removeprefix("./")
    found = [
        in_checkout(path, files) for each in (files.work, files.checkout) for path in each.ending_in(name)
    ]
    found = list(dict.fromkeys(found))
    return [path for path in found if path.is_relative_to(plan.path.parent)] or found
