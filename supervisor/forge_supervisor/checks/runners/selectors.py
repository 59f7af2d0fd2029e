"""Options of a test runner, as rules on which tests run."""

import ast
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from forge_supervisor.checks.runners.shell import Command
from forge_supervisor.checks.runners.trees import Tree, join
from forge_supervisor.checks.suites import Test
from forge_supervisor.globs import matches

Reading = Literal["glob", "path regex", "name regex", "keywords", "marks", "mention", "everything"]
_LANGUAGES = {"python": r"\.py$", "js": r"\.[cm]?[jt]sx?$", "go": r"\.go$", "rust": r"\.rs$"}
_RUNNERS = {
    "python": r"(\S*/)?(pytest|py\.test|unittest)\b",
    "js": r"((\S*/)?(jest|vitest|mocha|ava)|node .*?--test|react-scripts test)(?!\S)",
    "go": r"go test\b",
    "rust": r"cargo (test|nextest run)\b",
}
# For each option that takes a value: how the value is read, and whether what it matches is kept or dropped.
_OPTIONS: dict[str, dict[str, tuple[Reading, bool]]] = {
    "python": {
        "--ignore|--ignore-glob|--deselect": ("glob", False),
        "-k": ("keywords", True),
        "-m": ("marks", True),
    },
    "js": {
        "--testPathIgnorePatterns|--modulePathIgnorePatterns": ("path regex", False),
        "--testPathPatterns?": ("path regex", True),
        "--exclude|--ignore": ("glob", False),
        "-t|--testNamePattern|--test-name-pattern|-g|--grep": ("name regex", True),
        "--test-skip-pattern": ("name regex", False),
    },
    "go": {"--?run": ("name regex", True), "--?skip": ("name regex", False)},
    "rust": {"--skip": ("name regex", False), "--exclude": ("glob", False)},
}
_RUNS_NOTHING = re.compile(
    r"--(co|collect-?only|setup-(only|plan)|fixtures|version|help|no-run|listTests|list)|-list"
)
_SWITCHES = ("--", "--passWithNoTests", "--ci", "--coverage", "--runInBand", "--run", "--silent", "--verbose")
_NOT_A_TEST = re.compile(
    r"-[cnoprj]|--(cov.*|rootdir|basetemp|config|require|import|setup.*|loader|reporter|junit.?xml|features"
    r"|package|target|profile|test-threads|jobs|manifest-path|color)|-coverpkg"
)


@dataclass(frozen=True)
class Selector:
    language: str
    folder: str
    reading: Reading
    values: tuple[str, ...]
    keeps: bool
    origin: str
    """Where it is written, in words."""

    def allows(self, test: Test) -> bool:
        path = posixpath.relpath(test.path, self.folder)
        if language_of(path) != self.language or path.startswith("../"):
            return True
        return any(self._matches(value, path, test) for value in self.values) == self.keeps

    def _matches(self, value: str, path: str, test: Test) -> bool:
        marks = re.findall(r"\bmark\.(\w+)", " ".join([*test.around, *test.lines]))
        keywords = " ".join([f"{path}::{test.name}", test.scope, *marks]).lower()
        match self.reading:
            case "glob":
                glob, *names = value.removeprefix("<rootDir>/").split("::")
                named = all(name.partition("[")[0] in (test.scope, test.name) for name in names)
                return named and (glob in (".", "./", "") or matches(path, _alternatives(glob)))
            case "path regex":
                return _search(value.replace("<rootDir>", "^"), f"/{path}")
            case "name regex":
                return _search(value, test.name) or _search(value, f"{test.scope} {test.name}")
            case "keywords":
                return holds(value, lambda word: word.lower() in keywords)
            case "marks":
                return holds(value, marks.__contains__)
            case "mention":
                return value.lower() in keywords
            case "everything":
                return True


def language_of(path: str) -> str | None:
    return next((name for name, suffix in _LANGUAGES.items() if re.search(suffix, path)), None)


