"""Which commit did which task. It goes by trailers and by the plan that each commit holds, never by the ledger."""

import asyncio
from dataclasses import dataclass, field
from typing import Self

from forge_supervisor.context.story import Story
from forge_supervisor.git import reverting
from forge_supervisor.loop.memory import history
from forge_supervisor.loop.memory.replay import History
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.saving.resuming import alike
from forge_supervisor.plan import Plan, Plans, Task
from forge_supervisor.plan.red_steps import done_together
from forge_supervisor.plan.unticking import Untick
from forge_supervisor.store.memory import MemoryTables
from forge_supervisor.workspace.committed_plan import CommittedPlan

TITLE_IN_A_SUBJECT = 40
"""A subject may have been cut short."""


@dataclass(frozen=True)
class Origin:
    """How a task came to be done."""

    plan: str
    untick: Untick
    story: Story | None = None
    commit: str | None = None
    stands: bool = False
    """It has a commit, which nobody has reverted."""

    @property
    def task(self) -> Task:
        return self.untick.tasks[-1]


@dataclass
class Origins:
    run: Run
    head: str | None
    plans: Plans
    committed: dict[str, CommittedPlan]
    history: History
    _known: dict[Story, Origin | None] = field(default_factory=dict)

    @classmethod
    async def read(cls, run: Run, head: str | None) -> Self:
        plans = await run.plans.read(run.plan)
        files = {key: run.plans.file(plan.path) for key, plan in plans.by_key.items()}
        committed = {key: await CommittedPlan.of(run.repo, file, head) for key, file in files.items()}
        found = await asyncio.to_thread(history.read, run.project.top, head) if head else History()
        return cls(run, head, plans, committed, found)

    def is_plan(self, path: str) -> bool:
        return any(path in each for each in self.committed.values())

    async def of_commit(self, commit: str) -> list[Origin]:
        """Several for a squash, and none unless all of it is tasks of our plans."""
        found = [await self._of(story, commit) for story, c in self.history.standing.items() if c == commit]
        return list(filter(None, found)) if all(found) else []

    async def of_task(self, key: str, task: Task) -> Origin:
        unit = done_together(self.plans.by_key[key], task)
        ids = {step.id for step in unit}
        # The title finds a task that has been renumbered.
        title = task.title[:TITLE_IN_A_SUBJECT]
        titled = await reverting.mentioning(self.run.repo, self.head, title) if self.head else set()
        for commits in (self.history.standing, self.history.reverted):
            for story, commit in reversed(commits.items()):
                origin = await self._of(story, commit) if story.task in ids or commit in titled else None
                if origin and origin.plan == key and task in origin.untick.tasks:
                    return origin
        # Its tick may not be committed, and then the head says how its marks were spelled.
        before = await self.committed[key].at(self.head) if self.head else None
        steps = unit if unit[-1] == task else [task]
        return Origin(key, Untick(tuple(steps), before, self._lessons_in_ledger(key, task)))

    async def _of(self, story: Story, commit: str) -> Origin | None:
        if story not in self._known:
            self._known[story] = await self._look_for(story, commit)
        return self._known[story]

    async def _look_for(self, story: Story, commit: str) -> Origin | None:
        stands = story in self.history.standing
        for key, plan in self.plans.by_key.items():
            after, before = await self.committed[key].at(commit), await self.committed[key].at(f"{commit}^")
            if after:
                task = _ticked(story.task, before, after, plan)
            else:
                task = await self._in_uncommitted_plan(story, commit, key)
            if task:
                lessons = story.lessons or self._lessons_in_ledger(key, task)
                if not lessons and story.plan is None and before and after:
                    # An older release told them only to the plan.
                    lessons = tuple(each for each in after.patterns if each not in before.patterns)
                return Origin(key, Untick(_steps(plan, task, before), before, lessons), story, commit, stands)
        return None

    async def _in_uncommitted_plan(self, story: Story, commit: str, key: str) -> Task | None:
        plan = self.plans.by_key[key]
        task = plan.get(story.task)
        if task is None or story.plan not in (None, self.run.project.plan_name(plan.path)):
            return None
        row = self.run.ledger.task(key, task.id)
        if row and row.commit == commit:
            return task if alike(row.title, task.title) else None
        subject = await reverting.describe(self.run.repo, commit)
        return task if task.title[:TITLE_IN_A_SUBJECT].rstrip(".").lower() in subject.lower() else None

    def _lessons_in_ledger(self, key: str, task: Task) -> tuple[str, ...]:
        remarks = MemoryTables(self.run.ledger.db).remarks()
        return tuple(r.text for r in remarks if (r.plan, r.task, r.kind) == (key, task.id, "lesson"))


def _ticked(name: str, before: Plan | None, after: Plan, now: Plan) -> Task | None:
    """The task that a commit ticked under this id, in the plan as it is now. Ids get reused."""
    then = after.get(name)
    if then is None or then.state != "done":
        return None
    earlier = before and before.find(then)
    if earlier and earlier.state == "done" and earlier.title == then.title:
        return None
    found, namesakes = now.find(then), [task for task in now.tasks if task.title == then.title]
    if found in namesakes:
        return found
    if len(namesakes) == 1:
        return namesakes[0]
    return found if found and alike(then.title, found.title) else None


def _steps(plan: Plan, task: Task, before: Plan | None) -> tuple[Task, ...]:
    """The task, after the red steps that were still open when it ran."""
    unit = done_together(plan, task)
    red = unit[:-1] if unit[-1] == task else []
    was_done = [step for step in red if before and (old := before.find(step)) and old.state == "done"]
    return (*(step for step in red if step not in was_done), task)
