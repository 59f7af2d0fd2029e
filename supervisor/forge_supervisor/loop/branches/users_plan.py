"""Carrying what the user changes in their own copy of the plan over to a branch's. It blocks."""

import contextlib
import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from forge_supervisor import plan as plans
from forge_supervisor.config import Settings
from forge_supervisor.errors import PlanError
from forge_supervisor.files import write_atomic
from forge_supervisor.loop.branches import line_merge, refs
from forge_supervisor.loop.branches.record import BranchRecord
from forge_supervisor.loop.request import choices_of, read_plans
from forge_supervisor.plan import Plan
from forge_supervisor.project import Project, git_output, git_word
from forge_supervisor.store import Ledger
from forge_supervisor.workspace.plan_names import PlanNames

Files = dict[str, bytes]
"""By git's names for them."""
DETACHED = "HEAD"


@dataclass(frozen=True)
class UsersPlan:
    project: Project
    branch: str
    plans: Mapping[str, Plan]
    files: Files

    @property
    def stored(self) -> dict[str, str]:
        return {name: os.fsdecode(data) for name, data in self.files.items()}


def read(users: Project, settings: Settings, ledger: Ledger) -> UsersPlan | None:
    """None while it cannot be read: the user may be anywhere, and in the middle of anything."""
    try:
        found = read_plans(users, settings, ledger).by_key
    except PlanError:
        return None
    names = PlanNames(users.top)
    for plan in found.values():
        names.add(plan.path, plan.raw)
        for source in plan.sources:
            names.add(source, b"")
    files = on_disk(users.top, names)
    if any(b"\n<<<<<<< " in b"\n" + data for data in files.values()):
        return None
    return UsersPlan(users, refs.checked_out(users) or DETACHED, found, files)


def on_disk(top: Path, names: Iterable[str]) -> Files:
    files = {}
    for name in names:
        with contextlib.suppress(OSError):
            if not (top / name).is_symlink():
                files[name] = (top / name).read_bytes()
    return files


def committed(top: Path, revision: str | None, names: Collection[str]) -> Files:
    asked = os.fsencode("".join(f"{revision}:{name}\n" for name in names))
    rest = git_output(top, "cat-file", "--batch", feed=asked) if revision else None
    if not rest:
        return {}
    files, at = {}, 0
    for name in names:
        start = rest.index(b"\n", at) + 1
        size, at = rest[at:start].split()[-1], start
        if size.isdigit():
            files[name], at = rest[start : start + int(size)], start + int(size) + 1
    return files


def write(top: Path, files: Mapping[str, bytes | None]) -> None:
    for name, data in files.items():
        if data is None:
            (top / name).unlink(missing_ok=True)
        else:
            (top / name).parent.mkdir(parents=True, exist_ok=True)
            write_atomic(top / name, data, new_mode=0o644)


def carry(top: Path, base: Files, theirs: Files, removals: str = "unchanged") -> list[str]:
    """Make the change from `base` to `theirs` in the files under `top`. Returns the lines that gave way."""
    names = [name for name in base | theirs if base.get(name) != theirs.get(name)]
    ours, lost = on_disk(top, names), []
    for name in names:
        if name not in theirs:
            if removals != "none" and ours.get(name) == base[name]:
                write(top, {name: None})
        elif name in ours:
            merged, gave_way = line_merge.merge(
                base.get(name, b""), ours[name], theirs[name], removals=removals
            )
            write(top, {name: merged})
            lost += gave_way
        elif name not in base:
            write(top, {name: theirs[name]})
    return lost


def last_seen(theirs: UsersPlan, record: BranchRecord, tip: str, or_else: str | None = None) -> Files:
    """Their files as they were last picked up, or at the commit `or_else`, or where the two histories part."""
    if theirs.branch in record.seen:
        return {name: os.fsencode(text) for name, text in record.seen[theirs.branch].items()}
    top = theirs.project.top
    return committed(top, or_else or git_word(top, "merge-base", "HEAD", tip), theirs.files)


def pick_up(
    there: Project, theirs: UsersPlan, base: Files, record: BranchRecord, settings: Settings, ledger: Ledger
) -> list[str] | None:
    """Returns the user's lines that gave way. None, with nothing changed, if the result would be no sound plan."""
    names = base | theirs.files
    untouched = dict.fromkeys(names) | on_disk(there.top, names)
    before = _load(there, theirs, settings)
    # What a switch of branches takes out of their copy, they have not removed.
    switched = record.seen_on not in (None, theirs.branch)
    for removals in ("none",) if switched else ("unchanged", "all"):
        lost = carry(there.top, base, theirs.files, removals)
        after = _load(there, theirs, settings)
        if after.keys() >= {
            key for key, plan in theirs.plans.items() if key in before or _is_new(plan, there, base)
        }:
            with contextlib.suppress(PlanError):
                for key in before:
                    _keep_marks(after[key], before[key], theirs.plans[key], ledger, key)
                return lost
        write(there.top, untouched)
    return None


def _is_new(plan: Plan, there: Project, base: Files) -> bool:
    return there.here(plan.path) != plan.path and there.users.plan_name(plan.path) not in base


def _load(there: Project, theirs: UsersPlan, settings: Settings) -> dict[str, Plan]:
    found = {}
    for key, plan in theirs.plans.items():
        with contextlib.suppress(PlanError):
            found[key] = plans.load(there.here(plan.path), there.root, choices_of(settings))
    return found


def _keep_marks(after: Plan, before: Plan, theirs: Plan, ledger: Ledger, key: str) -> None:
    """Only a person's own tick carries over. An agent's was earned on some other branch, or has been undone here."""
    wrong = []
    for task in before.tasks:
        now, users = after.find(task), theirs.find(task)
        if now is None or now.state == task.state:
            continue
        row = ledger.task(key, task.id)
        by_hand = users is not None and users.state == now.state and (row is None or row.chain is not None)
        if task.state == "done" or not by_hand:
            wrong.append(task.id)
    if wrong:
        plans.save(after.path, plans.restore_marks(after, before, wrong), expected=after.raw)
    known = {task.title for task in before.tasks if task.state == "done"}
    known |= {task.title for task in theirs.tasks if task.state == "done"}
    if any(
        task.state == "done" and task.title not in known and not before.get(task.id) for task in after.tasks
    ):
        raise PlanError("A tick has moved to a new task.")
