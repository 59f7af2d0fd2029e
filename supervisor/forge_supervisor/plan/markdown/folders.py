"""The files around a plan: FORGE's epic folders, hand-written handoffs, and specs."""

import functools
import re
from dataclasses import dataclass
from pathlib import Path

from forge_supervisor.errors import PlanError
from forge_supervisor.plan import ids
from forge_supervisor.plan.markdown.marks import asides, boxes
from forge_supervisor.plan.markdown.marks.headings import Headings
from forge_supervisor.plan.nodes import Node
from forge_supervisor.plan.source import MAX_BYTES, Source
from forge_supervisor.plan.syntax import fields, sections
from forge_supervisor.plan.syntax.fields import Fields
from forge_supervisor.plan.syntax.outline import Outline, UnclosedError, refuse_conflicts, scan

_SPEC_NAMES = (
    "spec.md",
    "requirements.md",
    "proposal.md",
    "prd.md",
    "design.md",
    "plan.md",
    "architecture.md",
    "data-model.md",
    "research.md",
    "quickstart.md",
    "epic.md",
)
_MAX_SPECS = 20
_MAX_STRAY_FENCES = 20
_HANDOFF_NAME = re.compile(r"(?i)hand-?off|(?<![a-z])init")
_TO_EPIC = r"(?:\bto\b|\bfor\b|→|->)[-_ ]*+(?:epic[-_ ]?)?(\d++(?:\.\d++)*+[a-z]?)"


@dataclass(frozen=True)
class TaskFile:
    """An epic's TASKS.md."""

    path: Path
    outline: Outline
    tasks: dict[str, Node]
    title: str
    intro: str
    fields: Fields
    checklist: tuple[str, ...]
    warnings: tuple[str, ...]


def listing(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except OSError:
        return []


def _homes(plan: Path, root: Path) -> list[Path]:
    return list(dict.fromkeys([root / ".forge", plan.parent, root]))


def epic_folders(plan: Path, root: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for home in _homes(plan, root):
        for folder in listing(home / "epics"):
            if (epic := ids.epic_of_file(folder.name)) and folder.is_dir():
                found.setdefault(epic, folder)
    return found


def scan_past_stray_fences(source: Source) -> tuple[Outline, list[str]]:
    """These files quote whole READMEs, fences and all. We never write to them, so we warn and read on."""
    stray: set[int] = set()
    warnings: list[str] = []
    while True:
        try:
            return scan(source, ignoring=frozenset(stray)), warnings
        except UnclosedError as error:
            if len(stray) == _MAX_STRAY_FENCES:
                raise
            stray.add(error.row)
            warnings.append(f"{source.path}, line {error.row + 1}: ignored a fence or comment left open")


@functools.lru_cache(maxsize=64)
def _parse_task_file(raw: bytes, path: Path) -> TaskFile:
    outline, warnings = scan_past_stray_fences(Source(raw, path))
    refuse_conflicts(outline.source, outline.hidden)
    owners = Headings(outline).owners
    tasks: dict[str, Node] = {}
    for node in dict.fromkeys(owners.values()):
        node.fields = fields.read(outline, node.rows[1:])
        if tasks.setdefault(node.id or "", node) is not node:
            warnings.append(f"{path}, line {node.row + 1}: a second section for task {node.id} is ignored")
    criteria = asides.criteria(outline)
    checklist = [
        box.text for box in boxes.find(outline) if box.heading in criteria and box.heading not in owners
    ]
    title = next((ids.epic_of_heading(heading.text) for heading in outline.headings.values()), None)
    header = fields.read(outline, sections.opening(outline))
    intro = sections.intro(outline)
    return TaskFile(
        path, outline, tasks, title[1] if title else "", intro, header, tuple(checklist), tuple(warnings)
    )


def task_file(folder: Path, plan: Path) -> TaskFile | None:
    path = next((path for path in listing(folder) if path.name.lower() == "tasks.md"), None)
    if path is None or path.resolve() == plan.resolve():
        return None
    try:
        with path.open("rb") as stream:
            return _parse_task_file(stream.read(MAX_BYTES + 1), path)
    except OSError as error:
        # Going on without it would drop the checks that it holds.
        raise PlanError(
            f"Cannot read {path}: {error.strerror}.", "Make it readable, or remove it."
        ) from error


def _briefed_epic(path: Path, default: str | None) -> str | None:
    """A handoff may be filed under the epic that wrote it, so its title outranks its place."""
    try:
        with path.open("rb") as stream:
            title = stream.read(400).decode("utf-8-sig", "replace").strip().partition("\n")[0]
    except OSError:
        return None
    for text in (title, path.stem.replace("_", "-")):
        if match := re.search(_TO_EPIC, text, re.IGNORECASE):
            return ids.normalise_epic(match[1])
    named = ids.epic_of_heading(title.lstrip("# "))
    return named[0] if named and "init" in title.lower() else default


def handoffs(plan: Path, root: Path, folders: dict[str, Path]) -> dict[str, Path]:
    """Epic id -> the hand-written handoff that briefs it."""
    candidates: list[tuple[Path, str | None]] = [
        (path, epic)
        for epic, folder in folders.items()
        for path in listing(folder)
        if _HANDOFF_NAME.search(path.name)
    ]
    for home in _homes(plan, root):
        for name in ("handoffs", "prompts", "init-prompts"):
            for path in listing(home / name):
                epic = ids.epic_of_file(path.stem[max(path.stem.lower().find("epic"), 0) :])
                if epic and (name != "prompts" or _HANDOFF_NAME.search(path.name)):
                    candidates.append((path, epic))
    found: dict[str, Path] = {}
    for path, default in candidates:
        if path.suffix.lower() == ".md" and path.is_file() and (briefed := _briefed_epic(path, default)):
            found.setdefault(briefed, path)
    return found


def spec_files(plan: Path) -> tuple[Path, ...]:
    beside = {path.name.lower(): path for path in listing(plan.parent) if path.name != plan.name}
    found = [beside[name] for name in _SPEC_NAMES if name in beside]
    found += listing(plan.parent / "contracts") if found else []
    for path in listing(plan.parent / "specs")[:_MAX_SPECS]:
        found.append(path if path.suffix == ".md" else path / "spec.md")
    return tuple(path for path in found if path.is_file())[:_MAX_SPECS]
