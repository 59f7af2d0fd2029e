"""Installing and removing a project's service."""

import hashlib
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from forge_supervisor.agents import registry
from forge_supervisor.config import Settings
from forge_supervisor.config.sources import from_environment, read_env_file
from forge_supervisor.daemon.units import Service, launchd_plist, systemd_unit
from forge_supervisor.errors import ConfigError
from forge_supervisor.files import write_atomic
from forge_supervisor.project import Project
from forge_supervisor.text import Redactor, one_line, some

Manager = Literal["systemd", "launchd"]
NATIVE: Manager = "launchd" if sys.platform == "darwin" else "systemd"
PASSED_ON = ("PATH", "LANG", "XDG_CACHE_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME")
"""Where the agent, the checks and their logins are found."""
PROTECTED_ON_MACOS = ("Documents", "Desktop", "Downloads", "Library/Mobile Documents", "Library/CloudStorage")


def service_name(project: Project) -> str:
    slug = re.sub(r"[^A-Za-z0-9]+", "-", project.root.name).strip("-")[:40] or "project"
    return f"forge-supervisor-{slug}-{hashlib.sha256(os.fsencode(project.root)).hexdigest()[:6]}"


def _config_home() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


def service_file(project: Project, manager: Manager) -> Path:
    if manager == "launchd":
        return Path.home() / "Library/LaunchAgents" / f"{service_name(project)}.plist"
    return _config_home() / "systemd/user" / f"{service_name(project)}.service"


def _exported(env_file: Path) -> list[str]:
    text = env_file.read_text("utf-8-sig", errors="replace") if env_file.is_file() else ""
    return re.findall(r"(?m)^\s*export\s+(\w+)=", text)


def variables_in(env_file: Path, manager: Manager) -> dict[str, str]:
    """As the service gets them. Under launchd we read the file ourselves."""
    ignored = _exported(env_file) if manager == "systemd" else []
    return {name: value for name, value in read_env_file(env_file).items() if name not in ignored}


def problems(project: Project, env_file: Path, manager: Manager) -> list[ConfigError]:
    """What works in a shell, and will not under the service manager."""
    if manager == "systemd":
        names = some(_exported(env_file))
        cause = f"systemd ignores the lines of {env_file} that start with `export`: {names}."
        return [ConfigError(cause, "Write them as NAME=value.")] if names else []
    found = []
    for path in dict.fromkeys([project.root, env_file.resolve(), Path(sys.prefix).resolve()]):
        for folder in (Path.home().resolve() / name for name in PROTECTED_ON_MACOS):
            if path.is_relative_to(folder):
                cause = f"macOS denies a launch agent {folder}, which holds {path}."
                fix = f"Move it elsewhere, or give {Path(sys.executable).resolve()} Full Disk Access."
                found.append(ConfigError(cause, fix))
    return found


def describe(
    project: Project, settings: Settings, arguments: Sequence[str], env_file: Path | None
) -> Service:
    """`arguments` are `serve`'s. The branch and the billing source of this moment are added to them."""
    name = service_name(project)
    env_file = env_file or _config_home() / "forge-supervisor" / f"{name}.env"
    branch = subprocess.run(
        ["git", "branch", "--show-current"], cwd=project.root, capture_output=True, text=True
    )
    if not (branch.stdout.strip() or settings.commit.branch):
        raise ConfigError("HEAD is detached.", "Check out the branch that the service is to work on.")
    account = registry.account_for(
        registry.profile(settings), settings, {**os.environ, **read_env_file(env_file)}, project.root
    )
    argv = (sys.executable, "-P", "-m", "forge_supervisor", "-C", str(project.root), "serve", *arguments)
    if not settings.commit.branch:
        argv += (f"--branch={branch.stdout.strip()}",)
    argv += (f"--billing={account.description}",)
    if any(Redactor(os.environ)(word) != word for word in argv):
        raise ConfigError(
            "An argument holds a key, which would be written into the service.", f"Put it in {env_file}."
        )
    if "\n" in f"{project.root}{env_file}":
        raise ConfigError("A path with a line break cannot go in a service file.", "Rename the folder.")
    variables = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
    log = Path.home() / "Library/Logs" / f"{name}.log"
    return Service(name, project.root, argv, variables, env_file, round(settings.timeouts.stop) + 25, log)


def render(service: Service, manager: Manager) -> str:
    return launchd_plist(service) if manager == "launchd" else systemd_unit(service)


def _manage(*command: str) -> str | None:
    """What went wrong, if anything."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=120)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    if done.returncode == 0:
        return None
    return one_line(done.stderr) or f"exit {done.returncode}"


def _start_commands(name: str, path: Path, manager: Manager) -> list[tuple[str, ...]]:
    if manager == "launchd":
        return [("launchctl", "bootstrap", f"gui/{os.getuid()}", str(path))]
    return [
        ("systemctl", "--user", *words) for words in (["daemon-reload"], ["enable", name], ["restart", name])
    ]


def _stop(name: str, manager: Manager) -> str | None:
    if manager == "launchd":
        return _manage("launchctl", "bootout", f"gui/{os.getuid()}/{name}")
    return _manage("systemctl", "--user", "disable", "--now", name)


def install(
    project: Project, settings: Settings, service: Service, manager: Manager, *, start: bool
) -> list[str]:
    path = service_file(project, manager)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomic(path, render(service, manager).encode(), new_mode=0o644)
    steps, commands = [f"Wrote {path}."], _start_commands(service.name, path, manager)
    if start and manager == "launchd":
        _stop(service.name, manager)
    by_hand = f"Start it with: {' && '.join(map(shlex.join, commands))}"
    if not start:
        steps.append(by_hand)
    elif problem := next(filter(None, (_manage(*command) for command in commands)), None):
        steps.append(f"It could not be started ({problem}). {by_hand}")
    else:
        steps.append(f"Started {service.name}. Follow it with `forge-supervisor logs -f`.")
    steps += [f"Warning: {problem}" for problem in problems(project, service.env_file, manager)]
    own = service.variables | variables_in(service.env_file, manager)
    agent = registry.profile(settings)
    here, there = (
        registry.account_for(agent, settings, env, project.root) for env in ({**os.environ, **own}, own)
    )
    if here != there:
        steps.append(
            f"This shell bills {here.description}, which the service lacks. It will wait until that is set."
        )
    if unseen := [given.origin for given in from_environment(os.environ).values() if given.origin not in own]:
        steps.append(f"The service will not see {', '.join(unseen)}.")
    steps.append(f"Keys and other variables go in {service.env_file} (chmod 600), one NAME=value a line.")
    if manager == "systemd":
        steps.append("To keep it running while you are logged out, turn on lingering: loginctl enable-linger")
    return steps


def uninstall(project: Project, only: Manager | None) -> list[str]:
    steps = []
    managers: tuple[Manager, ...] = (only,) if only else ("systemd", "launchd")
    for manager in managers:
        if (path := service_file(project, manager)).exists():
            problem = _stop(service_name(project), manager)
            path.unlink()
            steps.append(f"Removed {path}." + (f" It could not be stopped ({problem})." if problem else ""))
    return steps or ["This project has no service."]
