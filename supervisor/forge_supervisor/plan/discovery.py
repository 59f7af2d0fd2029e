"""Finding the plans that a project has."""

import os
import shlex
from pathlib import Path

from forge_supervisor.errors import PlanError
from forge_supervisor.plan.disk import read_bytes
from forge_supervisor.plan.markdown.folders import listing
from forge_supervisor.plan.source import Source
from forge_supervisor.plan.syntax.outline import looks_like_task

_DEFAULTS = (".forge/progress.md", "progress.md")
_USUAL_PLACES = (
    "specs/*/tasks.md",
    ".specify/specs/*/tasks.md",
    ".kiro/specs/*/tasks.md",
    "openspec/changes/*/tasks.md",
    ".forge/epics/*/TASKS.md",
    ".ralph/*.md",
    "scripts/ralph/prd.json",
    "*/prd.json",
    "docs/plans/*.md",
    "docs/stories/*.md",
    "_bmad-output/implementation-artifacts/*.md",
    "docs/*.md",
    "tasks/*.md",
)
_NEVER_PLANS = ("readme.md", "contributing.md", "changelog.md", "claude.md", "agents.md")
_MAX_CANDIDATES = 8


def _holds_tasks(path: Path) -> bool:
    try:
        lines = Source(read_bytes(path), path).lines
    except PlanError:
        return False
    return any('"userStories"' in line if path.suffix == ".json" else looks_like_task(line) for line in lines)


def candidates(root: Path) -> list[Path]:
    """Files that look like plans, in the places where planning tools put them."""
    paths = [path for path in listing(root) if path.suffix.lower() == ".md" or path.name == "prd.json"]
    paths += [path for pattern in _USUAL_PLACES for path in sorted(root.glob(pattern))[:50]]
    return [p for p in dict.fromkeys(paths) if p.name.lower() not in _NEVER_PLANS and _holds_tasks(p)]


def _suggestion(root: Path) -> str:
    found = [shlex.quote(str(path.relative_to(root))) for path in candidates(root)[:_MAX_CANDIDATES]]
    if found:
        return f"These look like plans: {', '.join(found)}. Name one, as in --plan {found[0]}."
    return "Run `forge-supervisor init` to start one, or name yours with --plan FILE."


def locate(root: Path, explicit: Path | None) -> Path:
    """A relative `explicit` is taken from `root`."""
    for path in [root / explicit] if explicit else [root / name for name in _DEFAULTS]:
        if os.path.lexists(path):
            return path
    if explicit:
        raise PlanError(f"The plan {root / explicit} does not exist.", _suggestion(root))
    raise PlanError(f"There is no plan: {root} has neither {' nor '.join(_DEFAULTS)}.", _suggestion(root))
