"""beads keeps its issues in a database. What we read is its export, which the `records` package parses."""

import json
import re
from pathlib import Path

from forge_supervisor.plan.source import Source

FOLDER = ".beads"
_EXPORTS = ("issues.jsonl", "beads.jsonl")
_DATABASES = ("*.db", "dolt", "embeddeddolt")
_ID = re.compile(r'"id": ?"([^"]+)"')


def export_of(plan: Path) -> Path:
    """The file to read for `plan`: itself, unless it is the folder."""
    if plan.name != FOLDER:
        return plan
    return next((plan / name for name in _EXPORTS if (plan / name).exists()), plan / _EXPORTS[0])


def is_export(path: Path, raw: bytes) -> bool:
    return path.suffix == ".jsonl" and (path.parent.name == FOLDER or b'"issue_type"' in raw)


def has_database(export: Path) -> bool:
    """Without one, as in a fresh clone, the export is all there is."""
    folder, settings = export.parent, export.parent / "metadata.json"
    if folder.name != FOLDER:
        return False
    on_a_server = settings.is_file() and b'"server"' in settings.read_bytes()
    return on_a_server or any(next(folder.glob(pattern), None) for pattern in _DATABASES)


def statuses(raw: bytes, path: Path) -> dict[str, str]:
    """By id. `raw` has been read as a plan."""
    issues = (json.loads(line, strict=False) for line in Source(raw, path).lines if line.startswith("{"))
    return {str(issue["id"]): str(issue.get("status", "open")) for issue in issues if "id" in issue}


def ids_in(raw: bytes) -> set[str]:
    """Of the issues that are not deleted. It reads a file that a merge has broken, too."""
    lines = (line for line in raw.decode(errors="replace").split("\n") if '"tombstone"' not in line)
    return {match[1] for match in map(_ID.search, lines) if match}
