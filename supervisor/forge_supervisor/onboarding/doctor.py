"""`doctor`: everything that a night's run depends on, with a fix for each fault."""

import contextlib
import os
import shlex
import shutil
from collections.abc import AsyncIterator, Mapping
from dataclasses import replace
from pathlib import Path

from forge_supervisor import hosts
from forge_supervisor import plan as plans
from forge_supervisor.agents import ladder, probes, registry
from forge_supervisor.config import Settings
from forge_supervisor.contain import Cage, containment_for
from forge_supervisor.context.tokens import vocabulary
from forge_supervisor.daemon.service import BILLED_ELSEWHERE, NATIVE, problems, service_file, variables_in
from forge_supervisor.daemon.units import read_service
from forge_supervisor.errors import Exit, ForgeError
from forge_supervisor.git import Repo
from forge_supervisor.loop.branches.view import viewing
from forge_supervisor.loop.request import Request, flags_from, read_plans
from forge_supervisor.loop.sessions.briefing import with_window
from forge_supervisor.loop.sessions.room import room_for
from forge_supervisor.onboarding.containment import wary_if_on, while_off, while_on
from forge_supervisor.onboarding.findings import Finding, fault
from forge_supervisor.onboarding.init import fetch_vocabulary
from forge_supervisor.onboarding.trial import paid_call
from forge_supervisor.onboarding.workers import examine_cluster
from forge_supervisor.process import Reaper
from forge_supervisor.project import Project, find_project, own_environment
from forge_supervisor.store import Ledger, StateFolder
from forge_supervisor.text import Redactor, plural
from forge_supervisor.workspace.branches import require_calm

_SHELL_WORDS = {"cd", "test", "[", "[[", "!", "{", "for", "if", "source", ".", "set", "export", "exit"}


async def examine(folder: Path, flags: Mapping[str, object], *, fix: bool, call: bool) -> list[Finding]:
    try:
        project = find_project(folder)
    except ForgeError as error:
        return [fault("git", error)]
    request = Request(project, flags=flags_from(folder, flags))
    with wary_if_on(request):
        return await _examine(request, fix=fix, call=call)


async def _examine(request: Request, *, fix: bool, call: bool) -> list[Finding]:
    project, reaper = request.project, Reaper(f"doctor {os.getpid()}", 1.0)
    try:
        findings = [await _git(project, reaper)]
        try:
            loaded = request.load()
        except ForgeError as error:
            return [*findings, fault("config", error)]
        settings = loaded.settings
        ours = hosts.work_environment(settings.host)
        findings += [Finding("config", "warning", note, "Remove that key.") for note in loaded.notes]
        findings += [
            Finding("config", "ok", "The settings are valid."),
            _plan(project, settings),
            _vocabulary(fix),
        ]
        try:
            containment = containment_for(settings, project, ours)
        except ForgeError as error:
            # The rest would start the agent, which must not run uncontained.
            return [*findings, fault("contain", error)]
        findings += while_on(containment, settings) if containment else [while_off(project, settings, ours)]
        cage = containment.cage(project.top, project.git_dir) if containment else None
        if settings.cluster.temporal:
            repo = Repo(
                project.top, project.git_dir, project.common_dir, reaper, own_environment(), containment
            )
            findings += await examine_cluster(settings.cluster, project.root, repo)
        else:
            findings += [finding async for finding in _tools(project, settings, reaper, cage, ours, "")]
        if hosts.in_use(settings.host):
            findings.append(await _host(project, settings, reaper))
        findings += _room(project, settings)
        findings += [finding async for finding in _service(project, settings, reaper, cage)]
    finally:
        await reaper.close()
    if call and not any(finding.status == "fault" for finding in findings):
        findings += await paid_call(request)
    return findings


async def _git(project: Project, reaper: Reaper) -> Finding:
    repo = Repo(project.top, project.git_dir, project.common_dir, reaper, own_environment())
    try:
        require_calm(repo)
        await repo.require_identity()
    except ForgeError as error:
        return fault("git", error)
    return Finding("git", "ok", f"{await repo.git('version')}, in {project.top}.")


async def _host(project: Project, settings: Settings, reaper: Reaper) -> Finding:
    repo = Repo(project.top, project.git_dir, project.common_dir, reaper, own_environment())
    remote = os.fsdecode(
        (await repo.attempt("remote", "get-url", "--", settings.commit.remote)).stdout
    ).strip()
    needs: list[hosts.Need] = ["pulls", "ci"] if settings.host.pr or settings.host.follow else []
    if settings.host.label:
        needs.append("issues")
    try:
        async with hosts.open_host(settings.host, remote, os.environ, Redactor()) as host:
            me = await host.require(*needs)
    except ForgeError as error:
        return fault("host", error)
    return Finding("host", "ok", f"{me.login} can work on {host.address.repo} at {host.address.url}.")


