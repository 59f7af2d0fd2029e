"""Looking into the settings files of the user's CLIs. What a CLI would pass over is passed over here too."""

import json
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from forge_supervisor.agents.adapter import Json

_STRING = r'("(?:\\.|[^"\\])*")'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?\*/", re.S)
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[}\]])", re.S)


def home_of(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("HOME") or Path.home())


def folder_of(environment: Mapping[str, str], variable: str, usual: str) -> Path:
    """A folder in the user's home, unless a variable moves it."""
    return Path(environment.get(variable) or home_of(environment) / usual)


def upwards(folder: Path, *names: str) -> list[Path]:
    """Where a CLI looks for a project's files, nearest first."""
    return [each / name for each in (folder, *folder.parents) for name in names]


def loose_json(text: str) -> Any:
    """JSON that may have comments and trailing commas."""
    for pattern in (_COMMENT, _TRAILING_COMMA):
        text = pattern.sub(lambda found: found[1] or " ", text)
    return json.loads(text)


def section(settings: Any, *keys: str) -> Json:
    for key in keys:
        settings = section(settings).get(key)
    return settings if isinstance(settings, dict) else {}


def read(path: Path) -> Json:
    parse = {".toml": tomllib.loads}.get(path.suffix, loose_json)
    try:
        return section(parse(path.read_text("utf-8-sig")))
    except (OSError, ValueError, RecursionError):
        return {}


def names_under(key: str, paths: Iterable[Path]) -> set[str]:
    return {name for path in paths for name in section(read(path), key)}
