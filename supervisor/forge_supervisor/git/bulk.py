"""New files that belong in no snapshot and no commit: installed dependencies, and large files."""

import contextlib
import re
from collections.abc import Collection

from forge_supervisor.git.repo import Repo
from forge_supervisor.globs import matches

LARGEST_FILE = 10_000_000
DEPENDENCIES = re.compile(
    r"(?:.*?/)??(?:node_modules|bower_components|jspm_packages|\.pnpm-store|\.?venv|site-packages|__pypackages__"
    r"|\.tox|\.nox|\.gradle|\.terraform|\.dart_tool|Pods|vendor/bundle)(?=/|$)"
)
_MARKED_FOLDER = re.compile(r"(.+)/(?:pyvenv\.cfg|CACHEDIR\.TAG)|((?:.+/)?vendor)/autoload\.php")
"""Folders that are known by a file in them: virtual environments, caches, and Composer's."""


async def bulk_among(repo: Repo, new_files: Collection[str]) -> list[str]:
    """Files and folders. A folder that the project commits is none, nor is what the repository allows."""
    new_files = [path for path in new_files if not matches(path, repo.allowed)]
    folders = {found[0] for path in new_files if (found := DEPENDENCIES.match(path))}
    folders |= {found[1] or found[2] for path in new_files if (found := _MARKED_FOLDER.fullmatch(path))}
    if folders:
        committed = await repo.attempt(
            "--literal-pathspecs", "ls-tree", "-z", "--name-only", "HEAD", "--", *folders
        )
        folders -= set(committed.stdout.decode(errors="replace").split("\0"))
    large = []
    for path in new_files:
        with contextlib.suppress(OSError):
            if not is_within(path, folders) and (repo.top / path).lstat().st_size > LARGEST_FILE:
                large.append(path)
    return sorted([*folders, *large])


def is_within(path: str, places: Collection[str]) -> bool:
    """Whether it is one of these files or folders, or inside one."""
    while path and path not in places:
        path = path.rpartition("/")[0]
    return bool(path)
