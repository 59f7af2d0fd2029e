"""The user's uncommitted work: their edits, their untracked files, and what they had staged."""

import os
import re
from collections import Counter
from dataclasses import dataclass

from forge_supervisor import git
from forge_supervisor.git import Repo
from forge_supervisor.git.merge import CONFLICT, merge_entry
from forge_supervisor.git.trees import set_entries, staged
from forge_supervisor.snapshots import Baseline, Entry
from forge_supervisor.text import some
from forge_supervisor.workspace.base import Workspace
from forge_supervisor.workspace.checkout import Checkout
from forge_supervisor.workspace.safety.record import Aftermath, Finding

_DELETING = re.compile(r"(?i)\b(delet|remov)")


@dataclass(frozen=True)
class _File:
    path: str
    committed: Entry
    users: Entry
    before: Entry
    """With what the task had done to it by then."""
    now: Entry


async def hold(workspace: Workspace, baseline: Baseline, name: str) -> str | None:
    """Put their files under a ref, whose parent holds what they had staged. None if there is nothing to hold."""
    repo = workspace.repo
    if not (baseline.dirty.keys() | baseline.staged.keys()) - set(workspace.plan.tracked_paths):
        return None
    entries = {path: theirs for path, (_, theirs) in baseline.staged.items()}
    index = await git.overlay(repo, await repo.tree_of(baseline.commit), entries)
    return await git.keep(repo, name, baseline.tree, index, baseline.commit)


async def put_back(checkout: Checkout, after: Aftermath) -> list[Finding]:
    repo, record = checkout.repo, after.record
    restored: dict[str, Entry] = {}
    lost, overwritten = [], False
    made_by_tasks = checkout.made_by_tasks()
    for file in await _changed_files(checkout, after):
        merged = await merge_entry(repo, file.committed, file.users, file.now)
        if merged == file.now:
            continue
        if file.now != file.committed and made_by_tasks.get(file.path, "") == file.users:
            # Where tasks are not committed, each builds on the uncommitted work of the last.
            continue
        if file.now is None and file.path in record.foreign.asked and _DELETING.search(record.foreign.asked):
            lost.append(file.path)
        elif merged != CONFLICT and _is_free(repo, file.path):
            restored[file.path] = merged
        elif not await _lost_something(repo, file):
            continue
        elif file.before == file.users and await _may_overwrite(repo, file, after):
            restored[file.path], overwritten = file.users, True
        else:
            lost.append(file.path)
    unstaged = await _stage_again(checkout, after)
    if not (restored or lost or unstaged):
        return []
    ref = await hold(checkout, record.baseline, f"rescued/{record.baseline.tree[:12]}")
    findings = []
    if restored:
        message = (
            f"{after.who} discarded your uncommitted work in {some(list(restored))}. It is back in place."
        )
        message += f" {ref} holds your files as they were."
        if overwritten:
            tree = await git.snapshot(repo)
            message += (
                f" What stood there is in {await git.keep(repo, f'rescued/{tree[:12]}', tree, None, None)}."
            )
        await git.write_out(repo, restored)
        findings.append(Finding("restored", message))
    if lost:
        message = (
            f"{after.who} changed or deleted lines that you had not committed, in {some(lost)}. "
            f"`git show {ref}:FILE` prints a file as you had it. Commit what you want to keep."
        )
        asked_for = not checkout.commits and all(path in record.foreign.asked for path in lost)
        findings.append(
            Finding("overwritten", message, blocks=record.foreign.kind == "agent" and not asked_for)
        )
    if unstaged:
        message = (
            f"{after.who} replaced what you had staged in {some(unstaged)}. `git show {ref}^:FILE` prints it."
        )
        findings.append(Finding("overwritten", message))
    return findings


async def _changed_files(checkout: Checkout, after: Aftermath) -> list[_File]:
    """Those that hold uncommitted work, and that the foreign code has changed."""
    repo, baseline = checkout.repo, after.record.baseline
    paths = baseline.dirty.keys() - set(checkout.plan.tracked_paths)
    if not paths:
        return []
    now = await git.snapshot(repo)
    since_baseline = await git.diff(repo, baseline.tree, now)
    users = {change.path: change.old for change in since_baseline}
    moved = {change.new for change in since_baseline if change.old is None and change.path not in paths}
    paths -= await _committed_since(checkout, baseline)
    files = []
    for change in await git.diff(repo, after.record.tree, now):
        path = repo.top / change.path
        if change.path not in paths or change.path not in users or after.is_later(path):
            continue
        # A file that is in no snapshot now may only have been moved, or become ignored or large.
        if change.new is None and (users[change.path] in moved or path.is_file() or path.is_symlink()):
            continue
        files.append(
            _File(change.path, baseline.dirty[change.path], users[change.path], change.old, change.new)
        )
    return files


async def _committed_since(checkout: Checkout, baseline: Baseline) -> set[str]:
    """The paths whose uncommitted work a person has committed meanwhile."""
    repo, head = checkout.repo, await checkout.repo.head()
    if head.commit == baseline.commit or head.branch != baseline.branch:
        return set()
    theirs = await repo.tree_of(await git.fold_point(repo, baseline.commit, head))
    return baseline.dirty.keys() - {change.path for change in await git.diff(repo, baseline.tree, theirs)}


def _is_free(repo: Repo, name: str) -> bool:
    """Whether a file can be written without removing a folder, or a file that stands where its folder must."""
    path = repo.top / name
    in_the_way = [folder for folder in path.parents if os.path.lexists(folder) and not folder.is_dir()]
    return not in_the_way and (path.is_symlink() or not path.is_dir())


async def _texts(repo: Repo, *entries: Entry) -> list[str]:
    """Empty for a file that is missing, binary or large."""
    names = [entry.split()[1] if entry else "" for entry in entries]
    texts = await git.read_texts(repo, list(filter(None, names)))
    return [texts.get(name, "") for name in names]


async def _lost_something(repo: Repo, file: _File) -> bool:
    """If every line that they wrote is still there, the file has only been added to."""
    committed, users, before, now = await _texts(repo, file.committed, file.users, file.before, file.now)
    if not users:
        return file.users is not None
    written = Counter(users.splitlines()) - Counter(committed.splitlines())
    return bool((written & Counter(before.splitlines())) - Counter(now.splitlines()))


async def _may_overwrite(repo: Repo, file: _File, after: Aftermath) -> bool:
    """What a check writes is no task's work. But a binary file may be a database that is in use."""
    if after.record.foreign.kind != "check" or after.crashed or not _is_free(repo, file.path):
        return False
    return file.now is None or all(await _texts(repo, file.users))


async def _stage_again(checkout: Checkout, after: Aftermath) -> list[str]:
    """Returns the paths whose staged version can go back neither now nor with the task's commit."""
    repo, baseline = checkout.repo, after.record.baseline
    if not baseline.staged or after.record.foreign.kind == "hook" or after.is_later(repo.git_dir / "index"):
        return []
    head, committed = await repo.head(), await repo.tree_of(baseline.commit)
    in_index = {change.path: change.new for change in await staged(repo, committed)}
    gone = {path: theirs for path, (_, theirs) in baseline.staged.items() if in_index.get(path, "") != theirs}
    if repo.operation():
        return list(gone)
    if head.commit == baseline.commit:
        await set_entries(repo, gone, None)
        return []
    return [] if checkout.commits and head.branch == baseline.branch else list(gone)
