"""The files that a command line needs in order to start, wherever they are installed."""

import contextlib
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from forge_supervisor.contain.mounts import follow

LIBRARIES = ("node_modules", "site-packages", "dist-packages")
MANIFESTS = ("package.json", "pyproject.toml")


def needed(
    words: Iterable[str], environment: Mapping[str, str], cwd: Path, can_be_written: Callable[[Path], bool]
) -> list[Path]:
    """Each program or script that the words name, with its interpreter and its package."""
    found: list[Path] = []
    for file in (file for word in words for file in _named(word, environment, cwd)):
        # An earlier session may have made it a link to a secret, or named any file as its interpreter.
        real, links = follow(file)
        if any(map(can_be_written, (real, *links))):
            continue
        for program in (file, *_interpreters(file, environment)):
            found += [*_installed(program), *_package(program.resolve())]
    return list(dict.fromkeys(found))


def _named(word: str, environment: Mapping[str, str], cwd: Path) -> Iterator[Path]:
    if os.path.isfile(cwd / word):  # noqa: PTH113 - `Path.is_file` raises on a word too long for a name
        yield Path(os.path.normpath(cwd / word))
    if "/" not in word and (program := shutil.which(word, path=environment.get("PATH"))):
        yield cwd / program


def _interpreters(script: Path, environment: Mapping[str, str]) -> Iterator[Path]:
    line = b""
    with contextlib.suppress(OSError), script.open("rb") as file:
        line = file.readline(256)
    if line.startswith(b"#!"):
        for word in os.fsdecode(line[2:].replace(b"\0", b" ")).split():
            if program := shutil.which(word, path=environment.get("PATH")):
                yield Path(program).absolute()


def _installed(program: Path) -> Iterator[Path]:
    """The program, and the libraries of its virtual environment or its prefix."""
    for path in (program, program.resolve()):
        yield path
        if path.parent.name == "bin" and os.access(path, os.X_OK):
            yield from (path.parents[1] / name for name in ("lib", "lib64", "libexec", "pyvenv.cfg"))


def _package(file: Path) -> list[Path]:
    """Its dependencies lie beside it, so the outermost folder of libraries counts."""
    libraries = [folder for folder in file.parents if folder.name in LIBRARIES]
    sources = [folder for folder in file.parents[:2] if any((folder / name).exists() for name in MANIFESTS)]
    return libraries[-1:] or sources[:1]
