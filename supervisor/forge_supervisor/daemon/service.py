"""Installing and removing the service of a project's supervisor, or of a worker."""

import hashlib
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from forge_supervisor import config
from forge_supervisor.agents import registry
from forge_supervisor.config import Settings
from forge_supervisor.config.sources import from_environment, read_env_file
from forge_supervisor.daemon.units import Role, Service, launchd_plist, systemd_unit
from forge_supervisor.errors import ConfigError
from forge_supervisor.files import write_atomic
from forge_supervisor.loop.opening import secrets_of
from forge_supervisor.text import Redactor, one_line, some

Manager = Literal["systemd", "launchd"]
NATIVE: Manager = "launchd" if sys.platform == "darwin" else "systemd"
PASSED_ON = ("PATH", "LANG", "XDG_CACHE_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME")
"""Where the agent, the checks and their logins are found."""
PROTECTED_ON_MACOS = ("Documents", "Desktop", "Downloads", "Library/Mobile Documents", "Library/CloudStorage")
BILLED_ELSEWHERE = "workers"
"""Recorded in place of an account. If the workers are later set aside, this machine's must be accepted first."""
TIME_TO_EXIT = 25
_CREDENTIALS = re.compile(r"(?i)://[^/\s@]*:[^/\s]*@|https?://[^/\s]+@|://\S*[?&][\w-]*(token|password|key)=")
"""Over HTTP a token can stand in the user's place. Over SSH a user's name is no secret."""


def service_name(root: Path, role: Role) -> str:
    slug = re.sub(r"[^A-Za-z0-9]+", "-", root.name).strip("-")[:40] or "project"
    return f"forge-{role}-{slug}-{hashlib.sha256(os.fsencode(root)).hexdigest()[:6]}"


def _config_home() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


def service_file(root: Path, manager: Manager, role: Role = "supervisor") -> Path:
    if manager == "launchd":
        return Path.home() / "Library/LaunchAgents" / f"{service_name(root, role)}.plist"
    return _config_home() / "systemd/user" / f"{service_name(root, role)}.service"


def default_env_file(root: Path, role: Role) -> Path:
    return _config_home() / "forge-supervisor" / f"{service_name(root, role)}.env"


def _exported(env_file: Path) -> list[str]:
    text = env_file.read_text("utf-8-sig", errors="replace") if env_file.is_file() else ""
    return re.findall(r"(?m)^\s*export\s+(\w+)=", text)


def variables_in(env_file: Path, manager: Manager) -> dict[str, str]:
    """As the service gets them. Under launchd we read the file ourselves."""
    ignored = _exported(env_file) if manager == "systemd" else []
    return {name: value for name, value in read_env_file(env_file).items() if name not in ignored}


def problems(root: Path, env_file: Path, manager: Manager) -> list[ConfigError]:
    """What works in a shell, and will not under the service manager."""
    if manager == "systemd":
        names = some(_exported(env_file))
        cause = f"systemd ignores the lines of {env_file} that start with `export`: {names}."
        return [ConfigError(cause, "Write them as NAME=value.")] if names else []
    found = []
    for path in dict.fromkeys([root, env_file.resolve(), Path(sys.prefix).resolve()]):
        for folder in (Path.home().resolve() / name for name in PROTECTED_ON_MACOS):
            if path.is_relative_to(folder):
                cause = f"macOS denies a launch agent {folder}, which holds {path}."
                fix = f"Move it elsewhere, or give {Path(sys.executable).resolve()} Full Disk Access."
                found.append(ConfigError(cause, fix))
    return found


def has_workers(root: Path, flags: Mapping[str, Any], env_file: Path) -> bool:
    """Of a supervisor's service, which sees none of this shell's variables."""
    return config.load(root, read_env_file(env_file), flags).settings.cluster.temporal is not None


def refuse_credentials(flag: str, address: str, env_file: Path) -> None:
    if _CREDENTIALS.search(address):
        cause = f"{flag} holds a password or a token, which would be written into the service."
        fix = (
            f"Leave it out, and use an SSH key or git's credential helper. Or set FORGE_REMOTE in {env_file}."
        )
        raise ConfigError(cause, fix)


def for_supervisor(
    root: Path, settings: Settings, arguments: Sequence[str], env_file: Path, *, bills_here: bool
) -> Service:
    """`arguments` are `serve`'s. The branch and the billing source of this moment are added to them."""
    command = ["serve", *arguments]
    if not settings.commit.branch:
        branch = subprocess.run(["git", "branch", "--show-current"], cwd=root, capture_output=True, text=True)
        if not branch.stdout.strip():
            raise ConfigError("HEAD is detached.", "Check out the branch that the service is to work on.")
        command.append(f"--branch={branch.stdout.strip()}")
    billing = BILLED_ELSEWHERE
    if bills_here:
        environment = {**os.environ, **read_env_file(env_file)}
        billing = registry.account_for(registry.profile(settings), settings, environment, root).description
    command.append(f"--billing={billing}")
    return _service("supervisor", root, settings, command, env_file, settings.timeouts.stop)


def for_worker(root: Path, settings: Settings, arguments: Sequence[str], env_file: Path) -> Service:
    """`arguments` are `worker`'s. Told to stop, it first finishes the sessions and checks that it has."""
    timeouts = settings.timeouts
    drain = timeouts.session + timeouts.check + timeouts.stop
    return _service("worker", root, settings, ["worker", *arguments], env_file, drain)


