"""What a shell command does, as far as its text tells. Quoted text and here-documents run nothing."""

import posixpath
import re
import shlex
from dataclasses import dataclass

TEST_COMMAND = re.compile(
    r"(?:^|[;&|(]\s*|\b(?:uv|poetry|pipenv|bundle) (?:run|exec) |\bnpx |\btimeout \d+ )(?:\w+=\S* )*(?:\S*/)?"
    r"(?:py\.?test|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|python[\d.]* -m (?:pytest|unittest)"
    r"|(?:go|cargo|dotnet|mvn|gradlew?|mix|swift|deno|bun) test|cargo nextest|node --test"
    r"|(?:npm|yarn|pnpm)(?: run)? test|(?:make|just) (?:test|check))\b",
    re.MULTILINE,
)
LONGEST_COMMAND = 8000
HEAD_LINES = 10
_DATA = re.compile(
    r"""<<-?\s*['"]?(\w+)['"]?.*?(?:\n\s*\1(?=\n|\Z)|\Z)|'[^']*'|"(?:\\.|[^"\\])*"|\\.""", re.DOTALL
)
_SEPARATOR = re.compile(r"&&|\|\||[;\n]|\Z")
_HELPER = re.compile(r"""\s*(?:'[^']*/ctx'|"[^"]*/ctx"|\S*\bctx\S?)\s+(?:note|discard)\b""", re.IGNORECASE)
_SED = re.compile(r"sed -n (?:-e )?((?:\d+(?:,(?:\d+|\$))?p;? ?)+)")
_SED_RANGE = re.compile(r"(\d+)(?:,(\d+|\$))?p")
_HEAD = re.compile(r"head(?: (?:-n ?|--lines=|-)(\d+))?")


@dataclass(frozen=True)
class Printed:
    path: str
    first: int = 1
    last: int | None = None
    """None for the end of the file."""


def _masked(command: str) -> str:
    """With its data blanked out, and every other character in its place."""
    return _DATA.sub(lambda data: "_" * len(data[0]), command)


def _statements(command: str) -> list[tuple[str, str]]:
    """Each pipeline, with the operator that follows it."""
    command = command[:LONGEST_COMMAND]
    found, start = [], 0
    for separator in _SEPARATOR.finditer(_masked(command)):
        found.append((command[start : separator.start()], separator[0]))
        start = separator.end()
    return found


def runs_tests(command: str) -> bool:
    return bool(TEST_COMMAND.search(_masked(command)))


def without_notes(command: str) -> str:
    """Less its `note` and `discard` calls, which are talk and not work. Empty if it did nothing else."""
    kept = [text + operator for text, operator in _statements(command) if not _HELPER.match(text)]
    work = "".join(kept).strip(" \n;&|")
    return "" if re.fullmatch(r"cd \S+", work) else work


def gist(command: str) -> str:
    """What two runs have in common if they differ only in how their output is shown."""
    shown = re.search(r"\s*(?:2>&1|\|\s*(?:head|tail|grep)\b)[^;&\n]*\Z", _masked(command))
    return " ".join(command[: shown.start() if shown else None].split())


def printed(command: str) -> list[Printed]:
    """The lines of files that it prints with `cat`, `nl`, `sed -n` or `head`, in order."""
    found: list[Printed] = []
    folder = ""
    for text, _ in _statements(command):
        try:
            words = shlex.split(re.sub(r"\s2>\s*\S+", "", text))
        except ValueError:
            continue
        if len(words) == 2 and words[0] == "cd":
            folder = posixpath.join(folder, words[1])
        elif words and not re.search("[<>]", _masked(" ".join(words))):
            paths, ranges = _pipeline(words)
            found += [Printed(posixpath.join(folder, path), *span) for path in paths for span in ranges]
    return found


def _pipeline(words: list[str]) -> tuple[list[str], list[tuple[int, int | None]]]:
    """The files that it reads, and which of their lines come out."""
    if words[0] not in ("cat", "nl"):
        return words[-1:], _ranges(words[:-1])
    pipe = words.index("|") if "|" in words else len(words)
    paths = [word for word in words[1:pipe] if not word.startswith("-")]
    if pipe == len(words):
        return paths, [(1, None)]
    return paths[:1], _ranges(words[pipe + 1 :])


def _ranges(words: list[str]) -> list[tuple[int, int | None]]:
    selector = " ".join(words)
    if head := _HEAD.fullmatch(selector):
        return [(1, int(head[1] or HEAD_LINES))]
    if sed := _SED.fullmatch(selector):
        spans = _SED_RANGE.findall(sed[1])
        return [(int(first), None if last == "$" else int(last or first)) for first, last in spans]
    return []
