"""Where a branch stands, by its commits, its plan and the ledger. It blocks, so it is called in a thread."""

from collections.abc import Sequence
from dataclasses import dataclass

from forge_supervisor.config import Settings
from forge_supervisor.context.story import Story
from forge_supervisor.daemon.hosting.description import Done, Left
from forge_supervisor.daemon.hosting.feedback import Source, source_of
from forge_supervisor.loop.branches import names, refs
from forge_supervisor.loop.branches.view import viewing
from forge_supervisor.loop.memory import history
from forge_supervisor.loop.request import read_plans
from forge_supervisor.plan import Plans, Task
from forge_supervisor.project import Project, git_names
from forge_supervisor.store import Ledger, StateFolder
from forge_supervisor.store.standing import FOR_A_PERSON, standing

_CHECKS = (
    "SELECT command, status FROM checks JOIN sessions ON id = session"
    " WHERE plan = ? AND task = ? AND session = ? ORDER BY checks.rowid"
)
_COST = "SELECT total(cost) FROM sessions WHERE plan = ? AND task = ?"


@dataclass(frozen=True)
class Fix:
    """A task that was made from feedback."""

    source: Source
    state: str
    done: Done | None
    """Once its commit is pushed."""


@dataclass(frozen=True)
class Survey:
    commits: list[str]
    """Those that are pushed and that the base lacks, newest first."""
    all_pushed: bool
    done: list[Done]
    left: list[Left]
    fixes: list[Fix]
    plan: str
    epic: str | None
    """With `plan`, where a new task goes so that it lands on this branch."""
    epic_title: str

    @property
    def finished(self) -> bool:
        return self.all_pushed and bool(self.done) and all(task.state == "skipped" for task in self.left)


def survey(
    users: Project, settings: Settings, epic: str | None, branch: str, pushed: str, merged: Sequence[str]
) -> Survey:
    """`epic` is the one that the run was asked for. What the `merged` revisions hold is left out."""
    setting = settings.commit.branch
    with Ledger(StateFolder(users.state)) as ledger:
        with viewing(users, settings, ledger, branch) as project:
            plans = read_plans(project, settings, ledger)
            keys = {project.plan_name(plan.path): key for key, plan in plans.by_key.items()}
        tasks = [
            (key, task)
            for key, plan in plans.by_key.items()
            for task in plan.tasks
            if not task.runs_with and (not setting or names.name_for(setting, task.epic) == branch)
        ]
        rows = {(row.plan, row.id): row for row in ledger.unfinished()}
        states = {(key, task.id): standing(task, rows.get((key, task.id))) for key, task in tasks}
        # The tip is read after the plan, so that a task which the plan calls done is in it.
        tip = refs.tip_of(users, branch, settings.commit.remote) or pushed
        commits = _commits(users, pushed, merged)
        in_pull, done = set(commits), dict[tuple[str, str], Done]()
        for story, commit in history.read(users.top, f"refs/heads/{branch}").standing.items():
            if commit in in_pull:
                key = keys.get(story.plan or "", story.plan or "")
                done[key, story.task] = _done(ledger, plans, key, story, commit)
    left = []
    for key, task in tasks:
        state, row = states[key, task.id], rows.get((key, task.id))
        if state != "done" and task.state != "skipped" and epic in (None, task.epic):
            reason = FOR_A_PERSON if task.for_person else row.reason if row else ""
            left.append(Left(plans.name(key, task.id), task.title, state, reason))
    fixes = [
        Fix(source, states[key, task.id], done.get((key, task.id)))
        for key, task in tasks
        if (source := source_of(task))
    ]
    own = [(key, task) for key, task in tasks if (key, task.id) in done] or tasks
    key = own[-1][0] if own else next(iter(plans.by_key))
    if epic is None and own and setting and names.is_template(setting):
        epic = own[-1][1].epic
    all_pushed = not _commits(users, tip, [pushed])
    return Survey(
        commits, all_pushed, list(done.values()), left, fixes, key, epic, _title(plans, tasks, epic)
    )


def _commits(users: Project, tip: str, without: Sequence[str]) -> list[str]:
    options = ("-z", "--format=%H", "--no-show-signature", "--topo-order", "--ignore-missing")
    return git_names(users.top, "log", *options, tip, "--not", *without, "--")


def _title(plans: Plans, tasks: Sequence[tuple[str, Task]], epic: str | None) -> str:
    """Of the epic, if the branch is for only one."""
    epics = {(key, task.epic) for key, task in tasks if epic in (None, task.epic)}
    if len(epics) != 1:
        return ""
    key, only = epics.pop()
    found = plans.by_key[key].epics.get(only or "")
    return found.title if found else ""


def _done(ledger: Ledger, plans: Plans, key: str, story: Story, commit: str) -> Done:
    task = plans.by_key[key].get(story.task) if key in plans.by_key else None
    return Done(
        name=plans.name(key, story.task),
        title=task.title if task else "It is no longer in the plan.",
        commit=commit,
        summary=story.summary,
        decisions=story.decisions,
        flags=[flag["evidence"] for flag in ledger.flags(key).get(story.task, ())],
        checks=list(map(tuple, ledger.db.run(_CHECKS, key, story.task, story.session))),
        cost=ledger.db.run(_COST, key, story.task)[0][0],
        closes=task.closes if task else (),
    )
