"""What contained code leaves in the tree to take effect outside: settings, hooks, programs and links."""

import asyncio
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from forge_supervisor import git
from forge_supervisor.files import first_link
from forge_supervisor.git import Repo
from forge_supervisor.git.bulk import is_within
from forge_supervisor.git.survey import survey
from forge_supervisor.text import some
from forge_supervisor.workspace.base import Workspace
from forge_supervisor.workspace.safety.record import Aftermath, Finding


def read(workspace: Workspace) -> dict[str, str] | None:
    """None without containment."""
    if (containment := workspace.repo.containment) is None:
        return None
    return {str(path): _target(path) for path in containment.guarded(workspace.repo.top)}


def _target(path: Path) -> str:
    return os.path.realpath(path) if os.path.lexists(path) else ""


def _take_out(top: Path, paths: Iterable[str], after: Aftermath) -> list[str]:
    before = after.record.guarded or {}
    changed = [path for path in map(Path, paths) if _target(path) not in ("", before.get(str(path)))]
    # One that was there all along may only just have come into view, as when git stops ignoring it.
    new = [path for path in changed if _is_new(first_link(top, path) or path, after) and not _is_empty(path)]
    return _move_out(top, new, after)


async def set_aside(workspace: Workspace, after: Aftermath) -> list[Finding]:
    top, before = workspace.repo.top, after.record.guarded
    if before is None:
        return []
    # Those that are known go before git is asked for more, since git would read some of them.
    names = await asyncio.to_thread(_take_out, top, before, after)
    names += await asyncio.to_thread(lambda: _take_out(top, read(workspace) or (), after))
    findings = []
    if names:
        await _put_back(workspace.repo, names, after)
        message = (
            f"{after.who} made {some(names)}, which could run outside containment. That is now in "
            f"{after.kept / 'planted'}. To allow it, list it in `contain.write`."
        )
        findings.append(Finding("set_aside", message))
    found = await survey(workspace.repo)
    written = [top / name for name in (*found.changed, *found.untracked, *after.record.copies)]
    links = {first_link(top, path) for path in (*written, workspace.plan.path, *workspace.plan.sources)}
    fenced = [workspace.repo.common_dir, *map(Path, before)]
    escaping = [link for link in links if link and _is_new(link, after) and _escapes(link, top, fenced)]
    if names := await asyncio.to_thread(_move_out, top, escaping, after):
        await _put_back(workspace.repo, names, after)
        message = f"{after.who} made {some(names)} a link to what it may not write. "
        message += f"That is now in {after.kept / 'planted'}."
        findings.append(Finding("set_aside", message))
    return findings


async def _put_back(repo: Repo, names: list[str], after: Aftermath) -> None:
    """The files that stood there before, such as a plan that a link replaced."""
    changes = await git.diff(repo, after.record.tree, await git.snapshot(repo))
    await git.write_out(repo, {c.path: c.old for c in changes if c.old and is_within(c.path, set(names))})


def _is_new(path: Path, after: Aftermath) -> bool:
    """By the time of change, which no program can set. File times come from a coarser clock than ours."""
    return after.record.began - 0.01 <= path.lstat().st_ctime <= after.ended


def _is_empty(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink() and not any(path.iterdir())


def _escapes(link: Path, top: Path, fenced: list[Path]) -> bool:
    target = Path(os.path.realpath(link))
    return not target.is_relative_to(top) or any(target.is_relative_to(path) for path in fenced)


def _move_out(top: Path, paths: list[Path], after: Aftermath) -> list[str]:
    """Of a path that goes through a link, only the link is moved."""
    names = []
    for path in sorted({first_link(top, path) or path for path in paths}):
        if os.path.lexists(path):
            names.append(str(path.relative_to(top)))
            # A folder for each, so that nothing is moved through a link that was moved before.
            number = len(list(after.kept.glob("planted/*"))) + 1
            folder = after.kept / "planted" / str(number)
            folder.mkdir(parents=True)
            shutil.move(path, folder / path.name)
    return names
