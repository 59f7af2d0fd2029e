"""What briefs carry now: from the commits, the ledger and the plans, without repeats or what is forgotten."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from forge_supervisor.loop.memory import history
from forge_supervisor.loop.memory.model import Entry, instruction, taught
from forge_supervisor.loop.memory.replay import History
from forge_supervisor.loop.memory.wording import Gist, gist, gist_in_plan
from forge_supervisor.plan import Plan
from forge_supervisor.project import Project
from forge_supervisor.store import Ledger
from forge_supervisor.store.memory import MemoryTables, Numbered, Remark


@dataclass(frozen=True)
class _Taught:
    entry: Entry
    plan: str | None
    """Its name, as commits give it."""
    stands: bool
    without: str | None = None
    """A revision that has none of the task's changes."""


async def current(
    ledger: Ledger, project: Project, plans: Mapping[str, Plan], revision: str = "HEAD"
) -> list[Entry]:
    """The standing instructions, then what tasks taught, each oldest first. `plans` are by their keys."""
    tables = MemoryTables(ledger.db)
    remarks, numbered = tables.remarks(), tables.numbered()
    return await asyncio.to_thread(_entries, project, plans, revision, remarks, numbered)


def current_blocking(ledger: Ledger, project: Project, plans: Mapping[str, Plan]) -> list[Entry]:
    """For a command that has no event loop."""
    tables = MemoryTables(ledger.db)
    return _entries(project, plans, "HEAD", tables.remarks(), tables.numbered())


def _entries(
    project: Project,
    plans: Mapping[str, Plan],
    revision: str,
    remarks: Sequence[Remark],
    numbered: Sequence[Numbered],
) -> list[Entry]:
    past = history.read(project.top, revision)
    everything = [*_in_ledger(project, plans, revision, remarks, past), *_in_commits(past)]
    # A plan that keeps its own patterns is the one record of its lessons, so a person can strike one out.
    keepers = {project.plan_name(plan.path) for plan in plans.values() if plan.tracks_state and plan.patterns}
    names = {project.plan_name(plan.path) for plan in plans.values()}
    folder = project.root.relative_to(project.top)
    remembered = [
        _with_plan(each, names)
        for each in everything
        if each.stands
        and not (each.entry.kind == "lesson" and each.plan in keepers)
        and (each.plan in names or Path(each.plan or folder).is_relative_to(folder))
    ]
    patterns = [entry for plan in plans.values() for entry in _patterns(project, plan, everything)]
    return _sift([*remembered, *patterns], numbered)


def _with_plan(each: _Taught, in_use: set[str]) -> Entry:
    """Plans have the same ids, so the source names the plan unless it is the only one in use."""
    if each.plan is None or in_use <= {each.plan}:
        return each.entry
    return replace(each.entry, source=f"{each.plan}, {each.entry.source}")


def _in_commits(past: History) -> Iterator[_Taught]:
    for stands, found in ((False, past.reverted), (True, past.standing)):
        for story, commit in found.items():
            entries = [taught("decision", text, story.task, commit) for text in story.decisions]
            entries += [taught("lesson", text, story.task, commit) for text in story.lessons]
            yield from (_Taught(entry, story.plan, stands, f"{commit}^") for entry in entries)


def _in_ledger(
    project: Project, plans: Mapping[str, Plan], revision: str, remarks: Sequence[Remark], past: History
) -> Iterator[_Taught]:
    """It speaks for tasks with no commit, for commits of older releases, and for commits that are gone."""
    names = {key: project.plan_name(project.plan_path(key)) for key in {remark.plan for remark in remarks}}
    by_hash = {commit: story for story, commit in (past.reverted | past.standing).items()}
    by_trailers = {(story.task, story.session): story for story in past.reverted | past.standing}
    for remark in remarks:
        commit, without = remark.commit, None
        if commit is None:
            plan = plans.get(remark.plan)
            task = plan.get(remark.task) if plan else None
            stands = plan is not None and (task is None or task.state == "done")
        elif story := by_trailers.get((remark.task, remark.session or 0)) or by_hash.get(commit):
            if remark.in_body:
                continue
            stands = story in past.standing
            commit = past.standing[story] if stands else past.reverted[story]
            without = f"{commit}^"
        else:
            stands, without = False, revision
        yield _Taught(
            taught(remark.kind, remark.text, remark.task, commit), names[remark.plan], stands, without
        )


def _patterns(project: Project, plan: Plan, everything: Sequence[_Taught]) -> Iterator[Entry]:
    """Its `Patterns Learned`, but for those that only a withdrawn task put there."""
    if not plan.patterns:
        return
    name = project.plan_name(plan.path)
    lessons = [each for each in everything if each.entry.kind == "lesson"]
    standing = {gist_in_plan(each.entry.text): each.entry for each in lessons if each.stands}
    withdrawn = {gist_in_plan(each.entry.text): each for each in reversed(lessons) if each.plan == name}
    for text in plan.patterns:
        source = f"{project.show(plan.path)}, Patterns Learned"
        if entry := standing.get(gist(text)):
            yield replace(entry, text=text, source=f"{entry.source}; {source}")
            continue
        teacher = withdrawn.get(gist(text))
        # The task may only have repeated what was there before it.
        if not teacher or (teacher.without and history.file_holds(project.top, teacher.without, name, text)):
            yield Entry("lesson", text, source)


def _sift(remembered: Sequence[Entry], numbered: Sequence[Numbered]) -> list[Entry]:
    """Of those that say the same, an instruction stays, or else the latest decision, or the latest lesson."""
    instructions = [row for row in numbered if row.is_instruction and not row.forgotten]
    unwanted = {gist(row.text) for row in numbered if row.is_instruction or row.forgotten}
    numbers = {gist(row.text): row.number for row in numbered}
    kept: dict[Gist, Entry] = {}
    for entry in remembered:
        key = gist(entry.text)
        is_decided = entry.kind == "lesson" and key in kept and kept[key].kind == "decision"
        if key not in unwanted and not is_decided:
            kept.pop(key, None)
            kept[key] = replace(entry, number=numbers.get(key))
    return [*map(instruction, instructions), *kept.values()]
