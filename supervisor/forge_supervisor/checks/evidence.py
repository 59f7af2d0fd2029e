"""What drift is judged from: the diff, the transcript, the file system and the ledger, as plain data."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from forge_supervisor.config import Constraint
from forge_supervisor.context.transcript import Message

_COMMENT = re.compile(r"\s*(#(?!\[)|//(?!go:build)|/\*|\*\s|\*/|--\s)")
_TEST_PATH = re.compile(
    r"(^|/)(tests?|__tests__|spec|e2e|testutils?)/|(^|/)test_[^/]*$|[._](test|spec)s?\.\w+$|(^|/)(conftest|tests?)\.\w+$"
)
SOURCE = re.compile(r"\.(py|[cm]?[jt]sx?|go|rs|java|kt|rb|cs|cc?|cpp|h|swift|php|vue|svelte)$")
_NEGATED = re.compile(r"(\bnot|n't|\bnever|\bwithout|\bno)\W+(\w+\W+){0,3}$", re.I)


def is_test_path(path: str) -> bool:
    return bool(_TEST_PATH.search(path))


def code_lines(text: str | None) -> list[str]:
    """Stripped, and without blank lines or lines that are only comment."""
    return [line.strip() for line in (text or "").splitlines() if line.strip() and not _COMMENT.match(line)]


def words(text: str) -> set[str]:
    """Lower-case stems, with snake_case and camelCase taken apart."""
    parts = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", text)
    return {re.sub(r"(?<=\w{3})(ing|ed|es|e|s)$", "", part.lower()) for part in parts}


@dataclass(frozen=True)
class FileChange:
    """A side is None where the file does not exist, and empty where it is binary or too large to read."""

    path: str
    old: str | None
    new: str | None

    @cached_property
    def added(self) -> Counter[str]:
        return _lines(self.new) - _lines(self.old)

    @cached_property
    def removed(self) -> Counter[str]:
        return _lines(self.old) - _lines(self.new)

    @property
    def is_test(self) -> bool:
        return is_test_path(self.path)


def _lines(text: str | None) -> Counter[str]:
    return Counter(line.strip() for line in (text or "").splitlines() if line.strip())


@dataclass(frozen=True)
class Case:
    task: str
    """All of its text."""
    changes: Sequence[FileChange]
    messages: Sequence[Message]
    """The session that promised completion, its prompt first."""
    files: Collection[str] = ()
    """The paths that exist now."""
    targets: Sequence[str] = ()
    checks: Sequence[str] = ()
    constraints: Sequence[Constraint] = ()
    decisions: Sequence[str] = ()
    earlier: Sequence[tuple[str, FileChange]] = ()
    """What earlier tasks, by id, did to the files that this one changed."""
    sees_tools: bool = True
    """False for an agent whose tool calls are not in its transcript."""
    failing: Collection[str] = ()
    """The tests that failed in the task's earlier sessions and checks, as their runners name them."""
    failing_at_start: Collection[str] = ()
    read: Callable[[Sequence[str]], Mapping[str, str]] = lambda _: {}
    """Fetches files that the task did not change."""

    @cached_property
    def prose(self) -> str:
        """The task without its lists of files and checks."""
        lines = self.task.splitlines()
        return "\n".join(line for line in lines if not re.match(r"\W*(Target|Verify|Files)", line))

    @cached_property
    def added(self) -> list[str]:
        """The new lines of every file."""
        return [line for change in self.changes for line in change.added]

    def names(self, path: str) -> bool:
        """Whether the task speaks of a file other than as its check."""
        return path.rpartition("/")[2] in re.sub(r"(?m)^.*Verif.*$", "", self.task)

    def asks(self, pattern: str) -> bool:
        """Whether the task calls for something, as opposed to forbidding it."""
        found = re.finditer(rf"\b(?:{pattern})", self.task, re.I)
        return any(
            not _NEGATED.search(self.task[max(0, match.start() - 40) : match.start()]) for match in found
        )


@dataclass(frozen=True)
class Finding:
    rule: str
    """The setting under `drift` that says what it leads to."""
    evidence: str

    @property
    def sign(self) -> str:
        return "plausible_but_wrong" if self.rule == "tampering" else self.rule
