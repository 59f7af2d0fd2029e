"""Finding the documents that say what to build: specs, design files, steering files, the epic's folder."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from forge_supervisor.brief.files import File, Files
from forge_supervisor.plan import Plan, Task
from forge_supervisor.plan.markdown.prose import MARKDOWN

PROSE = (*MARKDOWN, ".rst", ".txt", ".adoc", ".org")
CONTRACTS = (".yaml", ".yml", ".json", ".graphql", ".proto", ".feature")
MOST_READ = 300
READ_CHARS = 4_000_000
SEARCHED_CHARS = 400_000
"""Reading is quick and indexing is not, so of many specs only the likeliest are searched."""

_FOR_THE_PROJECT = re.compile(
    r"\.kiro/steering/|\.specify/memory/|memory/constitution|openspec/project\.|\.cursor/rules/|memory-bank/"
    r"|\.(?:agent-os|spec-workflow|claude)/(?:steering|product|standards)/|_bmad-output/(?:planning|project-)"
    r"|\.planning/(?:[^/]+$|codebase/)|(?:\.forge/|\.taskmaster/docs/|docs?/)?"
    r"(?:architecture|design|prd|requirements(?!.*\.txt)|adrs?|decisions|conventions|coding-standards|spec\."
    r"|specification)",
    re.IGNORECASE,
)
_SPEC_FOLDER = re.compile(r"(?:\.forge/|\.ralph/|docs?/|openspec/)?specs?/")


def _under(folder: Path, files: Files) -> list[Path]:
    found: list[Path] = []
    for each in (files.checkout, *files.homes):
        if folder.is_relative_to(each.path):
            prefix = "".join(f"{part}/" for part in folder.relative_to(each.path).parts)
            found += [each.path / name for name in sorted(n for n in each.names if n.startswith(prefix))]
    return found


def _is_spec(path: Path) -> bool:
    suffix = path.suffix.lower()
    return suffix in PROSE or (suffix in CONTRACTS and path.parent.name == "contracts")


def nearby(plan: Plan, task: Task, files: Files) -> list[Path]:
    """Those that were written for this plan, or for this epic."""
    epic = plan.epics.get(task.epic or "")
    found = _under(epic.folder, files) if epic and epic.folder else []
    found = [*filter(_is_spec, found), *plan.spec_files]
    # A folder with a tasks.md is one feature's. Beside a plan of another name lie other plans.
    if plan.path.stem.lower() == "tasks" and plan.path.parent != plan.root:
        found += [
            path
            for path in _under(plan.path.parent, files)
            if _is_spec(path) and "checklists" not in path.parts
        ]
    elif plan.path.parent != plan.root:
        found += filter(_is_spec, _under(plan.path.parent / "specs", files))
    briefed_already = {plan.path, *plan.sources, *(each.handoff for each in plan.epics.values())}
    return [path for path in dict.fromkeys(found) if path not in briefed_already]


def project_wide(plan: Plan, files: Files) -> list[Path]:
    root = files.checkout.path
    # A plan in specs/ is one feature of several, and the ids of the others would be mistaken for its own.
    others = next(
        (f"{folder}/" for folder in _folders_of(plan) if _SPEC_FOLDER.fullmatch(f"{folder}/")), "\0"
    )
    names = [
        name
        for name in files.checkout.names
        if name.endswith(PROSE)
        and (_FOR_THE_PROJECT.match(name) or _SPEC_FOLDER.match(name))
        and not name.startswith(others)
    ]
    names.sort(key=lambda name: (name.count("/"), name))
    return [path for name in names[: 10 * MOST_READ] if (path := root / name) != plan.path]


def _folders_of(plan: Plan) -> Iterable[Path]:
    return plan.path.relative_to(plan.root).parents[1:] if plan.path.is_relative_to(plan.root) else ()


def read(near: Sequence[Path], far: Sequence[Path], clues: Sequence[str], files: Files) -> list[File]:
    """The near ones in their order, then the others by how many of the `clues` they hold."""

    def clues_in(text: str) -> int:
        text = text.lower()
        return sum(clue in text for clue in clues)

    by_name = sorted(far, key=lambda path: -clues_in(path.parent.name + path.name))
    found, room = [], READ_CHARS
    for path in list(dict.fromkeys([*near, *by_name]))[:MOST_READ]:
        if room > 0 and (file := files.read(path)):
            found.append(file)
            room -= len(file.text)
    found.sort(key=lambda file: (0, 0) if file.path in near else (1, -clues_in(file.text)))
    kept, room = [], SEARCHED_CHARS
    for file in found:
        if room > 0:
            kept.append(file)
            # One long spec must not hide all the others.
            room -= min(len(file.text), SEARCHED_CHARS // 4)
    return kept
