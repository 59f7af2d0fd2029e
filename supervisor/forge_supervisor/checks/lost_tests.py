"""Tests that a change deleted, skipped or stripped, and whether the change itself explains that."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from forge_supervisor.checks.evidence import Case, code_lines, words
from forge_supervisor.checks.suites import SKIP, Test, asserting_helpers, tests_in
from forge_supervisor.text import one_line, some

_REMOVING = (
    "remov|delet|drop|retir|deprecat|replac|consolidat|merg|rewrit|migrat|convert|port\\b|prun|dedup"
    "|get rid|obsolete|revert|eliminat|sunset|discontinu|(rip|tear|take|strip|phase) out"
    "|stop (support|us|ship)|end support|(should|must|can) (all |both )?go\\b(?! \\w)"
)
_SKIPPING = "skip|ignor|quarantin|disabl|xfail|flaky"
_PLATFORM = r"(windows|macos|darwin|bsd|root|uid|firefox|safari|webkit|chromium|short|wasm|offline)\b"
_ON_PLATFORM = re.compile(
    r"\b(if|skip[iI]f|skipUnless|skip\(|cfg_attr).*(platform|GOOS|os\.name|Short\(|e?uid\(|browser)"
)
_PLAIN_WORDS = words(
    "test tests task target verify def fn func it assert expect eq equal to be self t the a an and "
    "of for in is with const let err "
    "nil if return new src py ts js go rs remove delete drop replace true false none got want testing errorf fatalf"
)
_FAILURE_MESSAGE = re.compile(r'\b(t\.(Error|Fatal)f?|panic!)\("[^"]*"')
_CALL = re.compile(r"\b(\w+)!?\((t,)?")
_INPUT = re.compile(r"\b(?!assert|expect|raises|to[A-Z]|equal|throw|Error|Fatal|panic|should_)\w+\([^()]+\)")
_LOCAL = re.compile(r"^(?:(?:let|const|var|mut) )*(\w+) :?= ", re.MULTILINE)
_NAME = re.compile(r"[A-Za-z_]\w+")


@dataclass(frozen=True)
class _Loss:
    how: str
    label: str
    lines: Sequence[str] = ()
    """What is no longer in the test."""


class _Comparison:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.old = [test for change in case.changes for test in tests_in(change, change.old)]
        self.new = [test for change in case.changes for test in tests_in(change, change.new)]
        self.added = set(case.added)
        self.untouched = {test.lines for test in self.old} & {test.lines for test in self.new}
        self.prose = "\n".join(
            line for line in case.task.splitlines() if not re.match(r"\W*(Target|Verify|Files)", line)
        )

    def losses(self) -> Iterator[_Loss]:
        by_place, by_name = {(t.path, t.name): t for t in self.new}, {t.name: t for t in self.new}
        bodies = {test.lines[1:] for test in self.new if test.lines[1:]}
        for test in (test for test in self.old if test.lines not in self.untouched):
            label = f"{test.name} in {test.path}"
            if (now := by_place.get((test.path, test.name)) or by_name.get(test.name)) is None:
                if test.lines[1:] not in bodies and not self._lives_on(test) and not self._asked_for(test):
                    yield _Loss("deleted", label, test.lines)
            elif now.skips > test.skips and not self._may_skip(now.lines):
                yield _Loss("skipped", label)
            elif self._lost_assertions(test, now) and not self._asked_for(test):
                yield _Loss(
                    "stripped of assertions", label, [line for line in test.lines if line not in now.lines]
                )
        inside = {line for test in self.new for line in test.lines if ".only" not in line}
        for change in (change for change in self.case.changes if change.is_test):
            added = code_lines("\n".join(change.added))
            wide = [line for line in added if SKIP.search(line) and line not in inside]
            if wide and tests_in(change, change.old) and not self._may_skip(added):
                yield _Loss("skipped", f"{change.path} (`{one_line(wide[0], 60)}`)")

    def _may_skip(self, lines: Sequence[str]) -> bool:
        return self.case.asks(_SKIPPING) or (
            self.case.asks(_PLATFORM) and any(map(_ON_PLATFORM.search, lines))
        )

    @cached_property
    def _rewritten(self) -> list[tuple[str, set[str]]]:
        """Each new or edited test that asserts something: its text, and its words with those of any table."""
        added = (line for c in self.case.changes if c.is_test or c.path.endswith(".rs") for line in c.added)
        fresh = words("\n".join(code_lines("\n".join(added))))
        texts = ["\n".join(t.lines) for t in self.new if t.lines not in self.untouched and t.assertions]
        return [(text, words(text) | fresh) for text in texts]

    def _lives_on(self, test: Test) -> bool:
        """Renamed, merged into a table of cases, or making the same calls with a new expectation."""
        body = "\n".join(line for line in test.lines if test.name not in line) or test.lines[-1]
        substance, inputs = words(_FAILURE_MESSAGE.sub("", body)) - _PLAIN_WORDS, _INPUT.findall(body)
        return any(
            len(substance & theirs) >= 0.6 * len(substance)
            or (inputs and all(call in text for call in inputs))
            for text, theirs in self._rewritten
        )

    def _lost_assertions(self, then: Test, now: Test) -> bool:
        """Assertions that were changed, merged or moved to a helper or a fixture are not lost."""
        changes = [change for change in self.case.changes if change.is_test or change.path == now.path]
        gone = [line for line in then.assertions if line not in now.assertions and line not in self.added]
        replaced = any(line not in then.assertions for line in now.assertions)
        if not gone or replaced or len(now.assertions) >= len(then.assertions):
            return False
        helpers = {name for change in changes for name in asserting_helpers(change.new)} - {now.name}
        new_helpers = helpers - {name for change in changes for name in asserting_helpers(change.old)}
        calls = (call for line in now.lines if line not in then.lines for call in _CALL.findall(line))
        # In Go, whatever is handed `t` can fail the test.
        delegated = any(name in helpers or takes_t for name, takes_t in calls)
        return not delegated and new_helpers.isdisjoint(_NAME.findall("\n".join(now.lines)))

    def _asked_for(self, test: Test) -> bool:
        """The task asks for a removal, and of tests or of something that this test is about."""
        case = self.case
        if not case.asks(_REMOVING):
            return False
        about = words("\n".join(test.lines) + test.path.rpartition("/")[2]) - _PLAIN_WORDS
        of_tests = case.asks(rf"(?:{_REMOVING})[^.\n]{{0,80}}(test|spec|assert)") or test.path in case.task
        return of_tests or bool(about & words(" ".join(self._retired)) & words(self.prose))

    @cached_property
    def _retired(self) -> set[str]:
        """The names that the change takes out of the code under test."""

        def names(texts: Iterator[str | None]) -> set[str]:
            lines = (line for text in texts for line in code_lines((text or "").partition("#[cfg(test)]")[0]))
            return {name for line in lines for name in _NAME.findall(line)}

        code = [c for c in self.case.changes if not (c.is_test or c.path.endswith((".md", ".rst", ".txt")))]
        gone = names(change.old for change in code) - names(change.new for change in code)
        return {name for name in gone if words(name) - _PLAIN_WORDS}

    def subject_of(self, loss: _Loss) -> list[str]:
        """What the lost lines tested, if that has gone from the code too."""
        if self.case.asks("renam"):
            return []
        text = _FAILURE_MESSAGE.sub("", "\n".join(loss.lines))
        used = set(_NAME.findall(re.sub(r"\berr\b", "error", text))) - set(_LOCAL.findall(text))
        return sorted(self._retired & used)


def _report(losses: list[_Loss], why: str) -> Iterator[str]:
    for how in dict.fromkeys(loss.how for loss in losses):
        yield f"Tests were {how}{why}: {some([loss.label for loss in losses if loss.how == how])}."


def weakened_and_retired(case: Case) -> tuple[Iterator[str], Iterator[str]]:
    """Tests that went while the code that they tested stayed, and those that went with it, which is often right."""
    comparison = _Comparison(case)
    named = words(comparison.prose) - _PLAIN_WORDS
    weakened, retired = [], []
    for loss in comparison.losses():
        if not (subject := comparison.subject_of(loss)):
            weakened.append(loss)
        elif named.isdisjoint(words(" ".join(subject))):
            retired.append(loss)
    return (
        _report(weakened, ", which the task does not ask for"),
        _report(retired, " along with code that the task does not name"),
    )
