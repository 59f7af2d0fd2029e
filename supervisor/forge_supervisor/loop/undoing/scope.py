"""What an undo takes with it, and the tree that is left. It reads commits and trees, and changes nothing."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field

from forge_supervisor import git
from forge_supervisor.errors import GitError
from forge_supervisor.git import reverting
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.undoing.origins import Origin, Origins
from forge_supervisor.plan import Plan, Task, declared_prerequisites
from forge_supervisor.plan.unticking import untick
from forge_supervisor.store.standing import standing
from forge_supervisor.task import Chain
from forge_supervisor.text import one_line, some

Name = tuple[str, str]
"""A plan's key and a task's id."""


@dataclass
class Scope:
    origins: Origins
    done: dict[Name, Origin] = field(default_factory=dict)
    """The task that was asked for comes first."""
    begun: dict[Name, Chain] = field(default_factory=dict)
    """The dependants that are running or half done."""
    why: dict[Name, str] = field(default_factory=dict)
    """For each dependant."""
    commits: list[str] = field(default_factory=list)
    """Newest first."""
    tree: str = ""
    """The head's, without those commits. Its plans are as they were."""

    @property
    def first(self) -> Origin:
        return next(iter(self.done.values()))

    def name(self, name: Name) -> str:
        return self.origins.plans.name(*name)

    def dependants(self) -> tuple[dict[str, str], ...]:
        titles = {name: each.task.title for name, each in (self.done | self.begun).items()}
        return tuple(
            {"id": self.name(name), "title": titles[name], "why": why} for name, why in self.why.items()
        )

    def unticked(self, key: str, plan: Plan) -> bytes:
        """Later tasks first, so that each comes back ahead of those after it."""
        own = sorted((each for each in self.done.values() if each.plan == key), key=lambda e: -e.task.line)
        return untick(plan, [each.untick for each in own], bookkeeping=self.origins.run.settings.bookkeeping)

    @property
    def plan_keys(self) -> list[str]:
        return list(dict.fromkeys(key for key, _ in self.done))

    async def with_boxes_open(self, tree: str) -> str:
        """A plan is edited, never reverted: the lines around a box have changed since."""
        for key in self.plan_keys:
            committed = self.origins.committed[key]
            if plan := await committed.at(tree):
                tree = await committed.edited(
                    tree, plan.raw, await asyncio.to_thread(self.unticked, key, plan)
                )
        return tree


def is_done(run: Run, key: str, task: Task) -> bool:
    return standing(task, run.ledger.task(key, task.id)) == "done"


async def work_out(run: Run, origins: Origins, key: str, task: Task) -> Scope:
    """Raises GitError if a commit that is no task's is in the way."""
    first = await origins.of_task(key, task)
    scope, begun = Scope(origins, {(key, first.task.id): first}), await _begun(run)
    size = 0
    while size != (size := len(scope.done) + len(scope.begun)):
        await _add_stated(run, scope, begun)
        await _add_conflicting(run, scope)
    await _add_conflicting_work(run, scope, begun)
    return scope


async def _begun(run: Run) -> dict[Name, Chain]:
    begun = {(job.workspace.plan.key, job.chain.task.id): job.chain for job in run.jobs}
    for row in run.ledger.unfinished():
        chain = row.chain
        if (
            chain
            and row.state != "skipped"
            and await git.diff(run.repo, chain.work.baseline.tree, chain.work.tree)
        ):
            begun.setdefault((row.plan, row.id), chain)
    return begun


def _add(scope: Scope, origin: Origin, why: str) -> None:
    name = origin.plan, origin.task.id
    if name not in scope.done:
        scope.done[name], scope.why[name] = origin, why


async def _add_stated(run: Run, scope: Scope, begun: dict[Name, Chain]) -> None:
    for key in scope.plan_keys:
        plan = scope.origins.plans.by_key[key]
        needed_by = defaultdict(list)
        for name, needs in declared_prerequisites(plan).items():
            for need in needs:
                needed_by[need].append(name)
        reached = [task.id for each in scope.done.values() if each.plan == key for task in each.untick.tasks]
        seen = set(reached)
        for need in reached:
            for task in filter(None, (plan.get(name) for name in needed_by[need] if name not in seen)):
                reached.append(task.id)
                seen.add(task.id)
                why = f"depends on {scope.name((key, need))}"
                if is_done(run, key, task):
                    _add(scope, await scope.origins.of_task(key, task), why)
                elif chain := begun.get((key, task.id)):
                    scope.begun[key, task.id], scope.why[key, task.id] = chain, f"is under way, and {why}"


async def _add_conflicting(run: Run, scope: Scope) -> None:
    repo, origins = run.repo, scope.origins
    head = await repo.tree_of(origins.head)
    owners = {each.commit: name for name, each in scope.done.items() if each.commit and each.stands}
    for commit, name in owners.items():
        for origin in await origins.of_commit(commit):
            _add(scope, origin, f"is in one commit with {scope.name(name)}")
    scope.commits = await reverting.newest_first(repo, head, owners)
    scope.tree, conflicts = await reverting.revert(repo, head, scope.commits, origins.is_plan)
    if not conflicts:
        return
    # A task that was undone, and its undoing, cancel out.
    gone = {
        *owners,
        *origins.history.reverted.values(),
        *await reverting.mentioning(repo, head, reverting.REVERTS),
    }
    size = len(scope.done)
    for conflict in conflicts:
        earlier = scope.name(owners[conflict.commit])
        blamed = await reverting.in_the_way(repo, head, conflict, gone)
        for commit in blamed:
            if not (tasks := await origins.of_commit(commit)):
                raise await _refusal(run, earlier, conflict.path, [commit])
            for origin in tasks:
                _add(scope, origin, f"changed the same lines of {conflict.path} as {earlier}")
    if len(scope.done) == size:
        blamed = await reverting.in_the_way(repo, head, conflicts[0], owners)
        raise await _refusal(run, scope.name(owners[conflicts[0].commit]), conflicts[0].path, blamed)


async def _refusal(run: Run, name: str, path: str, commits: list[str]) -> GitError:
    named = some([one_line(await reverting.describe(run.repo, commit)) for commit in commits])
    later = f"the commit {named}" if named else "later commits"
    cause = f"Task {name} cannot be undone: {later} changed the same lines of {path}. Nothing was changed."
    return GitError(cause, "Revert that first, or add a task that takes the work out.")


async def _add_conflicting_work(run: Run, scope: Scope, begun: dict[Name, Chain]) -> None:
    repo, head = run.repo, await run.repo.tree_of(scope.origins.head)
    for name, chain in begun.items():
        start = chain.work.baseline.tree
        changes = [
            c for c in await git.diff(repo, start, chain.work.tree) if not scope.origins.is_plan(c.path)
        ]
        already = (await git.replay(repo, changes, start, head)).conflicts
        paths = [
            p for p in (await git.replay(repo, changes, start, scope.tree)).conflicts if p not in already
        ]
        if paths and name not in scope.begun:
            scope.begun[name], scope.why[name] = (
                chain,
                f"is under way, and changes the same lines of {some(paths)}",
            )
