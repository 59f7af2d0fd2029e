"""Telling a command from prose. We run what passes, so a doubtful line is not a command."""

import re

from forge_supervisor.plan.syntax.outline import CODE_SPAN, Fence
from forge_supervisor.plan.task import Check


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PROGRAMS = _words(
    """[ [[ ! actionlint awk bash bats bazel biome black bun bundle bunx cabal cargo cat cd clang cmake cmp
    composer ctest curl dart deno diff docker dotnet echo env eslint exit export false find flake8 flutter g++
    gcc git go gofmt golangci-lint gradle grep hatch helm java javac jest jq just kubectl ls make mix mvn mypy
    ninja node nox npm npx pdm perl php phpunit pip pipenv playwright pnpm poetry pre-commit prettier printf
    pylint pyright pytest python rails rake rg rspec rubocop ruby ruff rustc sbt sed sh shellcheck sleep stack
    swift terraform test timeout touch tox true tsc tsx turbo uv uvx vitest wc xcodebuild yarn zig zsh"""
)
_PROSE = _words(
    """the that sure is are was be been should must it its works looks shows returns prints exists manually
    to with by an of has have and or when if for in on passes"""
)
_GLUE = _words("run and then pass passes succeeds")
_SHELLS = _words("bash sh shell zsh console shell-session terminal")
_QUOTED = re.compile(r"'[^']*+'|\"[^\"]*+\"")
_SHELL_SYNTAX = re.compile(r"\s--?[A-Za-z]|&&|\|\||\s\|\s|\$\(|; (?:do|then) ")
_SUCCEEDS = re.compile(r" (?:(?:must|should) (?:pass|succeed)|passes|succeeds|is green|exits 0)\.?$")
_NO_FAULTS = re.compile(r"(?i)\b(?:no|zero|0|without) (?:\w++ )?(?:error|warning|failure|issue|regression)s?")
_EXPECTS_FAILURE = re.compile(
    r"(?i)\b(?:fail\w*+|errors?|nothing|no|not|never|non-?zero|empty|rejects?"
    r"|exits? (?:with )?(?:code )?[1-9])\b"
)
# Not any word with a slash: "/health responds" and "CI/CD is green" are prose.
_SCRIPT = re.compile(
    r"(?:\.\.?/|~/|\$)\S++|(?:\S*/)?(?:s?bin|scripts?)/\S++|\S+\.(?:sh|bash)|[A-Z_][A-Z0-9_]*+=\S*+"
)
_FILE_OR_CALL = re.compile(r"[\w./-]+\.(?!sh$)[A-Za-z]{1,5}|[\w.]++\(.*\)|\S*/")


def _starts_with_program(text: str) -> bool:
    word = text.lstrip("(").partition(" ")[0][:200]
    if word in _PROGRAMS or word.rstrip("0123456789.") in ("python", "pip"):
        return True
    return _SCRIPT.fullmatch(word) is not None


def _bare_command(text: str) -> str | None:
    text = _SUCCEEDS.sub("", re.sub(r"^(?:[Rr]un:? |\$ )", "", text))
    unquoted = _QUOTED.sub("", text)
    if "'" in unquoted or '"' in unquoted:
        return None
    shell_like = _SHELL_SYNTAX.search(unquoted) is not None
    prose = sum(word in _PROSE for word in unquoted.lower().split())
    if _starts_with_program(text):
        sentence = prose > 0 or re.search(r"[a-z]\.$|[a-z], ", unquoted) is not None
        return text if not sentence or (shell_like and prose < 2) else None
    if (
        shell_like
        and (text[0].islower() or text[0] == "/")
        and (prose == 0 or "; do " in text or "; then " in text)
    ):
        return text
    return None


def from_line(text: str) -> list[Check]:
    """The commands in the value of a `Verify:` line."""
    text = text.strip()
    if "`" not in text or _starts_with_program(text.partition("`")[0].strip() or "-"):
        command = _bare_command(text) if text else None
        if command is not None or "`" not in text:
            return [Check(command)] if command else []
    spans = [(match[1] or match[2]).strip().removeprefix("$ ") for match in CODE_SPAN.finditer(text)]
    around = CODE_SPAN.sub(" ", text)
    # "`grep TODO src` finds nothing" holds when its command fails, which a check cannot express.
    if around != " " and _EXPECTS_FAILURE.search(_NO_FAULTS.sub("", around)):
        return []
    alone = around == " " or _GLUE.issuperset(re.findall(r"\w+", around.lower()))
    commands: list[Check] = []
    for span in filter(None, spans):
        if alone:
            runnable = span.startswith("./") or not _FILE_OR_CALL.fullmatch(span[:200])
        elif commands and " " not in span:
            runnable = False  # what the command should print, as in "prints `true`"
        else:
            runnable = _starts_with_program(span) and span not in ("true", "false", "test")
            runnable = runnable and (" " in span or "/" not in span or span.startswith("./"))
        if runnable:
            commands.append(Check(span))
    return commands


def from_fence(fence: Fence) -> list[Check]:
    """A shell block as one script. In a pasted session only the lines after a `$` prompt are commands."""
    lines = fence.code.split("\n")
    code = [line.strip() for line in lines if line.strip() and not line.lstrip().startswith("#")]
    if not code or (fence.language and fence.language not in _SHELLS):
        return []
    if code[0].startswith("$ "):
        typed: list[str] = []
        for line in lines:
            if line.lstrip().startswith("$ ") or (typed and typed[-1].endswith("\\")):
                typed.append(line.lstrip().removeprefix("$ "))
        lines = typed
    elif not fence.language and _bare_command(code[0]) is None:
        return []
    return [Check("\n".join(lines).strip(), script=True)]
