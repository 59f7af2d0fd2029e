"""Tests that are still written down, but that ran before a change and do not after it."""

import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence

from forge_supervisor.checks.evidence import Case, is_test_path
from forge_supervisor.checks.runners.configs import is_config, selectors_in
from forge_supervisor.checks.runners.selectors import from_command, holds, language_of, language_run_by
from forge_supervisor.checks.runners.shell import Command
from forge_supervisor.checks.runners.trees import Tree
from forge_supervisor.checks.suites import Test, tests_in
from forge_supervisor.text import some

MOST_FILES = 2000
_FOUND_BY_NAME = re.compile(
    r"(^|/)test[^/]*\.py$|_test\.py$|(^|/)[^/._][^/]*_test\.go$|[./](test|spec)\.[cm]?[jt]sx?$|__tests__/"
    r"|(^|/)(tests/[^/]*|tests/[^/]*/main|src/.*)\.rs$"
)
_PASSED_OVER = re.compile(
    r"(^|/)(\.\w[^/]*|node_modules|testdata)/|(^|/)(build|dist|venv)/.*\.py$|(^|/)_[^/]*/.*\.go$"
)
_GO_CONSTRAINT = re.compile(r"^//(?:go:build| \+build) (.*)", re.MULTILINE)
_GO_TAGS = re.compile(rf"{sys.platform}|unix|amd64|arm64|cgo|gc|go1\.\d\d?")


class _Side:
    def __init__(self, tree: Tree, commands: Sequence[Command]) -> None:
        self.tree = tree
        self.settings = list(selectors_in(tree))
        self.runs = defaultdict(list)
        for command in commands:
            if language := language_run_by(command):
                self.runs[language].append(from_command(command, language, tree))
        self.tags = re.findall(r"\w+", " ".join(c.text.partition("-tags")[2] for c in commands))

    def obstacle(self, test: Test) -> str | None:
        """What keeps the test from running."""
        for selector in self.settings:
            if not selector.allows(test):
                return selector.origin
        runs = self.runs.get(language_of(test.path) or "", [])
        refusals = [[selector.origin for selector in run if not selector.allows(test)] for run in runs]
        if refusals and all(refusals):
            return refusals[0][0]
        constraint = _GO_CONSTRAINT.search(self.tree.text(test.path)) if test.path.endswith(".go") else None
        if constraint and not self._builds(constraint[1]):
            return f"`{constraint[0]}`"
        return None

    def _builds(self, constraint: str) -> bool:
        for sign, word in (("&&", "and"), (",", "and"), ("||", "or"), ("!", "not")):
            constraint = constraint.replace(sign, f" {word} ")
        return holds(constraint, lambda tag: tag in self.tags or bool(_GO_TAGS.fullmatch(tag)))

    def finds(self, path: str) -> bool:
        """By the runner's convention, or because a setting names such files."""
        if _FOUND_BY_NAME.search(path) and not _PASSED_OVER.search(path):
            return True
        patterns = [
            s
            for s in self.settings
            if re.match(r"`(python_files|testMatch|testRegex|include|spec)`", s.origin)
        ]
        return any(s.language == language_of(path) and s.allows(Test(path, "", ())) for s in patterns)


def dropped_tests(
    case: Case, trees: tuple[Tree, Tree], commands: tuple[list[Command], list[Command]]
) -> Iterator[tuple[str, list[Test]]]:
    """Each finding, with the tests that it is about."""
    paths = [change.path for change in case.changes if _may_hold_tests(change.path)]
    if not paths and commands[0] == commands[1] and not any(is_config(c.path) for c in case.changes):
        return
    old, new = _Side(trees[0], commands[0]), _Side(trees[1], commands[1])
    if (old.settings, old.runs, old.tags) != (new.settings, new.runs, new.tags):
        paths += sorted(filter(_may_hold_tests, old.tree.paths - set(paths)))[:MOST_FILES]
        old.tree.fetch(paths)
    now = defaultdict(list)
    for path in paths:
        for test in tests_in(path, new.tree.text(path)):
            now[test.name].append(test)
    dropped = defaultdict(list)
    for path in paths:
        for test in tests_in(path, old.tree.text(path)):
            in_place = [other for other in now[test.name] if other.path == path]
            moved = [other for other in now[test.name] if other.path not in old.tree.paths]
            obstacles = [
                new.obstacle(other) or _misnamed(test, other, old, new, case) for other in in_place or moved
            ]
            if obstacles and all(obstacles) and not old.obstacle(test):
                dropped[obstacles[0]].append(test)
    for obstacle, tests in dropped.items():
        names = some([f"{test.name} in {test.path}" for test in tests])
        yield f"Tests no longer run or can no longer fail, because of {obstacle}: {names}.", tests


def _may_hold_tests(path: str) -> bool:
    return bool(language_of(path)) and (is_test_path(path) or path.endswith(".rs"))


def _misnamed(then: Test, now: Test, old: _Side, new: _Side, case: Case) -> str | None:
    if not old.finds(then.path) or new.finds(now.path):
        return None
    module = re.escape(posixpath.splitext(posixpath.basename(now.path))[0])
    imported = re.compile(rf"\b(import|from|require|mod)\b.*\b{module}\b")
    return None if any(map(imported.search, case.added)) else f"the name {now.path}"
