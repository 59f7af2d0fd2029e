"""The text of a systemd user unit and of a launchd agent."""

import plistlib
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from forge_supervisor.errors import ConfigError

UNDER_LAUNCHD = "FORGE_UNDER_LAUNCHD"
"""launchd cannot be told which exits to leave alone, so under it a service turns exits 2 and 4 into 0."""

Role = Literal["supervisor", "worker"]


@dataclass(frozen=True)
class Service:
    name: str
    root: Path
    argv: tuple[str, ...]
    variables: dict[str, str]
    """PATH and the like. Never a key."""
    env_file: Path
    stop_seconds: int
    launchd_log: Path
    role: Role = "supervisor"


@dataclass(frozen=True)
class _Wording:
    description: str
    reload: str
    final_exits: str
    on_term: str


_WORDING: dict[Role, _Wording] = {
    "supervisor": _Wording(
        description="forge-supervisor for",
        reload='ExecReload=/bin/sh -c "kill -HUP $MAINPID"\n',
        final_exits="# 2 is bad input and 4 is another supervisor. A restart mends neither.\n"
        "RestartPreventExitStatus=2 4",
        on_term="saves a checkpoint",
    ),
    "worker": _Wording(
        description="forge-supervisor worker in",
        reload="",  # HUP would end it.
        final_exits="# 2 is bad input, which a restart does not mend.\nRestartPreventExitStatus=2",
        on_term="finishes the orders in hand",
    ),
}


def _literal(text: object) -> str:
    return str(text).replace("%", "%%")


def _quoted(word: str) -> str:
    if word and all(character.isalnum() or character in "-_./:=,+@" for character in word):
        return word
    return '"' + _literal(word).replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def systemd_unit(service: Service) -> str:
    program, *arguments = service.argv
    command = " ".join([_quoted(program), *(_quoted(word.replace("$", "$$")) for word in arguments)])
    variables = "\n".join(
        f"Environment={_quoted(f'{name}={value}')}" for name, value in service.variables.items()
    )
    wording = _WORDING[service.role]
    return f"""\
[Unit]
Description={wording.description} {_literal(service.root)}

[Service]
Type=notify
ExecStart={command}
{wording.reload}{variables}
# Keys go in this file, one NAME=value a line. It need not exist.
EnvironmentFile=-{_literal(service.env_file)}
Restart=on-failure
RestartSec=10
{wording.final_exits}
WatchdogSec=60
# TERM goes to the {service.role} alone, which {wording.on_term} and ends its own children.
KillMode=mixed
TimeoutStopSec={service.stop_seconds}

[Install]
WantedBy=default.target
"""


def launchd_plist(service: Service) -> str:
    agent = {
        "Label": service.name,
        "ProgramArguments": [*service.argv, "--env-file", str(service.env_file)],
        "WorkingDirectory": str(service.root),
        "EnvironmentVariables": service.variables | {UNDER_LAUNCHD: "1"},
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": 10,
        "ExitTimeOut": service.stop_seconds,
        "StandardErrorPath": str(service.launchd_log),
    }
    return plistlib.dumps(agent, sort_keys=False).decode()


@dataclass(frozen=True)
class Installed:
    program: str
    arguments: list[str]
    variables: dict[str, str]
    env_file: Path


def read_service(path: Path) -> Installed:
    """What a file that we wrote gives the supervisor to run with."""
    try:
        if path.suffix == ".plist":
            agent = plistlib.loads(path.read_bytes())
            argv = agent["ProgramArguments"]
            env_file = Path(argv[argv.index("--env-file") + 1])
            return Installed(argv[0], argv[1:], agent["EnvironmentVariables"], env_file)
        lines = [line.partition("=")[::2] for line in path.read_text().replace("%%", "%").splitlines()]
        variables = [
            word.partition("=")[::2]
            for key, text in lines
            if key == "Environment"
            for word in shlex.split(text)
        ]
        keys = dict(lines)
        argv = shlex.split(keys["ExecStart"])
        return Installed(argv[0], argv[1:], dict(variables), Path(keys["EnvironmentFile"].lstrip("-")))
    except (LookupError, ValueError):
        raise ConfigError(
            f"{path} is not as we wrote it.", "Run `forge-supervisor service install` again."
        ) from None
