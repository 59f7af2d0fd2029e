"""Working through the plan until it is done or stuck."""

import math
import shlex
from dataclasses import dataclass
from enum import StrEnum

from forge_supervisor import events
from forge_supervisor.errors import Exit
from forge_supervisor.loop import budgets, checkpoints, memory, review, startup
from forge_supervisor.loop.chain import Chain
from forge_supervisor.loop.interruptions import OverBudget, Withdrawn
from forge_supervisor.loop.job import open_job
from forge_supervisor.loop.picking import Queue, line_up
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.workspace import Workspace
from forge_supervisor.plan import Plan, Task
from forge_supervisor.text import plural

PRUNE_EVERY = 100


class Cause(StrEnum):
    DONE = "done"
    MAX_TASKS = "max_tasks"
    BLOCKED = "blocked"
    BREAKER = "breaker"
    BUDGET = "budget"
    STOPPED = "stopped"


@dataclass(frozen=True)
class Result:
    exit_code: Exit
    cause: Cause
    message: str


class Scheduler:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.done = 0
        self._blocked_in_a_row = 0
        self._started = False
        self._counts: dict[str, int] = {}

    def verify_again(self) -> None:
        """The settings have changed."""
        self._started = False

    def _report(self, plan: Plan, queue: Queue) -> None:
        if queue.counts != self._counts:
            self._counts = queue.counts
            self.run.emit(events.Progress(tasks=queue.counts))
            budgets.report_epic(self.run, plan, queue.ready[0].epic if queue.ready else self.run.epic)

    async def work_through(self) -> Result:
        run = self.run
        try:
            while True:
                run.gate.check()
                plan = await run.plan.read()
                self._close_settled(plan)
                queue = line_up(
                    plan, run.epic, run.ledger.unfinished(run.plan.key), keep_going=run.settings.keep_going
                )
                self._report(plan, queue)
                if result := self._reason_to_end(queue):
                    return result
                if await run.gate.admit():
                    continue
                if not self._started:
                    await startup.before_first_task(run, plan, queue.ready)
                    self._started = True
                    continue
                await self._work_on(plan, queue.ready[0])
        except OverBudget as spent:
            run.emit(events.BudgetSpent(message=str(spent)))
            return Result(Exit.TASKS_LEFT, Cause.BUDGET, str(spent))

    def _reason_to_end(self, queue: Queue) -> Result | None:
        settings = self.run.settings
        if self._blocked_in_a_row >= settings.breaker and queue.ready:
            failed = plural(self._blocked_in_a_row, "task")
            message = f"The breaker tripped: {failed} in a row failed. Look for a shared cause."
            self._blocked_in_a_row = 0
            self.run.emit(events.BreakerTripped(message=message))
            return Result(Exit.TASKS_LEFT, Cause.BREAKER, message)
        if self.done >= (settings.max_tasks or math.inf) and (queue.ready or not queue.blocked):
            return Result(Exit.OK, Cause.MAX_TASKS, f"Stopped after {plural(self.done, 'task')}, as asked.")
        if queue.ready:
            return None
        if not queue.blocked:
            return Result(
                Exit.OK, Cause.DONE, f"No task is open{f' in epic {self.run.epic}' if self.run.epic else ''}."
            )
        lines = [
            f"Task {row.id} is blocked: {row.reason}\n  Then: forge-supervisor retry {shlex.quote(row.id)}"
            for row in queue.blocked
        ]
        return Result(Exit.TASKS_LEFT, Cause.BLOCKED, "\n".join(lines))

    def _close_settled(self, plan: Plan) -> None:
        """A task that a person has ticked needs nothing more from us."""
        for row in self.run.ledger.unfinished(self.run.plan.key):
            if (task := plan.get(row.id)) and task.state == "done":
                row.state, row.reason, row.chain = "done", "Ticked by hand.", None
                self.run.ledger.put_task(row)

    async def _work_on(self, plan: Plan, task: Task) -> None:
        run, workspace = self.run, Workspace.in_place(self.run)
        if run.settings.keep_going:
            await self._shelve_blocked(workspace, but=task)
        try:
            ticked = await (await open_job(workspace, plan, task)).work()
        except Withdrawn as withdrawn:
            run.emit(events.Caution(task=task.id, message=str(withdrawn)))
            return
        self._blocked_in_a_row = 0 if ticked else self._blocked_in_a_row + 1
        if ticked:
            self.done += 1
            await self._after_tick(task)
        elif run.settings.keep_going:
            await self._shelve_blocked(workspace, but=None)

    async def _shelve_blocked(self, workspace: Workspace, but: Task | None) -> None:
        run = self.run
        for row in run.ledger.unfinished(run.plan.key):
            if (
                row.state == "blocked"
                and row.chain
                and not row.chain["shelved"]
                and not (but and but.id == row.id)
            ):
                chain = Chain.load(row.chain)
                await workspace.resume(chain)
                number = await checkpoints.save_chain(workspace, chain, f"Shelved: {row.reason}")
                await workspace.shelve(chain)
                message = f"Its changes are shelved in checkpoint {number}. `retry` brings them back."
                run.emit(events.Notice(task=row.id, message=message))

    async def _after_tick(self, task: Task) -> None:
        run = self.run
        plan = await run.plan.read()
        budgets.report_epic(run, plan, task.epic)
        if (
            task.epic
            and task.epic in plan.epics
            and not any(t.epic == task.epic and t.state == "open" for t in plan.tasks)
        ):
            following = memory.next_epic(plan, task.epic)
            budget = budgets.epic_budget(run, plan, following.id) if following else None
            path = memory.write_epic_handoff(
                run.ledger, run.state, run.plan.key, plan, task.epic, run.prompts, run.project.top, budget
            )
            run.emit(events.EpicDone(epic=task.epic, handoff=run.project.show(path)))
            if plan.epics[task.epic].checklist:
                await review.review_epic(Workspace.in_place(run), plan.epics[task.epic])
        if self.done % PRUNE_EVERY == 0:
            await checkpoints.prune(run)
