"""Containment outside a run: keeping to it, and what `doctor` says of it."""

import contextlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from forge_supervisor import hosts
from forge_supervisor.agents import registry
from forge_supervisor.agents.contained.shown import cage_without_session
from forge_supervisor.config import Settings
from forge_supervisor.contain import Access, Cage, Containment, containment_for
from forge_supervisor.contain.outside import wary_of
from forge_supervisor.errors import ConfigError, ForgeError
from forge_supervisor.loop.request import Request
from forge_supervisor.onboarding.findings import Finding
from forge_supervisor.project import Project


def turned_on(settings: Settings) -> Settings:
    return settings.model_copy(update={"contain": settings.contain.model_copy(update={"enabled": True})})


def wary_if_on(request: Request) -> contextlib.AbstractContextManager[None]:
    """Meanwhile, as in a run, we take no program from where a contained agent may have written."""
    try:
        settings = request.load().settings
    except ConfigError:
        # It may have been on before the config broke.
        settings = turned_on(Settings())
    env = hosts.work_environment(settings.host)
    containment = containment_for(settings, request.project, env, prove=False)
    return wary_of(containment) if containment else contextlib.nullcontext()


def while_off(project: Project, settings: Settings, env: Mapping[str, str]) -> Finding:
    off = "Off, so the agent and the checks have all of your rights."
    try:
        containment_for(turned_on(settings), project, env)
    except ForgeError as error:
        return Finding("contain", "ok", f"{off} It could not be on: {error.cause}", error.fix)
    return Finding("contain", "ok", f"{off} It could be on: see `forge-supervisor doctor --contain`.")


def while_on(containment: Containment, settings: Settings) -> list[Finding]:
    project, env, home = containment.project, containment.environment, containment.home
    cage = containment.cage(project.top, project.git_dir)
    layout = cage.layout()

    def having(*access: Access) -> list[Path]:
        return [path for path, mount in layout.mounts.items() if mount.access in access]

    hidden, writable = having(Access.HIDDEN), having(Access.WRITABLE)
    # The rest of the system is read-only anyway, so only the exceptions are worth naming.
    read_only = [
        path
        for path in having(Access.VISIBLE, Access.PROTECTED)
        if layout.over(path.parent).access in (Access.HIDDEN, Access.WRITABLE)
    ]
    # The first launch makes these.
    writable += [containment.cache, *containment.writable]
    dropped = sorted(env.keys() - cage.environment(env).keys())
    checks = "So do the checks." if containment.settings.check_network else "The checks have none."
    lines = {
        "contain": f"On, and {containment.program} works.",
        "writable": f"{_listed(writable, home)}. `contain.write` adds more.",
        "hidden": f"{_listed(hidden, home)}.",
        "read-only": f"The rest of the system, and {_listed(read_only, home)}. `contain.read` adds more.",
        "dropped": f"{', '.join(dropped) or 'No variable'}. `contain.env` keeps one.",
        "agent's own": _agents_own(containment, settings, cage),
        "network": f"The agent has all of it, so it can send out whatever it can read. {checks}",
    }
    missing = [
        Finding(
            "contain", "warning", f"`contain.read` names {path}, which does not exist.", "Mend that entry."
        )
        for path in containment.readable
        if not path.exists()
    ]
    return [*(Finding(name, "ok", line) for name, line in lines.items()), *missing]


def _agents_own(containment: Containment, settings: Settings, cage: Cage) -> str:
    """What the agent has, and a check has not."""
    try:
        agent = registry.profile(settings)
    except ForgeError:
        return "Unknown, until the agent can be used."
    env = registry.environment_for(agent, settings, containment.environment)
    wider = cage_without_session(agent, env, cage, containment.project.root)
    known = cage.layout().mounts
    shown = [path for path, mount in wider.layout().mounts.items() if mount.access is not Access.HIDDEN]
    paths = _listed((path for path in shown if path not in known), containment.home) or "no other path"
    kept = ", ".join(sorted(wider.environment(env).keys() - cage.environment(env).keys()))
    return f"{agent.name} also reads {paths}, and keeps {kept or 'no other variable'}."


def _listed(paths: Iterable[Path], home: Path) -> str:
    short = ["~" / path.relative_to(home) if path.is_relative_to(home) else path for path in paths]
    return ", ".join(map(str, sorted(set(short))))
