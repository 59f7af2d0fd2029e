"""The instruction files that each agent loads into every session by itself."""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from forge_supervisor.context.tokens import Counter

LARGEST_FILE = 1 << 20
DEEPEST_IMPORT = 5
_IMPORT = re.compile(r"(?<!\S)@([\w~./-]*\w)")
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.S)


@dataclass(frozen=True)
class Habits:
    """A name is a glob, or several with `|` between them, of which the first to match is loaded."""

    base: int
    """The tokens of its system prompt and tools, roughly. They vary with the model."""
    home: str
    home_variable: str
    in_home: tuple[str, ...]
    in_folders: tuple[str, ...]
    """In the working folder, and those above it."""
    leaves_repository: bool = False
    imports: bool = False
    """`@path` in a file loads that one too."""
    most_bytes: int = LARGEST_FILE


HABITS = {
    "claude": Habits(
        4300,
        ".claude",
        "CLAUDE_CONFIG_DIR",
        ("CLAUDE.md", "rules/**/*.md"),
        ("CLAUDE.md|AGENTS.md", ".claude/CLAUDE.md", "CLAUDE.local.md", ".claude/rules/**/*.md"),
        leaves_repository=True,
        imports=True,
    ),
    "codex": Habits(
        6800,
        ".codex",
        "CODEX_HOME",
        ("AGENTS.override.md|AGENTS.md",),
        ("AGENTS.override.md|AGENTS.md",),
        most_bytes=32 * 1024,
    ),
    "gemini": Habits(6500, ".gemini", "", ("GEMINI.md",), ("GEMINI.md",), imports=True),
    "opencode": Habits(
        6700, ".config/opencode", "OPENCODE_CONFIG_DIR", ("AGENTS.md",), ("AGENTS.md|CLAUDE.md",)
    ),
    "copilot": Habits(
        4000,
        ".copilot",
        "COPILOT_HOME",
        ("copilot-instructions.md",),
        (".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md", ".claude/rules/**/*.md", "GEMINI.md"),
        imports=True,
    ),
    "pi": Habits(
        1200,
        ".pi/agent",
        "PI_CODING_AGENT_DIR",
        ("AGENTS.md|CLAUDE.md",),
        ("AGENTS.md|CLAUDE.md",),
        leaves_repository=True,
    ),
}


def instruction_files(adapter: str, cwd: Path, environment: Mapping[str, str]) -> dict[Path, int]:
    """Each with its estimated tokens, the largest first. Empty for an agent whose habits we do not know."""
    habits = HABITS.get(adapter)
    if habits is None:
        return {}
    user = Path(environment.get("HOME") or Path.home())
    home = Path(environment.get(habits.home_variable) or user / habits.home)
    paths = list(_matches(home, habits.in_home))
    for folder in (cwd, *cwd.parents):
        paths += _matches(folder, habits.in_folders)
        if not habits.leaves_repository and (folder / ".git").exists():
            break
    texts: dict[Path, str] = {}
    for _ in range(DEEPEST_IMPORT + 1):
        new = {path: _read(path, habits.most_bytes) for path in map(_real, paths) if path not in texts}
        texts |= new
        if habits.imports:
            paths = [file for path, text in new.items() for file in _imports(path, text, user)]
    count = Counter()
    sizes = {path: count.roughly(text) for path, text in texts.items() if text}
    return dict(sorted(sizes.items(), key=lambda item: -item[1]))


def _matches(folder: Path, names: tuple[str, ...]) -> Iterator[Path]:
    for name in names:
        for pattern in name.split("|"):
            found = []
            with contextlib.suppress(OSError):
                found = sorted(folder.glob(pattern))
            if found:
                yield from found
                break


def _imports(path: Path, text: str, user: Path) -> Iterator[Path]:
    for name in _IMPORT.findall(_CODE.sub("", text)):
        if name.startswith("~/"):
            yield user / name[2:]
        else:
            yield path.parent / name


def _real(path: Path) -> Path:
    """`Path.resolve` raises on a loop of links."""
    return Path(os.path.realpath(path))


def _read(path: Path, most: int) -> str:
    with contextlib.suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(most).decode(errors="replace")
    return ""
