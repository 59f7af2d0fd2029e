"""Working through the plan, up to `jobs` tasks at a time, until it is done or stuck."""

import asyncio
import contextlib
import math
from dataclasses import replace

from forge_supervisor import events
from forge_supervisor.agents.runner import Order
from forge_supervisor.errors import Exit
from forge_supervisor.loop import branching, collecting, epics, startup, undoing
from forge_supervisor.loop.driver import drive
from forge_supervisor.loop.gate import NAP
from forge_supervisor.loop.interruptions import OverBudget, Vanished, Withdrawn
from forge_supervisor.loop.queue import Queue, line_up
from forge_supervisor.loop.results import Cause as Cause
from forge_supervisor.loop.results import Result as Result
from forge_supervisor.loop.results import Setbacks
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.saving import checkpoints, resuming
from forge_supervisor.plan import Plan, Task
from forge_supervisor.store import BY_HAND, TaskRow
from forge_supervisor.store.standing import FOR_A_PERSON, question_of, what_to_type
from forge_supervisor.task import OldFailure, Stage
from forge_supervisor.text import one_line, plural, some
from forge_supervisor.work import old_failures
from forge_supervisor.workspace import PlanFile

PRUNE_EVERY = 100


def _about_blocked(run: Run, queue: Queue) -> list[str]:
    lines = []
    for row in queue.blocked:
        lines.append(f"Task {run.name_of(row.id)} is blocked: {row.reason}")
        if row.chain and row.chain.place.shelved:
            lines.append(f"  Its work is in checkpoint {row.chain.checkpoint}.")
        lines.append(f"  Then: {what_to_type(run.name_of(row.id), row.reason, question_of(row))}")
    for task in queue.for_person:
        lines.append(f"Task {run.name_of(task.id)} waits for a person: {one_line(task.title)}")
        lines.append(f"  Then: {what_to_type(run.name_of(task.id), FOR_A_PERSON)}")
    if queue.for_person and queue.waiting and not run.settings.keep_going:
        lines.append("  With --keep-going, the tasks after it would not wait.")
    return lines


