"""Which files on the disk make up a plan."""

import re
from pathlib import Path
from typing import Literal

from forge_supervisor.plan.source import Source

Kind = Literal["backlog", "gsd", "beads"]

ROADMAP = "ROADMAP.md"
GSD_PLAN = re.compile(r"(?:.*-)?\d+[A-Za-z]?(?:\.\d+)*-(?:.*-)?PLAN(?:-.*)?\.md")
_BACKLOG_NAME = re.compile(r"[A-Za-z]+-\d+(?:\.\d+)* - .*\.md")
_BACKLOG_HOMES = ("backlog", ".backlog")
_BACKLOG_SIGNS = re.compile(r"(?m)^(?:created_date:|parent_task_id:|<!-- (?:AC|SECTION:\w+):BEGIN -->)")
_FRONT_MATTER = re.compile(r"\s*+---[ \t]*\n(.*?)\n---", re.DOTALL)
_FENCED = re.compile(r"(?ms)^ *(```|~~~).*?(?:^ *\1|\Z)")


def names_in(folder: Path) -> list[str]:
    """But for hidden ones. There are none in what is not a folder."""
    try:
        return sorted(path.name for path in folder.iterdir() if not path.name.startswith("."))
    except (FileNotFoundError, NotADirectoryError):
        return []


def phase_folders(folder: Path) -> list[Path]:
    """The folders of GSD plans that `folder` is or holds."""
    phases = folder / "phases" if (folder / "phases").is_dir() else folder
    inner = [phases / name for name in names_in(phases) if name[0].isdigit()]
    return [each for each in (phases, *inner) if any(map(GSD_PLAN.fullmatch, names_in(each)))]


def task_folder(folder: Path) -> Path:
    return folder / "tasks" if (folder / "tasks").is_dir() else folder


def kind_of_folder(folder: Path) -> Kind | None:
    if folder.name == ".beads":
        return "beads"
    tasks = task_folder(folder)
    if tasks.name == "tasks" and tasks.parent.name in _BACKLOG_HOMES:
        return "backlog"
    if any(map(_BACKLOG_NAME.fullmatch, names_in(tasks))) and _has_front_matter(tasks):
        return "backlog"
    return "gsd" if folder.name == ".planning" or phase_folders(folder) else None


def _has_front_matter(tasks: Path) -> bool:
    """Notes may be named like Backlog.md's tasks."""
    paths = (tasks / name for name in names_in(tasks) if _BACKLOG_NAME.fullmatch(name))
    return any(path.is_file() and {"id", "status"} <= _keys(_start_of(path)) for path in paths)


def _start_of(path: Path) -> str:
    with path.open("rb") as stream:
        return "\n".join(Source(stream.read(100_000), path).lines)


def _keys(text: str) -> set[str]:
    matter = _FRONT_MATTER.match(text)
    return set(re.findall(r"(?m)^(\w+):", matter[1])) if matter else set()


def kind_of_file(raw: bytes, path: Path) -> Kind | None:
    """It asks for much, since a plan of boxes may have front matter, or quote a GSD task."""
    if path.suffix.lower() not in (".md", ".markdown", ".xml", ".txt"):
        return None
    text = "\n".join(Source(raw, path).lines)
    keys, named = _keys(text), _BACKLOG_NAME.fullmatch(path.name)
    if {"id", "status"} <= keys and (
        named or {"assignee", "dependencies"} <= keys or _BACKLOG_SIGNS.search(text)
    ):
        return "backlog"
    if {"phase", "plan"} <= keys and "<objective>" in text:
        return "gsd"
    if "<task" in text and re.search(r"(?m)^[ \t]*+<task(?: [^<>]*+)?>\s*+<name>", _FENCED.sub("", text)):
        return "gsd"
    return None
