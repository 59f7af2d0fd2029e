"""How likely a path is to be a project's plan, by its name alone."""

import re
from enum import IntEnum
from fnmatch import fnmatchcase
from pathlib import PurePosixPath


class Standing(IntEnum):
    """The likeliest first."""

    TRACKER = 0
    """Where a tool keeps the one list of a whole project."""
    USUAL = 1
    """Where a tool or a habit puts a plan, of which a project may have several."""
    NAMED = 2
    """Its name or its folder's says that it is a plan."""
    OTHER = 3


DEFAULTS = (".forge/progress.md", "progress.md")
FOLDERS = ("backlog", ".backlog", "backlog/tasks", ".backlog/tasks", ".planning")
"""Each may be one plan, made of many files."""
TRACKERS = (
    *DEFAULTS,
    ".taskmaster/tasks/tasks.json",
    "tasks/tasks.json",
    ".beads/issues.jsonl",
    ".ralph/fix_plan.md",
    ".ralph/prd.json",
    "@fix_plan.md",
    "fix_plan.md",
    "IMPLEMENTATION_PLAN.md",
    "feature_list.json",
    "prd.json",
    "ralph/prd.json",
    "scripts/ralph/prd.json",
    "_bmad-output/implementation-artifacts/sprint-status.yaml",
    "docs/sprint-artifacts/sprint-status.yaml",
    "docs/sprint-status.yaml",
    "sprint-status.yaml",
)
SERIES = (
    "specs/*/tasks.md",
    ".specify/specs/*/tasks.md",
    ".kiro/specs/*/tasks.md",
    "openspec/changes/*/tasks.md",
    "conductor/tracks/*/plan.md",
    ".forge/epics/*/TASKS.md",
    "docs/plans/*.md",
    "docs/superpowers/plans/*.md",
    "docs/stories/*.md",
    "_bmad-output/implementation-artifacts/[0-9]*.md",
    "tasks/*.md",
)
"""Tools write a new plan here for each feature."""
SUFFIXES = (".md", ".markdown", ".json", ".jsonl", ".yaml", ".yml")

_USUAL_NAME = re.compile(r"(implementation|project|task|dev|development|fix)?-?plan|tasks?|todos?|backlog")
_RECORDS_NAME = re.compile(r"prd(-.*)?|.*-prd|feature-list|sprint-status")
_PLAN_WORD = re.compile(
    r"\b(plans?|planning|tasks?|todos?|to-do|roadmap|backlog|progress|story|stories|sprints?|epics?|prd|ralph"
    r"|milestones?|tracker)\b"
)
_NEVER_A_NAME = re.compile(
    r"\b(readme|contributing|changelog|claude|agents|gemini|skill|prompt|license|conduct|pull-request"
    r"|templates?|tmpl|example|sample|schema|checklists?|archived?|backup|bak)\b"
)
_NEVER_A_FOLDER = re.compile(
    r"(.*-)?(templates?|archived?|archives|backups?|checklists?|examples?|fixtures?)"
    r"|samples?|completed|done|old|deprecated|tests?|testdata"
    r"|node-modules|vendor|vendored|third-party|site-packages|venv|dist|build"
    r"|bmad(-core|-agent)?|vscode|zed|devcontainer|skills|commands|agents|rules|prompts|workflows|get-shit-done"
)
_MAX_DEPTH = 5


def _words(name: str) -> str:
    return re.sub(r"[\W_]+", "-", name.lower()).strip("-")


def says_plan(text: str) -> bool:
    return _PLAN_WORD.search(_words(text)) is not None


def is_set_aside(folder: str) -> bool:
    """Whether it holds templates, samples, finished work or other people's files."""
    return any(_NEVER_A_FOLDER.fullmatch(_words(part)) for part in folder.split("/"))


def series_of(name: str) -> str | None:
    depth = name.count("/")
    return next((each for each in SERIES if each.count("/") == depth and fnmatchcase(name, each)), None)


def standing_of(name: str) -> Standing | None:
    """`name` is a file's path from the project's root. None if it is never the plan."""
    if name in TRACKERS:
        return Standing.TRACKER
    path = PurePosixPath(name)
    suffix, stem = path.suffix.lower(), _words(path.stem)
    folders = [_words(part) for part in path.parts[:-1]]
    if suffix not in SUFFIXES or len(folders) > _MAX_DEPTH:
        return None
    if series_of(name) and not stem.startswith("prd"):
        # Here a feature names the file or its folder, and may well be about templates or samples.
        return None if _NEVER_A_NAME.fullmatch(stem) or stem.endswith("template") else Standing.USUAL
    if _NEVER_A_NAME.search(stem) or is_set_aside(str(path.parent)):
        return None
    if _USUAL_NAME.fullmatch(stem) and folders in ([], ["docs"], ["forge"], ["ralph"], ["ralphy"]):
        return Standing.USUAL
    if suffix in (".md", ".markdown"):
        return Standing.NAMED if says_plan(name) else Standing.OTHER
    # Most JSON and YAML is a program's data, in which a list of records may look like tasks.
    if _RECORDS_NAME.fullmatch(stem):
        return Standing.USUAL if stem in ("prd", "feature-list", "sprint-status") else Standing.NAMED
    if len(folders) > 1 or not (says_plan(stem) or stem == "features"):
        return None
    is_apart_from_code = not folders or name.startswith((".", "docs/", "specs/")) or says_plan(folders[0])
    return Standing.NAMED if is_apart_from_code else None