class Scheduler:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.done = 0
        self._running: dict[str, asyncio.Task[None]] = {}
        self._collecting: set[asyncio.Task[None]] = set()
        """Those that only wait for a session which an earlier supervisor sent to a worker."""
        self._blocked_in_a_row = 0
        self._met_old_failure = False
        self._vanished: list[str] = []
        self._verified = False
        self._counts: dict[str, int] = {}
        self._open_epics: set[str | None] = set()

    def verify_again(self) -> None:
        """The settings have changed."""
        self._verified = False

    async def work_through(self) -> Result:
        return await branching.work_through(self.run, self._work_through_plans)

    async def _work_through_plans(self) -> Result:
        """The plans in order. They are listed anew after each, since more may have come."""
        run, setbacks = self.run, Setbacks()
        tried: set[PlanFile] = set()
        while file := await self._next_plan(tried):
            tried.add(file)
            self._verified = self._verified and file is run.plan
            run.turn_to(file)
            result = await self._work_through_plan()
            tried -= run.undos.reopened - {file}
            run.undos.reopened.clear()
            if ending := setbacks.add(result, keep_going=run.settings.keep_going):
                return ending
        return setbacks.at_the_end() or self._all_done()

    async def _next_plan(self, tried: set[PlanFile]) -> PlanFile | None:
        run = self.run
        if tried and not run.plans.several:
            return None
        found = await run.plans.read(run.plan)
        for note in found.notes:
            run.bus.caution(note)
        if not run.plans.several:
            return run.plan
        for key, plan in found.with_epic(run.epic).items():
            file = run.plans.file(plan.path)
            is_open = any(task.state == "open" for task in plan.select(run.epic))
            if file not in tried and (is_open or run.ledger.unfinished(key)):
                return file
        return None

    async def _work_through_plan(self) -> Result:
        try:
            await self._clear_worktrees()
            for chain in await collecting.left_with_workers(self.run):
                self._running[chain.task.id] = asyncio.create_task(collecting.collect(self.run, chain))
            self._collecting = set(self._running.values())
            return await self._schedule()
        except OverBudget as spent:
            self.run.bus.emit(events.BudgetSpent(message=str(spent)))
            return Result(Exit.TASKS_LEFT, Cause.BUDGET, str(spent))
        finally:
            await self._drain()
            await self._clear_worktrees()

    async def _clear_worktrees(self) -> None:
        """One whose work is not under a ref yet stays."""
        chains = [row.chain for row in self.run.ledger.unfinished() if row.chain]
        await self.run.pool.clear(
            [c.place.worktree for c in chains if c.place.worktree and c.stage is Stage.WORKING]
        )

    async def _schedule(self) -> Result:
        run = self.run
        while True:
            run.gate.check()
            await undoing.between_tasks(run, idle=not self._running)
            await branching.between_tasks(run, idle=not self._running)
            nudged, plan = run.gate.nudged, await run.plan.read()
            run.withhold_tokens_for(plan)
            queue = self._line_up(plan)
            for row in queue.blocked:
                # A blocked task's changes make way for the next task.
                if run.settings.keep_going and row.chain and not row.chain.place.shelved:
                    row.chain = await resuming.shelve(run, row.chain, f"Shelved: {row.reason}")
            self._call_for_a_person(queue)
            starting = queue.ready[: self._places()]
            if not starting and not self._running:
                if nudged.is_set():
                    continue
                return self._result(queue)
            if not self._running and await run.gate.admit():
                continue
            if starting and not self._verified:
                async with run.undos.checkout:
                    await startup.before_first_task(run, plan, queue.ready + queue.waiting)
                self._verified = True
                continue
            held = self._running and await run.gate.hold()
            if not (held or nudged.is_set() or undoing.is_waiting(run)):
                self._running |= {
                    task.id: asyncio.create_task(self._take_on(plan, task)) for task in starting
                }
            await self._until_a_change(nudged)

    def _line_up(self, plan: Plan) -> Queue:
        run = self.run
        rows = [self._reopened(plan, row) for row in run.ledger.unfinished(run.plan.key)]
        for row in rows:
            # While a job runs, a tick may be its agent's, and about to be taken back.
            if not self._running and (task := plan.get(row.id)) and task.state == "done":
                row.state, row.reason, row.chain = "done", BY_HAND, None
                run.ledger.put_task(row)
        # A job follows its task through rewording, so its id may no longer be the one that it started with.
        running = {*self._running, *(job.chain.task.id for job in run.jobs)}
        if run.only_epicless:
            plan = replace(plan, tasks=tuple(task for task in plan.tasks if task.epic is None))
        queue = line_up(plan, run.epic, rows, keep_going=run.settings.keep_going, running=running)
        if queue.counts != self._counts:
            self._counts = queue.counts
            run.bus.emit(events.Progress(tasks=queue.counts))
            run.budgets.report_epic(plan, queue.ready[0].epic if queue.ready else run.epic)
        return queue

    def _call_for_a_person(self, queue: Queue) -> None:
        for task in queue.for_person:
            event = events.TaskBlocked(task=task.id, title=task.title, reason=FOR_A_PERSON)
            self.run.bus.emit_once(f"a person for {self.run.plan.key}:{task.id}", event)

    def _reopened(self, plan: Plan, row: TaskRow) -> TaskRow:
        """A task is taken up again where what stood in its way is gone."""
        run, chain, task = self.run, row.chain, plan.get(row.id)
        if chain is None or task is None or row.state == "skipped" or self._running:
            return row
        unit = plan.get(task.runs_with or "")
        if unit and run.ledger.task(row.plan, unit.id) is None:
            # It was begun alone, before a step followed it. Its work is now the unit's.
            reopened = replace(row, id=unit.id, title=unit.title, state="open", reason="")
        elif (
            row.state == "blocked"
            and run.settings.allow_failing
            and chain.effort.old_failure is OldFailure.TESTS
        ):
            reopened = replace(row, state="open", reason="")
        else:
            return row
        with run.ledger.db.transaction():
            if reopened.id != row.id:
                run.ledger.forget_task(row.plan, row.id)
            run.ledger.put_task(reopened)
        return reopened

    def _places(self) -> int:
        settings = self.run.settings
        # A reload may have raised `jobs` while a task is at work in the user's own checkout.
        in_place = any(not job.workspace.isolated for job in self.run.jobs)
        tripped = self._met_old_failure or self._blocked_in_a_row >= settings.breaker
        at_work = not self._collecting.issuperset(self._running.values())
        if tripped or in_place or (at_work and not self._verified):
            return 0
        return int(
            max(0, min(settings.jobs, (settings.max_tasks or math.inf) - self.done) - len(self._running))
        )

    async def _until_a_change(self, nudged: asyncio.Event) -> None:
        """Raises what a job raised."""
        nudge = asyncio.create_task(nudged.wait())
        spare = len(self._running) < self.run.settings.jobs
        await asyncio.wait(
            [nudge, *self._running.values()],
            timeout=NAP if spare else None,
            return_when=asyncio.FIRST_COMPLETED,
        )
        nudge.cancel()
        for name in [name for name, job in self._running.items() if job.done()]:
            self._running.pop(name).result()

    async def _drain(self) -> None:
        """Whatever ends the round ends every job, each with its checkpoint."""
        if self._running:
            with self.run.gate.draining():
                self.run.live.order(Order.STOP, "The supervisor is stopping its work.")
                await asyncio.gather(*self._running.values(), return_exceptions=True)
            self._running.clear()

    def _result(self, queue: Queue) -> Result:
        run = self.run
        about_blocked = _about_blocked(run, queue)
        met_old_failure, self._met_old_failure = self._met_old_failure, False
        if queue.ready and met_old_failure:
            message = "Stopped: a check that was failing before the run would block every task."
            run.bus.emit(events.BreakerTripped(message=message))
            return Result(Exit.TASKS_LEFT, Cause.BREAKER, "\n".join([message, *about_blocked]))
        if queue.ready and self._blocked_in_a_row >= run.settings.breaker:
            failed, self._blocked_in_a_row = plural(self._blocked_in_a_row, "task"), 0
            message = f"The breaker tripped: {failed} in a row failed. Look for a shared cause."
            run.bus.emit(events.BreakerTripped(message=message))
            return Result(Exit.TASKS_LEFT, Cause.BREAKER, message)
        if self.done >= (run.settings.max_tasks or math.inf) and (queue.ready or not about_blocked):
            return Result(Exit.OK, Cause.MAX_TASKS, f"Stopped after {plural(self.done, 'task')}, as asked.")
        if about_blocked:
            return Result(Exit.TASKS_LEFT, Cause.BLOCKED, "\n".join(about_blocked))
        if queue.waiting:
            names = some([task.id for task in queue.waiting])
            message = f"These wait for a task in another epic, or for each other: {names}. See `forge-supervisor lint`."
            return Result(Exit.TASKS_LEFT, Cause.BLOCKED, message)
        if vanished := self._vanished:
            self._vanished = []
            return Result(Exit.TASKS_LEFT, Cause.BLOCKED, "\n".join(vanished))
        return self._all_done()

    def _all_done(self) -> Result:
        where = f" in epic {self.run.epic}" if self.run.epic else ""
        return Result(Exit.OK, Cause.DONE, f"No task is open{where}.")

    async def _take_on(self, plan: Plan, task: Task) -> None:
        """While a task has the user's checkout, an undo waits."""
        async with contextlib.nullcontext() if self.run.isolated else self.run.undos.checkout:
            await self._work_on(plan, task)

    async def _work_on(self, plan: Plan, task: Task) -> None:
        run = self.run
        self._open_epics.add(task.epic)
        async with startup.workspace_for_a_task(run) as workspace:
            job = await resuming.take_up(run, workspace, plan, task)
            try:
                await drive(run, job)
            except Withdrawn as withdrawn:
                run.bus.emit(events.Caution(task=task.id, message=str(withdrawn)))
                if isinstance(withdrawn, Vanished):
                    self._vanished.append(str(withdrawn))
                return
        if job.chain.stage is Stage.BLOCKED:
            self._blocked_in_a_row += 1
            self._met_old_failure |= job.chain.effort.old_failure is not None
            return
        old_failures.keep_only(run.ledger, dict(job.chain.vetting.left_failing))
        self._blocked_in_a_row = 0
        self.done += 1
        if self.done % PRUNE_EVERY == 0:
            await checkpoints.prune(run)
        if task.epic is not None:
            await self._after_tick(task.epic)

    async def _after_tick(self, epic: str) -> None:
        run = self.run
        # Under the lock, no tick in the plan is one that may yet be taken back.
        async with run.landing:
            plan = await run.plan.read()
        run.budgets.report_epic(plan, epic)
        left = any(task.epic == epic and task.state == "open" for task in plan.tasks)
        if epic in self._open_epics and epic in plan.epics and not left:
            self._open_epics.remove(epic)
            await epics.conclude(run, plan, epic)