def _service(
    role: Role, root: Path, settings: Settings, command: Sequence[str], env_file: Path, stop_seconds: float
) -> Service:
    argv = (sys.executable, "-P", "-m", "forge_supervisor", "-C", str(root), *command)
    redact = Redactor(*secrets_of(settings))
    if any(redact(word) != word for word in argv):
        raise ConfigError(
            "An argument holds a key, which would be written into the service.", f"Put it in {env_file}."
        )
    if "\n" in f"{root}{env_file}":
        raise ConfigError("A path with a line break cannot go in a service file.", "Rename the folder.")
    name = service_name(root, role)
    variables = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
    log = Path.home() / "Library/Logs" / f"{name}.log"
    return Service(name, root, argv, variables, env_file, round(stop_seconds) + TIME_TO_EXIT, log, role)


def render(service: Service, manager: Manager) -> str:
    return launchd_plist(service) if manager == "launchd" else systemd_unit(service)


def _run(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=120)


def _manage(*command: str) -> str | None:
    """What went wrong, if anything."""
    try:
        done = _run(*command)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    if done.returncode == 0:
        return None
    return one_line(done.stderr) or f"exit {done.returncode}"


def _start_commands(name: str, path: Path, manager: Manager, *, wait: bool) -> list[tuple[str, ...]]:
    if manager == "launchd":
        return [("launchctl", "bootstrap", f"gui/{os.getuid()}", str(path))]
    restart = ["restart", name] if wait else ["restart", "--no-block", name]
    return [("systemctl", "--user", *words) for words in (["daemon-reload"], ["enable", name], restart)]


def _stop(name: str, manager: Manager, *, wait: bool = True) -> str | None:
    if manager == "launchd":
        return _manage("launchctl", "bootout", f"gui/{os.getuid()}/{name}")
    return _manage("systemctl", "--user", "disable", "--now", *([] if wait else ["--no-block"]), name)


def _would_drain(name: str, role: Role, manager: Manager) -> bool:
    """Stopping a worker that runs can take an hour, for which no command should wait."""
    if role != "worker" or manager != "systemd":
        return False
    try:
        done = _run("systemctl", "--user", "show", "--property=ActiveState", "--value", name)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.stdout.strip() in ("active", "deactivating")


def _how_to_follow(service: Service, manager: Manager) -> str:
    if service.role == "supervisor":
        return "forge-supervisor logs -f"
    if manager == "launchd":
        return shlex.join(["tail", "-f", str(service.launchd_log)])
    return f"journalctl --user -fu {service.name}"


def _start(service: Service, path: Path, manager: Manager, *, now: bool) -> str:
    drains = now and _would_drain(service.name, service.role, manager)
    commands = _start_commands(service.name, path, manager, wait=not drains)
    by_hand = f"Start it with: {' && '.join(map(shlex.join, commands))}"
    if not now:
        return by_hand
    if manager == "launchd":
        _stop(service.name, manager)
    if problem := next(filter(None, (_manage(*command) for command in commands)), None):
        return f"It could not be started ({problem}). {by_hand}"
    follow = f"Follow it with `{_how_to_follow(service, manager)}`."
    if drains:
        return f"{service.name} restarts once it has finished the orders in hand. {follow}"
    return f"Started {service.name}. {follow}"


def _other_billing(service: Service, settings: Settings, own: Mapping[str, str]) -> list[str]:
    agent = registry.profile(settings)
    here, there = (
        registry.account_for(agent, settings, env, service.root) for env in ({**os.environ, **own}, own)
    )
    if here == there:
        return []
    outcome = "wait until that is set" if service.role == "supervisor" else f"bill {there.description}"
    return [f"This shell bills {here.description}, which the service lacks. It will {outcome}."]


def install(
    service: Service, settings: Settings, manager: Manager, *, start: bool, bills_here: bool
) -> list[str]:
    path = service_file(service.root, manager, service.role)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomic(path, render(service, manager).encode(), new_mode=0o644)
    steps = [f"Wrote {path}.", _start(service, path, manager, now=start)]
    steps += [f"Warning: {problem}" for problem in problems(service.root, service.env_file, manager)]
    own = service.variables | variables_in(service.env_file, manager)
    if bills_here:
        steps += _other_billing(service, settings, own)
    else:
        steps.append("Sessions and checks run on the workers, each of which bills its own account.")
    if unseen := [given.origin for given in from_environment(os.environ).values() if given.origin not in own]:
        steps.append(f"The service will not see {', '.join(unseen)}.")
    steps.append(f"Keys and other variables go in {service.env_file} (chmod 600), one NAME=value a line.")
    if manager == "systemd":
        steps.append("To keep it running while you are logged out, turn on lingering: loginctl enable-linger")
    return steps


def uninstall(root: Path, role: Role, only: Manager | None) -> list[str]:
    steps, name = [], service_name(root, role)
    managers: tuple[Manager, ...] = (only,) if only else ("systemd", "launchd")
    for manager in managers:
        if (path := service_file(root, manager, role)).exists():
            drains = _would_drain(name, role, manager)
            problem = _stop(name, manager, wait=not drains)
            path.unlink()
            step = f"Removed {path}."
            if problem:
                step += f" It could not be stopped ({problem})."
            elif drains:
                step += " The worker exits once it has finished the orders in hand."
            steps.append(step)
    return steps or [
        "This project has no service." if role == "supervisor" else f"{root} has no worker service."
    ]
