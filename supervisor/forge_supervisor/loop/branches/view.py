"""The project as a branch has it, for a query. It is a scratch copy, so nothing changes."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from forge_supervisor import plan as plans
from forge_supervisor.config import Settings
from forge_supervisor.errors import PlanError
from forge_supervisor.loop.branches import names, record, refs, stand_in, users_plan
from forge_supervisor.loop.branches.users_plan import UsersPlan
from forge_supervisor.loop.request import read_plans
from forge_supervisor.project import Project, git_names, git_output, git_word
from forge_supervisor.store import Ledger

PLAN_FILES = (".md", ".markdown", ".mdx", ".txt", ".json", ".jsonl", ".yaml", ".yml", ".toml")


@contextlib.contextmanager
def viewing(
    users: Project, settings: Settings, ledger: Ledger, branch: str | None = None, *, whole: bool = False
) -> Iterator[Project]:
    """Its plan holds what the next run would pick up from the user's. Unless `whole`, it has no source files."""
    setting = branch or settings.commit.branch
    if setting is None or not stand_in.is_needed(users, _on(settings, setting), None):
        yield users
        return
    theirs = users_plan.read(users, settings, ledger)
    if names.is_template(setting):
        with _every_epic(users, theirs, _on(settings, setting), ledger, whole) as project:
            yield project
    elif tip := refs.tip_of(users, setting, settings.commit.remote):
        with _scratch(users, tip, theirs, whole) as project:
            if theirs:
                known = record.read(ledger, setting)
                if (base := users_plan.last_seen(theirs, known, tip)) != theirs.files:
                    users_plan.pick_up(project, theirs, base, known, settings, ledger)
            yield project
    else:
        yield users


def _on(settings: Settings, branch: str) -> Settings:
    return settings.model_copy(update={"commit": settings.commit.model_copy(update={"branch": branch})})


@contextlib.contextmanager
def _scratch(users: Project, commit: str, theirs: UsersPlan | None, whole: bool) -> Iterator[Project]:
    with tempfile.TemporaryDirectory(prefix="forge-view-") as folder:
        project = stand_in.project_in(Path(folder).resolve(), users)
        stand_in.create(project, commit)
        git_output(project.top, "read-tree", commit)
        known = theirs.files if theirs else {}
        every = git_names(project.top, "ls-files", "-z")
        wanted = [name for name in every if whole or name in known or name.lower().endswith(PLAN_FILES)]
        git_output(project.top, "checkout-index", "-z", "--stdin", feed=os.fsencode("\0".join(wanted)))
        yield project


@contextlib.contextmanager
def _every_epic(
    users: Project, theirs: UsersPlan | None, settings: Settings, ledger: Ledger, whole: bool
) -> Iterator[Project]:
    """Each epic as its own branch has it, and a HEAD that leads to all of them."""
    setting, remote = settings.commit.branch or "", settings.commit.remote
    epics = dict.fromkeys(
        task.epic for plan in (theirs.plans.values() if theirs else ()) for task in plan.tasks
    )
    branches = {epic: names.name_for(setting, epic) for epic in epics}
    tips = {name: tip for name in branches.values() if (tip := refs.tip_of(users, name, remote))}
    if theirs is None or not tips:
        yield users
        return
    with _scratch(users, _joining(users, list(tips.values())), theirs, whole) as project:
        users_plan.write(project.top, theirs.files)
        read = dict.fromkeys(branches.values(), theirs.plans)
        for name in tips:
            with viewing(users, settings, ledger, name) as there, contextlib.suppress(PlanError):
                read[name] = read_plans(there, settings, ledger).by_key
                users_plan.carry(
                    project.top, theirs.files, users_plan.on_disk(there.top, theirs.files), "none"
                )
        for epic, name in branches.items():
            for key, plan in read_plans(project, settings, ledger).by_key.items():
                if (own := read[name].get(key)) and (ids := _differing(plan, own, epic)):
                    plans.save(plan.path, plans.restore_marks(plan, own, ids), expected=plan.raw)
        yield project


def _differing(plan: plans.Plan, own: plans.Plan, epic: str | None) -> list[str]:
    return [t.id for t in own.tasks if t.epic == epic and (plan.find(t) or t).state != t.state]


def _joining(users: Project, tips: list[str]) -> str:
    """A commit object on no branch, with HEAD's files. For the same tips it is always the same one."""
    head, tree = (git_word(users.top, "rev-parse", name) for name in ("HEAD", "HEAD^{tree}"))
    parents = "".join(f"parent {tip}\n" for tip in dict.fromkeys([head, *tips]))
    text = f"tree {tree}\n{parents}author forge <> 1 +0000\ncommitter forge <> 1 +0000\n\nEvery epic\n"
    made = git_output(users.top, "hash-object", "-w", "-t", "commit", "--stdin", feed=text.encode())
    return made.decode().strip() if made else tips[0]
