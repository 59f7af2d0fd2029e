"""While a task waits for its turn to land, checking it on what is expected to land before it."""

from dataclasses import replace

from forge_supervisor import git
from forge_supervisor.git import Head
from forge_supervisor.git.trees import wrap
from forge_supervisor.loop.interruptions import Outdated, Stopped
from forge_supervisor.loop.job import Job
from forge_supervisor.loop.merge_queue import Spot
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.saving import resuming
from forge_supervisor.loop.steps import checking
from forge_supervisor.snapshots import Work
from forge_supervisor.task import Stage
from forge_supervisor.workspace.worktrees import Worktree, subjects_since

WAITING = (Stage.LANDING, Stage.CHECKING)


class Speculation:
    def __init__(self, run: Run, job: Job, spot: Spot) -> None:
        self._run = run
        self._job = job
        self._spot = spot
        self._passed_on = job.chain.work.baseline.commit
        self._told_of = job.chain.work.tree
        """The work as it was when those behind were last told of it."""
        self._expected: str | None = None
        """The tree that they were told to expect."""

    async def until_first(self) -> None:
        """Or until the task is sent back."""
        job, spot = self._job, self._spot
        while job.chain.stage in WAITING:
            if spot.base and spot.is_outdated:
                await self._build_on(spot.base)
            elif spot.result and not spot.is_outdated and job.chain.stage is Stage.CHECKING:
                await self._check()
            elif not spot.is_first:
                await spot.queue.changed.wait()
            else:
                if spot.result is None:
                    # It stood aside for a conflict, and its files may still lie on an earlier guess.
                    await resuming.onto_the_head(self._run, job)
                return

    async def _build_on(self, base: str) -> None:
        run, job, chain = self._run, self._job, self._job.chain
        if run.gate.stopping.is_set():
            raise Stopped
        head = await run.repo.head()
        has_passed = chain.stage is Stage.LANDING and await run.same_code(chain.work.baseline.commit, base)
        work = chain.work if has_passed else chain.real_work
        self._expected = await self._tree_of(work, base) if head.branch == work.baseline.branch else None
        await self._offer(base, base)
        if has_passed or self._expected is None:
            return
        assert isinstance(job.workspace, Worktree)
        newer = (*self._spot.titles_ahead, *await subjects_since(run.repo, self._passed_on))
        moved = await job.workspace.move_onto(work, Head(head.branch, base))
        job.record(replace(moved, onto=newer, speculative=True))
        self._told_of = job.chain.work.tree

    async def _check(self) -> None:
        try:
            await checking.check(self._run, self._job, self._spot)
        except Outdated:
            # Even if the same base comes back, the files must be laid out again.
            self._spot.offer(None, None)
        else:
            await self.tell_those_behind()

    async def tell_those_behind(self) -> None:
        """If a check, a hook or a new head has changed what will land."""
        chain = self._job.chain
        if chain.stage not in WAITING or chain.work.tree == self._told_of or not chain.work.baseline.commit:
            return
        self._told_of = chain.work.tree
        expected = await self._tree_of(chain.work, chain.work.baseline.commit)
        if expected != self._expected:
            self._expected = expected
            await self._offer(self._spot.built_on, chain.work.baseline.commit)

    async def _tree_of(self, work: Work, commit: str) -> str | None:
        """What a commit would become if the work landed on it. None for a conflict."""
        workspace = self._job.workspace
        changes = await workspace.changes_to_commit(work)
        merged = await git.replay(workspace.repo, changes, work.baseline.tree, commit)
        return None if merged.conflicts else await git.overlay(workspace.repo, commit, merged.entries)

    async def _offer(self, built_on: str | None, parent: str) -> None:
        result = self._expected and await wrap(self._run.repo, self._expected, parent, self._spot.title)
        self._spot.offer(built_on, result)
