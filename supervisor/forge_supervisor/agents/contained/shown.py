"""What a session's cage has that a check's does not."""

import contextlib
import glob
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from forge_supervisor.agents.adapter import Adapter, Launch
from forge_supervisor.agents.clis.user_files import home_of
from forge_supervisor.agents.contained import programs
from forge_supervisor.agents.needs import Needs
from forge_supervisor.agents.registry import ROWS, adapter_class
from forge_supervisor.agents.session.helper import REQUESTS, script_path
from forge_supervisor.agents.spec import Profile, SessionSpec
from forge_supervisor.contain import Access, Cage
from forge_supervisor.contain.mounts import Layout

_SAVED_OUTPUT = re.compile(r"\b(\d{1,9})\.(\d{1,9})\b")
"""Its id, which the helper script takes."""


def cage_for(adapter: Adapter, needs: Needs, launch: Launch, cage: Cage, ours: set[Path]) -> Cage:
    """`ours` is what the session's folder held before the adapter prepared. Blocks on the file system."""
    spec = adapter.spec
    cage = _with_the_agent(cage, needs, launch, adapter.environment, spec.cwd)
    (spec.folder / REQUESTS).touch()
    # A file that is mounted by itself can be written to, but not swapped for a link.
    cage = cage.protecting(spec.folder, script_path(spec.folder.parent)).writing(spec.folder / REQUESTS)
    cage = cage.reading(*_earlier_outputs(spec))
    if spec.agent.adapter not in ROWS:
        # Another package's adapter may have made these for its agent to write to.
        made = set(spec.folder.iterdir()) - ours - {spec.folder / REQUESTS}
        cage = cage.writing(*(path for path in made if not path.is_symlink()))
    return cage.keeping(*needs.variables, *map(glob.escape, (*adapter.own.env, *launch.env)))


def needs_of(agent: Profile, environment: Mapping[str, str], cwd: Path) -> Needs:
    return adapter_class(agent.adapter).needs(agent.settings, environment).from_folder(cwd)


def cage_without_session(agent: Profile, environment: Mapping[str, str], cage: Cage, cwd: Path) -> Cage:
    """What a session would be shown. The user's own files stand in for its copies, and are read-only."""
    needs, own = needs_of(agent, environment, cwd), agent.settings
    launch = Launch([*(own.command or [adapter_class(agent.adapter).program]), *own.args])
    cage = _with_the_agent(cage, needs, launch, environment, cwd)
    cage = cage.reading(*needs.copied(), *(login.path for login in needs.logins))
    return cage.keeping(*needs.variables, *map(glob.escape, own.env))


def _with_the_agent(
    cage: Cage, needs: Needs, launch: Launch, environment: Mapping[str, str], cwd: Path
) -> Cage:
    layout = cage.layout()
    # Only what exists can be covered.
    exposed = [path for path in needs.folders if layout.over(path.resolve()).access is Access.WRITABLE]
    copied = needs.copied()
    read_only = [path for path in needs.settings if path not in copied]
    linked = [link for path in read_only for link in _links_in(path)]
    launched = _for_the_launch(launch, environment, cage, layout, cwd)
    return cage.making(*exposed).hiding(*needs.folders).reading(*read_only, *linked, *launched)


def _links_in(folder: Path) -> list[Path]:
    """A skill or a hook is often a link into a repository of the user's."""
    with contextlib.suppress(OSError):
        return [path for path in folder.iterdir() if path.is_symlink()]
    return []


def _for_the_launch(
    launch: Launch, environment: Mapping[str, str], cage: Cage, layout: Layout, cwd: Path
) -> list[Path]:
    """Its programs, and what the adapter's variables name, such as the guard's socket."""
    environment = {**environment, **launch.env}
    # Work in another tree lands in the user's checkout too.
    trees = [mount.path.parent for mount in cage.mounts if mount.path.name == ".git"]

    def can_be_written(path: Path) -> bool:
        return layout.over(path).access is Access.WRITABLE or any(map(path.is_relative_to, trees))

    paths = programs.needed(launch.argv, environment, cwd, can_be_written)
    paths += [Path(value) for value in launch.env.values() if value.startswith("/")]
    too_wide = (home_of(environment).resolve(), cwd, Path("/tmp"))
    return [path for path in paths if not any(folder.is_relative_to(path) for folder in too_wide)]


def _earlier_outputs(spec: SessionSpec) -> Iterator[Path]:
    """Those whose id a handoff in the prompt gives."""
    for session, number in set(_SAVED_OUTPUT.findall(spec.prompt)):
        yield spec.folder.parent / session / f"{number}.txt"
