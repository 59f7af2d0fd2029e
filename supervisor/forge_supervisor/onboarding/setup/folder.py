"""A folder of the project, asked what it holds."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Toolchain:
    """The commands that one language's files suggest."""

    test: str = ""
    setup: str = ""
    """Installs the dependencies in a fresh checkout."""
    extras: tuple[str, ...] = ()
    """Lint and type checks. They become checks only if they pass."""
    stray: bool = False
    """There are test files, but no sign of a project in this language."""
    note: str = ""
    """Why there is no test command, where one would be expected."""


@dataclass(frozen=True)
class Folder:
    path: Path

    def files(self, *patterns: str) -> list[Path]:
        return [path for pattern in patterns for path in sorted(self.path.glob(pattern)) if path.is_file()]

    def has(self, *patterns: str) -> bool:
        return any(next(self.path.glob(pattern), None) for pattern in patterns)

    def text(self, *patterns: str) -> str:
        """That of all the files that match. One that cannot be read suggests nothing."""
        try:
            return "\n".join(path.read_text("utf-8-sig", errors="replace") for path in self.files(*patterns))
        except OSError:
            return ""

    def holds(self, expression: str, *patterns: str) -> bool:
        return re.search(expression, self.text(*patterns), re.MULTILINE) is not None

    def json(self, name: str) -> Any:
        try:
            return json.loads(self.text(name))
        except (ValueError, RecursionError):
            return None


def table(data: Any, *keys: str) -> dict[str, Any]:
    """The mapping under these keys. Empty if there is anything else."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def only_reads(script: str) -> bool:
    """Whether a lint script ends by itself and leaves the files alone, as far as its words show."""
    formats = re.search(r"\b(format|fmt|black|isort)\b", script) and not re.search(r"--check|--diff", script)
    return not formats and not re.search(r"--(fix|write|apply|watch)\b| -w\b|pre-commit", script)
