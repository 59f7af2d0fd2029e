"""What a shell command does, as far as its text tells. Quoted text and here-documents run nothing."""

import re

from forge_supervisor.context.printing import Printed, printed

TEST_COMMAND = re.compile(
    r"(?:^|[;&|(]\s*|\b(?:uv|poetry|pipenv|bundle) (?:run|exec) |\bnpx |\btimeout \d+ )(?:\w+=\S* )*(?:\S*/)?"
    r"(?:py\.?test|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|python[\d.]* -m (?:pytest|unittest)"
    r"|(?:go|cargo|dotnet|mvn|gradlew?|mix|swift|deno|bun) test|cargo nextest|node --test"
    r"|(?:npm|yarn|pnpm)(?: run)? test|(?:make|just) (?:test|check))\b",
    re.MULTILINE,
)
_DATA = re.compile(
    r"""(?<!<)<<-?\s*['"]?(?P<document>\w+)['"]?.*?(?:\n[ \t]*(?P=document)(?=\n|\Z)|\Z)"""
    r"""|'[^']*'|"(?:\\.|[^"\\])*"|\\.""",
    re.DOTALL,
)
_SEPARATOR = re.compile(r"&&|\|\||[;\n]|\Z")
_HELPER = re.compile(r"""\s*(?:'[^']*/ctx'|"[^"]*/ctx"|\S*\bctx\S?)\s+(?:note|discard)\b""", re.IGNORECASE)
_SED_RANGES = re.compile(r"""sed -n ['"](?P<spans>[\d,]+p(?:; ?[\d,]+p)+)['"]""")


def _masked(command: str) -> str:
    """With its data blanked out, and every other character in its place."""
    return _DATA.sub(lambda data: "_" * len(data[0]), command)


def _statements(command: str) -> list[tuple[str, str]]:
    """Each pipeline, with the operator that follows it."""
    found, start = [], 0
    for separator in _SEPARATOR.finditer(_masked(command)):
        found.append((command[start : separator.start()], separator[0]))
        start = separator.end()
    return found


def runs_tests(command: str) -> bool:
    return bool(TEST_COMMAND.search(_masked(command)))


def _folded(data: re.Match[str]) -> str:
    if not data["document"]:
        return data[0]
    return data[0].partition("\n")[0].replace("<<", "<<…", 1)


def work_in(command: str) -> str:
    """Less the text of its here-documents, and its `note` and `discard` calls. Empty if it only talked."""
    command = _DATA.sub(_folded, command)
    kept = [text + operator for text, operator in _statements(command) if not _HELPER.match(text)]
    work = "".join(kept).strip(" \n;&|")
    return "" if re.fullmatch(r"cd \S+", work) else work


def gist(command: str) -> str:
    """What two runs have in common if they differ only in how their output is shown."""
    shown = re.search(r"\s*(?:2>&1|\|\s*(?:head|tail|grep)\b)[^;&\n]*\Z", _masked(command))
    return " ".join(command[: shown.start() if shown else None].split())


def files_printed(command: str) -> list[Printed]:
    """The ranges of files that it prints, in order."""
    steps = []
    for text, _ in _statements(command):
        step = re.sub(r"\s2>\s*\S+", "", text)
        # One `sed` may print several ranges.
        if several := _SED_RANGES.search(step):
            steps += [step.replace(several[0], f"sed -n {span}") for span in several["spans"].split(";")]
        elif "<<" not in step:
            steps.append(step)
    return [file for file in printed("\n".join(steps)) if file]
