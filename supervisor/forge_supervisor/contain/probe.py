"""Finding out, before anything is run, whether this machine can contain it."""

import os
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from forge_supervisor.config import Settings
from forge_supervisor.contain.containment import Containment
from forge_supervisor.contain.toolchains import on_path
from forge_supervisor.errors import ContainmentError
from forge_supervisor.project import Project
from forge_supervisor.text import one_line

TIMEOUT = 30
_OR_GO_WITHOUT = "To run uncontained, drop --contain and set `contain.enabled: false`."
_ALLOW_NAMESPACES = (
    "It needs user namespaces. On Ubuntu 24.04 and later, load AppArmor's `bwrap-userns-restrict` profile "
    "(in the package apparmor-profiles). Elsewhere, set the sysctl `user.max_user_namespaces` above 0 and "
    "`kernel.unprivileged_userns_clone` to 1. In a container, its seccomp profile must allow them."
)


def containment_for(
    settings: Settings, project: Project, env: Mapping[str, str], *, prove: bool = True
) -> Containment | None:
    """None if containment is off. Raises ContainmentError if it is on and does not work.

    Without `prove`, the first launch raises it instead. That suits a command that may launch nothing.
    """
    if not settings.contain.enabled:
        return None
    containment = Containment(
        Path("bwrap"), settings.contain, project.users, env, settings.notify.command or ""
    )
    try:
        _refuse_other_systems()
        _refuse_bad_paths(containment)
        containment = replace(containment, program=_find_bubblewrap(containment))
    except ContainmentError as error:
        if prove:
            raise
        return replace(containment, refusal=error)
    if prove:
        _try(containment)
    return containment


def _refuse_other_systems() -> None:
    if sys.platform != "linux":
        raise ContainmentError(
            "Containment needs bubblewrap, which runs only on Linux.",
            f"On macOS, `sandbox: true` turns on the agent's own sandbox. {_OR_GO_WITHOUT}",
        )


def _refuse_bad_paths(containment: Containment) -> None:
    project = containment.project
    if project.top == containment.home:
        raise ContainmentError(
            "The repository is your home folder, so containment could hide nothing.",
            f"Work in a clone of it. {_OR_GO_WITHOUT}",
        )
    closed = {
        "read": (containment.readable, [project.state]),
        "write": (containment.writable, [project.common_dir, project.root / ".forge", Path("/proc")]),
    }
    for key, (paths, places) in closed.items():
        for path in paths:
            if path == Path("/") or any(path.resolve().is_relative_to(place) for place in places):
                raise ContainmentError(
                    f"`contain.{key}` names {path}, which would undo containment.", "Take it out."
                )


def _find_bubblewrap(containment: Containment) -> Path:
    for folder in on_path(containment.environment):
        program = folder / "bwrap"
        if os.access(program, os.X_OK) and program.is_file() and not containment.can_be_written(program):
            return program.resolve()
    raise ContainmentError(
        "Containment needs bubblewrap, and there is no `bwrap` on PATH outside the folders that an agent "
        "can write to.",
        f"Install it: `apt install bubblewrap`, or the same with dnf or pacman. {_OR_GO_WITHOUT}",
    )


def _try(containment: Containment) -> None:
    project = containment.project
    # A trial makes no folder in the project.
    cage = replace(containment.for_checks(project.top, project.git_dir), folders=())
    argv, env = cage.wrap(["/bin/sh", "-c", ":"], project.root, containment.environment)
    try:
        done = subprocess.run(argv, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=TIMEOUT)
    except (OSError, subprocess.TimeoutExpired) as error:
        said = getattr(error, "strerror", "it did not answer")
        raise ContainmentError(f"{cage.program} cannot be run: {said}.", "Install it again.") from None
    if done.returncode:
        said = one_line(done.stderr.decode(errors="replace"), 300) or f"exit {done.returncode}"
        raise ContainmentError(
            f"Bubblewrap does not work here ({said}).", f"{_ALLOW_NAMESPACES} {_OR_GO_WITHOUT}"
        )