def _plan(project: Project, settings: Settings) -> Finding:
    try:
        with Ledger(StateFolder(project.state)) as ledger:
            ledger.db.verify()
            with viewing(project, settings, ledger) as there:
                found = read_plans(there, settings, ledger)
                for plan in found.by_key.values():
                    plans.check_writable(plan.path)
    except ForgeError as error:
        return fault("plan", error)
    waiting = [(plan, task) for plan in found.by_key.values() for task in plan.tasks if task.state == "open"]
    said = f"{found.title} {'have' if found.several else 'has'} {plural(len(waiting), 'open task')}."
    if not (settings.verify or all(plan.checks or task.checks or task.for_person for plan, task in waiting)):
        return Finding(
            "plan", "warning", f"{said} Not all have a check.", "Set `verify` in .forge/config.yaml."
        )
    return Finding("plan", "ok", said)


def _vocabulary(fix: bool) -> Finding:
    said = fetch_vocabulary() if fix and not vocabulary.find(os.environ) else ""
    if found := vocabulary.find(os.environ):
        return Finding("vocabulary", "ok", f"tiktoken's vocabulary is at {found}.")
    said = (
        said or "tiktoken's vocabulary is missing, so a cautious estimator counts and sessions get less done."
    )
    return Finding("vocabulary", "warning", said, "Download it with `forge-supervisor doctor --fix`.")


def _room(project: Project, settings: Settings) -> list[Finding]:
    """A fault of the agent's or of the ledger's is another finding."""
    with contextlib.suppress(ForgeError), Ledger(StateFolder(project.state)) as ledger:
        agent = ladder.profile_of(settings, with_window(settings, ledger, ladder.Choice()))
        room = room_for(settings, ledger, agent, project.root, hosts.work_environment(settings.host))
        if room.limits.lowered_by and settings.session.guard:
            return [Finding("room", "warning", room.explanation(project.root))]
    return []


async def _tools(
    project: Project,
    settings: Settings,
    reaper: Reaper,
    cage: Cage | None,
    ours: Mapping[str, str],
    prefix: str,
) -> AsyncIterator[Finding]:
    """The agent, its login and the checks' programs, as found from one environment."""
    for command in settings.verify:
        program = command.split()[0]
        plain = program not in _SHELL_WORDS and program.replace("-", "").replace(".", "").isalnum()
        if plain and shutil.which(program, path=ours.get("PATH")) is None:
            cause = f"`{program}`, of the check `{command}`, is not on PATH."
            yield Finding(f"{prefix}checks", "fault", cause, "Install it, or mend the check.", Exit.BAD_INPUT)
    try:
        agent = registry.profile(settings)
        environment = registry.environment_for(agent, settings, ours)
        program = registry.find_program(agent, environment, project.root)
        version = await probes.vetted(agent, reaper, environment, project.root, cage)
    except ForgeError as error:
        yield fault(f"{prefix}agent", error)
        return
    adapter = registry.adapter_class(agent.adapter)
    if complaint := probes.untested(agent, version):
        yield Finding(
            f"{prefix}agent", "warning", complaint, f"If it misbehaves, install {adapter.tested[-1]}."
        )
    else:
        yield Finding(
            f"{prefix}agent",
            "ok",
            f"{program} {version or ''}".strip() + f" ({adapter.capabilities.enforcement}).",
        )
    billed = f"Work is billed to {registry.account_for(agent, settings, ours, project.root).description}."
    match await probes.logged_in(agent, reaper, environment, project.root, cage):
        case False:
            yield Finding(
                f"{prefix}login",
                "fault",
                f"{agent.name} is not logged in.",
                adapter.login,
                Exit.AGENT_UNUSABLE,
            )
        case True:
            yield Finding(f"{prefix}login", "ok", billed)
        case None:
            yield Finding(f"{prefix}login", "ok", f"{billed} Only `doctor --call` can test that login.")


async def _service(
    project: Project, settings: Settings, reaper: Reaper, cage: Cage | None
) -> AsyncIterator[Finding]:
    path = service_file(project.root, NATIVE)
    if not path.exists():
        yield Finding("service", "ok", "None is installed.")
        return
    try:
        installed = read_service(path)
    except ForgeError as error:
        yield fault("service", error)
        return
    again = "Run `forge-supervisor service install` again."
    if not Path(installed.program).exists():
        yield Finding(
            "service", "fault", f"{path} starts {installed.program}, which is gone.", again, Exit.BAD_INPUT
        )
    env_file = installed.env_file
    if env_file.exists() and env_file.stat().st_mode & 0o077:
        yield Finding(
            "service", "warning", f"Others can read {env_file}.", f"chmod 600 {shlex.quote(str(env_file))}"
        )
    for problem in problems(project.root, env_file, NATIVE):
        yield Finding("service", "warning", problem.cause, problem.fix)
    if settings.cluster.temporal or f"--billing={BILLED_ELSEWHERE}" in installed.arguments:
        yield Finding("service", "ok", f"{path} leaves sessions and checks to workers.")
        return
    environment = {"HOME": str(Path.home())} | installed.variables | variables_in(env_file, NATIVE)
    async for finding in _tools(project, settings, reaper, cage, environment, "service "):
        advice = f" The service has only its own PATH and {env_file}." if finding.status == "fault" else ""
        yield replace(finding, fix=finding.fix + advice)