def language_run_by(command: Command) -> str | None:
    return next((name for name, runner in _RUNNERS.items() if re.match(runner, command.text)), None)


def holds(expression: str, is_true: Callable[[str], bool]) -> bool:
    """Of names joined by `and`, `or` and `not`. One that cannot be read holds."""

    def operand(found: re.Match[str]) -> str:
        return found[0] if found[0] in ("and", "or", "not") else str(is_true(found[0]))

    def value(node: ast.expr) -> bool:
        if isinstance(node, ast.BoolOp):
            return (all if isinstance(node.op, ast.And) else any)(map(value, node.values))
        if isinstance(node, ast.UnaryOp):
            return not value(node.operand)
        return not isinstance(node, ast.Constant) or bool(node.value)

    try:
        return value(ast.parse(re.sub(r"[^\s()]+", operand, expression).strip(), mode="eval").body)
    except SyntaxError:
        return True


def from_command(command: Command, language: str, tree: Tree) -> list[Selector]:
    runner = re.match(_RUNNERS[language], command.text)
    arguments = command.words[len(runner[0].split()) if runner else 0 :]
    origin = f"`{command.text}` in {command.source or 'the check'}"
    return list(from_arguments(arguments, language, command.folder, origin, tree))


def from_arguments(
    arguments: Sequence[str], language: str, folder: str, origin: str, tree: Tree
) -> Iterator[Selector]:
    pending, places, patterns, word = list(arguments), [], [], ""
    while pending:
        # What follows an option that we do not know may be its value.
        stands_alone = not word.startswith("-") or word in _SWITCHES
        word = pending.pop(0)
        name, joined, value = word.partition("=")
        meanings = [meaning for option, meaning in _OPTIONS[language].items() if re.fullmatch(option, name)]
        if _RUNS_NOTHING.fullmatch(name):
            yield Selector(language, folder, "everything", ("",), False, origin)
        elif meanings or _NOT_A_TEST.fullmatch(name):
            if not joined and pending and not pending[0].startswith("-"):
                value = pending.pop(0)
            for reading, keeps in meanings:
                yield Selector(language, folder, reading, (value,), keeps, origin)
        elif language == "rust" and word in ("--lib", "--bins", "--doc"):
            places.append("src" if word != "--doc" else "*.md")
        elif language == "rust" and name == "--test" and (value or pending):
            target = value or pending.pop(0)
            places += [f"tests/{target}.rs", f"tests/{target}"]
        elif language == "rust" and re.fullmatch(r"\w+", word):
            yield Selector(language, folder, "mention", (word,), True, origin)
        elif not word.startswith("-") and _is_place(word.removesuffix("..."), folder, tree):
            places.append(word.removesuffix("..."))
        elif language == "js" and stands_alone and re.fullmatch(r"(?!run$)\w[\w./-]*", word):
            patterns.append(word)
    if patterns:
        yield Selector(language, folder, "path regex", (*patterns, *places), True, origin)
    elif places:
        yield Selector(language, folder, "glob", tuple(places), True, origin)


def _is_place(word: str, folder: str, tree: Tree) -> bool:
    path = join(folder, word.partition("::")[0])
    return "*" in word or path == folder or any(f"{other}/".startswith(f"{path}/") for other in tree.paths)


def _alternatives(glob: str) -> list[str]:
    """Spells out `{a,b}`, `@(a|b)` and `?(a)`."""
    found = re.search(r"\{([^{}]*)\}|([?@+*]?)\(([^()]*)\)", glob)
    if not found:
        return [glob]
    choices = re.split(r"[,|]", found[1] or found[3] or "")
    if found[2] in ("?", "*"):
        choices.append("")
    return [each for choice in choices for each in _alternatives(glob.replace(found[0], choice, 1))]


def _search(pattern: str, text: str) -> bool:
    try:
        return bool(re.search(pattern, text))
    except re.error:
        return pattern in text
