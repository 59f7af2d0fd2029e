"""Making an undo, whole or not at all. The intent is written first, and `settle` ends it whatever has happened."""

import asyncio
import functools
import shutil
import time
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from forge_supervisor import events, git
from forge_supervisor.errors import ForgeError, StorageError
from forge_supervisor.landing import undoing
from forge_supervisor.landing.ticking import PlanEdit
from forge_supervisor.landing.undoing import Placing
from forge_supervisor.loop import branch_upkeep
from forge_supervisor.loop.interruptions import Stopped
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.saving import checkpoints
from forge_supervisor.loop.undoing import message
from forge_supervisor.loop.undoing.scope import Scope
from forge_supervisor.loop.undos import Outcome
from forge_supervisor.plan import Task, check_writable
from forge_supervisor.snapshots import Baseline, Work
from forge_supervisor.store import TaskRow
from forge_supervisor.store.notes import Kind, Notes
from forge_supervisor.task import Chain
from forge_supervisor.work import task_environment
from forge_supervisor.workspace.branches import require_branch, require_calm
from forge_supervisor.workspace.safety import Foreign

FACT, VERSION = "undo", 1


@dataclass(frozen=True)
class Intent:
    placing: Placing
    tasks: list[tuple[str, Task]]
    """Each with its plan's key. The one that was asked for comes first."""
    note: str
    since: float
    written: bool = False
    """The files and the plans are written. With no commit to make, that is all."""
    version: int = VERSION


_INTENT = TypeAdapter(Intent)


def _record(run: Run, intent: Intent) -> None:
    run.ledger.set_fact(FACT, _INTENT.dump_python(intent))


def _copies(run: Run) -> Path:
    return run.state.path / "undo"


def _edits(run: Run, intent: Intent) -> dict[str, PlanEdit]:
    keys = dict.fromkeys(key for key, _ in intent.tasks)
    files = {key: run.plans.file(run.project.plan_path(key)) for key in keys}
    return {key: PlanEdit(file, _copies(run) / str(at)) for at, (key, file) in enumerate(files.items())}


async def make(run: Run, scope: Scope, note: str) -> Outcome:
    """The caller has the checkout to itself, and the turn at landing."""
    require_calm(run.repo)
    text = await message.for_commit(run, scope, note)
    placing = await _plan_placing(run, scope, trailer=text.splitlines()[-1].strip())
    said, name = message.about_result(run, scope, note), scope.name(next(iter(scope.done)))
    if await _takes_uncommitted_files(scope, placing.onto) or scope.begun:
        number = await checkpoints.save_tree(run, f"Before undoing task {name}.")
        kept = [
            number,
            *(c.checkpoint for c in scope.begun.values() if c.checkpoint and not _is_here(run, c)),
        ]
        said.append(f"What was not committed is kept in checkpoint {' and '.join(kept)}.")
    tasks = [(each.plan, task) for each in scope.done.values() for task in reversed(each.untick.tasks)]
    tasks += [(key, chain.task) for (key, _), chain in scope.begun.items()]
    intent = Intent(placing, tasks, note, time.time())
    await asyncio.to_thread(shutil.rmtree, _copies(run), ignore_errors=True)
    _record(run, intent)
    try:
        await _write_and_commit(run, scope, intent, text)
    except (Stopped, ForgeError, OSError):
        if (outcome := await settle(run)) is None:
            raise
    else:
        outcome = await settle(run)
    if outcome is None:
        raise ForgeError("Its commit was gone as soon as it had been made.", "See what your git hooks do.")
    how = f"by commit {outcome.commit[:12]}" if outcome.commit else "with nothing committed"
    lines = [f"Task {name} is undone {how}, and open again.", *said]
    undone = tuple(scope.name((key, task.id)) for key, task in tasks)
    return Outcome("\n".join(lines), outcome.commit, undone, scope.dependants())


def _is_here(run: Run, chain: Chain) -> bool:
    place = chain.place
    return place.checkout == run.project.git_dir.name and not (place.worktree or place.shelved)


async def _plan_placing(run: Run, scope: Scope, trailer: str) -> Placing:
    """Changes nothing. Raises if the user's work is in the way."""
    repo, origins = run.repo, scope.origins
    for key in scope.plan_keys:
        check_writable(origins.plans.by_key[key].path)
    onto = await git.take_baseline(repo, await repo.head(), run.checkout.byproducts())
    if onto.commit != origins.head:
        raise ForgeError("Another commit was made at the same moment.", "Undo again.")
    head = await repo.tree_of(onto.commit)
    changes = await git.diff(repo, head, await scope.with_boxes_open(scope.tree))
    half_done = [chain.work for chain in scope.begun.values() if _is_here(run, chain)]
    writes = await undoing.file_writes(repo, onto, changes, half_done, origins.is_plan)
    if not run.settings.commit.enabled or not (changes or scope.commits):
        return Placing(onto, None, writes, (), trailer)
    await repo.require_identity()
    staged = await git.overlay(repo, head, {path: pair[1] for path, pair in onto.staged.items()})
    staged_plans = await git.diff(repo, staged, await scope.with_boxes_open(staged)) if onto.staged else []
    index = await undoing.index_writes(repo, onto, changes, staged_plans)
    return Placing(onto, tuple(changes), writes, index, trailer)


