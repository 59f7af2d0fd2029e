"""A list of the user's skills, for a CLI whose own skill tool puts a skill in the context past every hook.

The model reads a skill's file with its ordinary tool, so the text is metered and trimmed.
"""

from collections.abc import Iterable
from pathlib import Path

import yaml

from forge_supervisor.agents.adapter import Json
from forge_supervisor.agents.clis.user_files import section
from forge_supervisor.text import one_line

HEADING = (
    "# Skills\n\nWhen a task matches a skill, read its file first. Paths in it are relative to its folder.\n"
)
LONGEST_DESCRIPTION = 1024


def _front_matter(path: Path) -> Json:
    try:
        before, matter, _ = path.read_text("utf-8-sig").split("---", 2)
        return {} if before else section(yaml.safe_load(matter))
    except (OSError, ValueError, yaml.YAMLError):
        return {}


def listing(folders: Iterable[Path]) -> str:
    """Of two skills with one name, the first is listed. Blocks on the file system."""
    lines: dict[str, str] = {}
    for path in (path for folder in folders for path in sorted(folder.glob("*/SKILL.md"))):
        matter, name = _front_matter(path), path.parent.name
        if not matter.get("disable-model-invocation"):
            description = one_line(str(matter.get("description") or ""), LONGEST_DESCRIPTION)
            lines.setdefault(name, f"- {name} ({path}): {description}")
    if not lines:
        return ""
    return "\n".join([HEADING, *lines.values()])
