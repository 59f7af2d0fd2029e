"""Putting a Run together from a project and its settings."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Mapping
from pathlib import Path

from forge_supervisor import events
from forge_supervisor import plan as plans
from forge_supervisor.agents import registry
from forge_supervisor.agents.runner import Host
from forge_supervisor.config import Settings
from forge_supervisor.contain import containment_for
from forge_supervisor.contain.outside import wary_of
from forge_supervisor.context.prompts import Prompts
from forge_supervisor.context.tokens import Counter
from forge_supervisor.errors import ConfigError
from forge_supervisor.git import Repo
from forge_supervisor.hosts.tokens import in_use, without_tokens, work_environment
from forge_supervisor.landing import COMMIT_TEMPLATE
from forge_supervisor.logs import Log
from forge_supervisor.loop import branch_upkeep
from forge_supervisor.loop.branches import names, refs, stand_in
from forge_supervisor.loop.branches.branch import Branch
from forge_supervisor.loop.branches.pushing import Pushing
from forge_supervisor.loop.branches.view import viewing
from forge_supervisor.loop.gate import Gate
from forge_supervisor.loop.plan_list import PlanList
from forge_supervisor.loop.request import Request, read_plans
from forge_supervisor.loop.run import Run
from forge_supervisor.process import Reaper
from forge_supervisor.project import Project, git_word
from forge_supervisor.store import Ledger
from forge_supervisor.store.issues import Issues
from forge_supervisor.text import Redactor
from forge_supervisor.workspace import Pool
from forge_supervisor.workspace.safety import Safeguard


def prompts_for(project: Project, settings: Settings) -> Prompts:
    return Prompts(project.users.root, {COMMIT_TEMPLATE: settings.commit.message})


def secrets_of(settings: Settings) -> list[Mapping[str, str]]:
    urls = [{"NOTIFY_URL_SECRET": url} for url in settings.notify.urls]
    key = {"CLUSTER_API_KEY": settings.cluster.api_key or ""}
    return [os.environ, *(agent.env for agent in settings.agents.values()), *urls, key]


def refuse_bad_input(request: Request, settings: Settings, *, need_agent: bool = True) -> None:
    """In a project that has never run, bad input must leave no state behind either."""
    project = request.project
    _refuse_bad_branch(request, settings)
    if need_agent:
        containment_for(settings, project, work_environment(settings.host))
    if request.state.ledger.exists():
        return
    with Ledger(request.state) as ledger, viewing(project, settings, ledger) as there:
        found = read_plans(there, settings, ledger).with_epic(request.epic)
    agent = registry.profile(settings)
    tasks = [task for plan in found.values() for task in plan.select(request.epic)]
    runs_here = need_agent and settings.cluster.temporal is None
    if any(task.state == "open" and not task.for_person for task in tasks) and runs_here:
        registry.find_program(agent, registry.environment_for(agent, settings, os.environ), project.root)


def _epic(request: Request) -> str | None:
    return plans.normalise_epic(request.epic) if request.epic is not None else None


def _refuse_bad_branch(request: Request, settings: Settings) -> None:
    project, commit = request.project, settings.commit
    if (commit.branch or commit.push) and not commit.enabled:
        raise ConfigError("Only commits can go on a branch, or be pushed.", "Turn commit.enabled on.")
    if commit.branch:
        name = names.name_for(commit.branch, _epic(request))
        for other in refs.tips(project):
            if other.startswith(f"{name}/") or name.startswith(f"{other}/"):
                raise ConfigError(f"git cannot have a branch {name} beside {other}.", "Choose another name.")
    if commit.push and git_word(project.top, "remote", "get-url", "--", commit.remote) is None:
        fix = f"Add it with `git remote add {commit.remote} URL`, or set `commit.remote`."
        raise ConfigError(f"There is no remote called {commit.remote} to push to.", fix)
    if commit.push and not commit.branch and refs.checked_out(project) is None:
        raise ConfigError(
            "HEAD is detached, so there is no branch to push.", "Check one out, or give --branch."
        )


@contextlib.asynccontextmanager
async def open_run(
    request: Request,
    settings: Settings,
    log_style: str | None,
    plan: Path | None = None,
    *,
    on_branch: bool = False,
) -> AsyncIterator[Run]:
    """The caller holds the project's lock, unless it only reads. A `plan` that is given need not exist.

    `commit.branch` counts only `on_branch`, which needs the lock.
    """
    project, state, environment = request.project, request.state, work_environment(settings.host)
    async with contextlib.AsyncExitStack() as stack:
        ledger = stack.enter_context(Ledger(state, create=True))
        # After `sync --label`, outside text reaches the agent though no setting names a host.
        withholds_tokens = in_use(settings.host) or Issues(ledger).any()
        if withholds_tokens:
            environment = without_tokens(environment)
        containment = containment_for(settings, project, environment, prove=False)
        if containment:
            stack.enter_context(wary_of(containment))
        reaper = Reaper(str(state.path), settings.timeouts.kill_after)
        stack.push_async_callback(reaper.close)
        reaper.warm()
        redact, bus = Redactor(*secrets_of(settings)), events.Bus()
        log = stack.enter_context(contextlib.closing(Log(state.log, log_style, redact)))
        bus.listen(log)
        bus.listen(ledger.record)
        repo = Repo(project.top, project.git_dir, project.common_dir, reaper, environment, containment)
        gate = Gate(ledger, bus.emit)
        pushing, branch = Pushing(repo, settings, ledger, bus, gate), None
        if on_branch and stand_in.is_needed(project, settings, _epic(request)):
            project = stand_in.project_in(stand_in.folder_for(project, settings.commit.branch or ""), project)
            repo = Repo(project.top, project.git_dir, project.common_dir, reaper, environment, containment)
            branch = Branch(project, repo, settings, ledger, bus, pushing)
            await branch.open(_epic(request))
        repo.allowed = settings.commit.allow
        listed = PlanList(project, settings, ledger)
        first = listed.file(plan) if plan else listed.first()
        cage = containment.cage(project.top, project.git_dir) if containment else None
        run = Run(
            project=project,
            settings=settings,
            prompts=prompts_for(project, settings),
            epic=_epic(request),
            ledger=ledger,
            bus=bus,
            host=Host(reaper, await asyncio.to_thread(Counter.best, environment), redact, environment, cage),
            repo=repo,
            plans=listed,
            plan=first,
            pool=Pool(project, repo, first),
            gate=gate,
            pushing=pushing,
            branch=branch,
            withholds_tokens=withholds_tokens,
            safeguard=Safeguard(state, bus.emit),
        )
        bus.listen(run.live.hear)
        bus.listen(run.happening)
        stack.push_async_callback(branch_upkeep.close, run)
        yield run
