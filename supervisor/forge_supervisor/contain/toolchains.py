"""What the programs on PATH need of the hidden folders, and no more: credentials often lie beside them."""

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from forge_supervisor.contain.mounts import follow, is_there

_MANAGERS = (
    # The variable that moves it, its usual place, and the parts of it that hold programs.
    ("PYENV_ROOT", ".pyenv", "bin shims libexec plugins pyenv.d versions version"),
    ("RBENV_ROOT", ".rbenv", "bin shims libexec plugins rbenv.d versions version"),
    ("NODENV_ROOT", ".nodenv", "bin shims libexec plugins nodenv.d versions version"),
    ("NVM_DIR", ".nvm", "versions alias nvm.sh nvm-exec"),
    ("VOLTA_HOME", ".volta", "bin tools"),
    ("ASDF_DATA_DIR", ".asdf", "bin shims lib libexec plugins installs ~/.tool-versions"),
    ("MISE_DATA_DIR", ".local/share/mise", "shims plugins installs ~/.tool-versions"),
    ("SDKMAN_DIR", ".sdkman", "candidates"),
    ("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python", "."),
    ("PNPM_HOME", ".local/share/pnpm", "."),
)
_LIBRARIES = ("bin", "lib", "lib64", "libexec", "include")
_DATA = ("share", "conf", "ssl", "conda-meta", "jmods")
_SYSTEM_PROGRAMS = {Path(folder) for folder in ("/bin", "/sbin", "/usr/bin", "/usr/sbin")}


def on_path(env: Mapping[str, str]) -> list[Path]:
    return [Path(entry) for entry in env.get("PATH", os.defpath).split(os.pathsep) if entry.startswith("/")]


def _links_in(folder: Path) -> list[Path]:
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        return [Path(entry) for entry in entries if entry.is_symlink()]
    return []


def _installation(programs: Path, home: Path) -> list[Path]:
    """What belongs with a folder of programs."""
    prefix = programs.parent
    if programs.name == ".bin" and prefix.name == "node_modules":
        return [prefix]
    if programs.name != "bin":
        return [programs]
    if is_there(prefix / "pkg/tool"):
        return [prefix]
    is_shared = prefix in (home, home / ".local")
    return [prefix / part for part in ("pyvenv.cfg", *_LIBRARIES, *(() if is_shared else _DATA))]


def _package(program: Path) -> list[Path]:
    """The folder that a linked program loads its other files from, if its path shows one."""
    for folder in reversed(program.parents):
        if folder.name == "node_modules" or folder.parent.name == "versions":
            return [folder]
    return []


def _managed(places: Sequence[Path], env: Mapping[str, str], home: Path) -> Iterator[Path]:
    """The parts of each version manager that one of `places` lies in."""
    for variable, usual, parts in _MANAGERS:
        root = home / (env.get(variable) or usual)
        if any(place.is_relative_to(root) for place in places):
            yield from (home / part[2:] if part[0] == "~" else root / part for part in parts.split())
    if any(is_there(place / "rustup") for place in places):
        yield home / (env.get("RUSTUP_HOME") or ".rustup")


def needed(env: Mapping[str, str], home: Path, root: Path, untrusted: Sequence[Path]) -> list[Path]:
    """A link in an `untrusted` folder may be an agent's, so it can lead only to a version manager's parts."""
    found: list[Path] = []
    seen: list[Path] = []
    waiting = [*on_path(env), root / ".venv/bin"]
    while waiting:
        folder = waiting.pop()
        if folder in seen or folder in _SYSTEM_PROGRAMS:
            continue
        seen.append(folder)
        real, links = follow(folder)
        targets = {link: follow(link)[0] for link in _links_in(real)}
        if any(_is_within(step, untrusted) for step in (real, *links)):
            found += _managed([target.parent for target in targets.values()], env, home)
            continue
        found += [folder, *_installation(real, home)]
        for link, target in targets.items():
            is_planted = any(_is_within(step, untrusted) for step in follow(link)[1])
            if is_there(target) and target.is_file() and not is_planted:
                found += [link, *_package(target)]
                waiting += [step.parent for step in (*follow(link)[1], target) if step.parent.name == "bin"]
    found += _managed(seen, env, home)
    return [path for path in dict.fromkeys(found) if is_there(path)]


def _is_within(path: Path, folders: Sequence[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)
