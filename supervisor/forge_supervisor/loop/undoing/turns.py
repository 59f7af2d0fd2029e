"""When an undo may be made. One that must wait is on record, so a stop or a crash does not lose it."""

import asyncio
import contextlib
from dataclasses import asdict

from forge_supervisor import events
from forge_supervisor.errors import ForgeError, StorageError
from forge_supervisor.loop import branch_upkeep
from forge_supervisor.loop.interruptions import Stopped
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.undoing import making, message, scope
from forge_supervisor.loop.undoing.origins import Origins
from forge_supervisor.loop.undoing.scope import Scope
from forge_supervisor.loop.undos import Outcome, Wish
from forge_supervisor.text import some
from forge_supervisor.workspace.safety import Finding

FACT, VERSION = "undos_waiting", 1
PATIENCE = 10
"""How many seconds a command waits for its undo's turn, before it answers that it is waiting."""


def _waiting(run: Run) -> list[Wish]:
    stored = run.ledger.fact(FACT, {"version": VERSION, "wishes": []})
    if stored["version"] > VERSION:
        raise StorageError("A newer forge-supervisor left an undo waiting.", "Upgrade forge-supervisor.")
    return [Wish(**each) for each in stored["wishes"]]


def _keep(run: Run, wishes: list[Wish]) -> None:
    run.ledger.set_fact(FACT, {"version": VERSION, "wishes": list(map(asdict, wishes))})


def _others(run: Run, wish: Wish) -> list[Wish]:
    return [each for each in _waiting(run) if (each.plan, each.task) != (wish.plan, wish.task)]


def is_waiting(run: Run) -> bool:
    return bool(_waiting(run))


async def ask(run: Run, wish: Wish) -> Outcome:
    async with run.undos.turn:
        if outcome := await _attempt(run, wish):
            return outcome
        _keep(run, [*_others(run, wish), wish])
        heard = run.undos.listeners[wish] = asyncio.Future[Outcome]()
    run.gate.nudge()
    try:
        with contextlib.suppress(TimeoutError, Stopped):
            return await run.gate.unless_stopped(asyncio.wait_for(heard, PATIENCE))
    finally:
        run.undos.listeners.pop(wish, None)
    running = some([run.name_of(job.chain.task.id) for job in run.jobs])
    work = f"task {running}" if running else "the work in your checkout"
    said = f"Task {run.name_of(wish.task)} will be undone as soon as {work} has ended. No task starts before that."
    return Outcome(said, waiting=True)


async def _attempt(run: Run, wish: Wish) -> Outcome | None:
    """None if it has to wait. A refusal does not wait."""
    # The scheduler starts nothing from a reading of the plan that is older than a nudge.
    run.gate.nudge()
    in_use = run.undos.checkout.locked()
    async with contextlib.nullcontext() if in_use else run.undos.checkout, run.landing:
        await branch_upkeep.before_commit(run)
        found = await _scope(run, wish)
        if found.why and not wish.with_dependants:
            return Outcome(message.about_dependants(found), dependants=found.dependants())
        if in_use or any((job.workspace.plan.key, job.chain.task.id) in found.begun for job in run.jobs):
            return None
        try:
            return await making.make(run, found, wish.note)
        finally:
            run.gate.nudge()


async def _scope(run: Run, wish: Wish) -> Scope:
    origins = await Origins.read(run, (await run.repo.head()).commit)
    plan, name = origins.plans.by_key.get(wish.plan), run.plans.latest.name(wish.plan, wish.task)
    task = plan.get(wish.task) if plan else None
    if task is None:
        raise ForgeError(f"Task {name} is no longer in the plan.")
    if not scope.is_done(run, wish.plan, task):
        origin = await origins.of_task(wish.plan, task)
        state = "has been undone already" if origin.commit and not origin.stands else "is not done"
        fix = "`skip` keeps it from running, and `tell --task` adds to its brief."
        raise ForgeError(f"Task {name} {state}, so there is nothing to undo.", fix)
    return await scope.work_out(run, origins, wish.plan, task)


async def between_tasks(run: Run, *, idle: bool) -> None:
    """Wait for an undo that is being made. If no task is running, make those that were waiting."""
    async with run.undos.turn:
        for wish in _waiting(run) if idle else ():
            await _catch_up(run, wish)
            _keep(run, _others(run, wish))


async def _catch_up(run: Run, wish: Wish) -> None:
    try:
        outcome = await _attempt(run, wish)
        assert outcome is not None
    except ForgeError as error:
        if making.on_record(run):
            raise
        _tell(run, wish, error)
    else:
        _tell(run, wish, outcome)


def _tell(run: Run, wish: Wish, result: Outcome | ForgeError) -> None:
    """The command that asked, if it still listens. Else a refusal becomes a flag, so that it is seen."""
    listener = run.undos.listeners.get(wish)
    if listener and not listener.done():
        if isinstance(result, ForgeError):
            listener.set_exception(result)
        else:
            listener.set_result(result)
    elif isinstance(result, Outcome) and result.undone:
        run.bus.emit(events.Notice(task=wish.task, message=result.message))
    else:
        why = result.message if isinstance(result, Outcome) else str(result)
        run.bus.emit(Finding("undo_refused", f"It was not undone. {why}").event(wish.plan, wish.task, None))


async def recover(run: Run) -> None:
    """Settle an undo that was cut off."""
    async with run.undos.turn:
        if (intent := making.on_record(run)) is None:
            return
        key, task = intent.tasks[0]
        if outcome := await making.settle(run):
            _keep(run, _others(run, Wish(key, task.id)))
        action = outcome.message if outcome else "It had not been made, and is taken back."
        run.bus.emit(events.Recovered(task=task.id, action=f"Its undo was cut off. {action}"))