async def _takes_uncommitted_files(scope: Scope, onto: Baseline) -> bool:
    """Opening a task may remove a file of its plan, such as GSD's summary. Raises if the user has edited that."""
    leaving = []
    for key in scope.plan_keys:
        committed, plan = scope.origins.committed[key], scope.origins.plans.by_key[key]
        kept = committed.files(await asyncio.to_thread(scope.unticked, key, plan))
        leaving += [path for path in committed.files(plan.raw) if path not in kept and path in onto.dirty]
    if edited := [path for path in leaving if onto.dirty[path]]:
        raise undoing.in_the_way(edited)
    return bool(leaving)


async def _write_and_commit(run: Run, scope: Scope, intent: Intent, text: str) -> None:
    placing, task = intent.placing, scope.first.task.id
    await git.write_out(run.repo, {change.path: change.new for change in placing.writes})
    for key, edit in _edits(run, intent).items():
        await edit.make(functools.partial(scope.unticked, key))
    if placing.changes is not None:
        placing = await undoing.with_plans_as_saved(run.repo, placing, scope.origins.is_plan)
    _record(run, replace(intent, placing=placing, written=True))
    if placing.changes is None:
        return
    env, timeout = task_environment(run.host, task, None), run.settings.timeouts.check
    files = await git.overlay(run.repo, placing.onto.tree, {c.path: c.new for c in placing.writes})
    async with run.safeguard.around(run.checkout, Work(placing.onto, files), Foreign("hook", task, 0)):
        await run.gate.unless_stopped(undoing.commit(run.repo, placing, text, env, timeout))


def on_record(run: Run) -> Intent | None:
    stored = run.ledger.fact(FACT)
    if stored and stored["version"] > VERSION:
        raise StorageError("A newer forge-supervisor left an undo unfinished.", "Upgrade forge-supervisor.")
    return _INTENT.validate_python(stored) if stored else None


async def settle(run: Run) -> Outcome | None:
    """Finish the undo that is on record if it was made. Else take it back, and return None."""
    intent = on_record(run)
    assert intent is not None
    placing, commit = intent.placing, None
    await run.repo.clear_stale_locks(intent.since, placing.onto.branch)
    if intent.written and placing.changes is not None:
        commit = await undoing.find(run.repo, placing)
    if not intent.written or (placing.changes is not None and commit is None):
        await _take_back(run, intent)
        return None
    if commit:
        env = task_environment(run.host, intent.tasks[0][1].id, None)
        commit = await undoing.finish(run.repo, placing, commit, env, run.settings.timeouts.check)
    if not await branch_upkeep.publish(run, placing.onto.branch, commit, placing.onto.commit):
        await run.repo.git("reset", "--quiet", placing.onto.commit or "")
        await _take_back(run, intent)
        return None
    _open_rows(run, intent, commit)
    return Outcome("It had been made, and is now recorded.", commit)


async def _take_back(run: Run, intent: Intent) -> None:
    placing, name = intent.placing, intent.tasks[0][1].id
    require_branch(await run.repo.head(), placing.onto.branch, f"The undo of task {name}")
    if placing.writes:
        await checkpoints.save_tree(run, f"Before putting back files that the undo of {name} was moving.")
        await run.checkout.write_late([change.reversed() for change in placing.writes])
    for key, edit in _edits(run, intent).items():
        await edit.take_back(run.repo, [task for plan, task in intent.tasks if plan == key])
    run.ledger.set_fact(FACT, None)


def _open_rows(run: Run, intent: Intent, commit: str | None) -> None:
    """With no chain, a task starts with all of its attempts."""
    ledger, (first_plan, first) = run.ledger, intent.tasks[0]
    with ledger.db.transaction():
        for key, task in intent.tasks:
            ledger.put_task(TaskRow(key, task.id, "open", task.title, task.epic, task.fingerprint))
            ledger.clear_flags(key, task.id)
        if intent.note:
            Notes(ledger.db, first_plan).add(first, Kind.UNDONE, intent.note)
        ledger.set_fact(FACT, None)
    for edit in _edits(run, intent).values():
        edit.forget()
        run.undos.reopened.add(edit.file)
    for _, task in intent.tasks:
        run.bus.emit(events.TaskUndone(task=task.id, title=task.title, commit=commit and commit[:12]))
