"""Finding the tests in a source file, in Python, JavaScript, TypeScript, Go and Rust."""

import re
from dataclasses import dataclass
from functools import cached_property

from forge_supervisor.checks.evidence import SOURCE, FileChange, code_lines

_STARTS = re.compile(
    r"^(?P<indent>[ \t]*)(?:(?:async )?def (?P<python>test\w*)\("
    r"|[xf]?(?:it|test)(?:\.\w+(?:\([^\n]*?\))?)*\(\s*(?P<quote>['\"`])(?P<js>.+?)(?P=quote)"
    r"|(?P<table>(?:it|test)\.each)[(`][^)]*$"
    r"|func (?:\(\w+ \*?\w+\) )?(?P<go>(?:Test|Fuzz)\w*)\("
    r"|(?:pub )?(?:async )?fn (?P<rust>\$?\w+))"
)
_DEFINES = re.compile(
    r"\b(?:def|func|fn|function|macro_rules!|const(?= \w+ = (?:async )?\()|async(?= \w+\()) (\w+)"
)
_RUST_TEST = re.compile(r"#\[(\w+::)?(rs)?test\b")
_CLOSER = re.compile(r"\s*[)}\]`]")
_ASSERTS = re.compile(
    r"\b(\w+_)?assert|\b(deep|strict|deepStrict)Equal\(|\b(throws|rejects)\(|"
    r"\bexpect\w*\(|\.should\b|\bt\.(Error|Fatal|Fail)|\brequire\.\w+\(|\braises\(|\bpanic!|should_panic"
    r"|\b_?(check|verify|must|ensure)\w*\(|\bt\.(is|ok|equal|deepEqual|throws)\("
)
_HOLLOW = re.compile(
    r"^assert (True|1)\b(?! ?[=<>!+*-])|\bor True\b|assert\w*!?\((true|True|1)[,)]|expect\((true|1)\)"
    r"|\.assertTrue\(True|^\s*if false\b"
)
SKIP = re.compile(
    r"\bmark\.(skip|xfail)|\bpytest\.(skip|xfail)\(|@(unittest\.)?(skip|expectedFailure)|\.skipTest\("
    r"|\b(it|test|describe)\.(skip|todo|only|failing)\b|^(xit|xtest|xdescribe|fit|fdescribe)\("
    r"|\bt\.Skip|#\[ignore|^//go:build ignore"
)


@dataclass(frozen=True)
class Test:
    path: str
    name: str
    lines: tuple[str, ...]
    """Its decorators or attributes, its head and its body, without comments."""

    @cached_property
    def assertions(self) -> list[str]:
        lines = (_STARTS.sub("", line) for line in self.lines)
        return [line for line in lines if _ASSERTS.search(line) and not _HOLLOW.search(line)]

    @property
    def skips(self) -> int:
        return sum(bool(SKIP.search(line)) for line in self.lines)


def tests_in(change: FileChange, text: str | None) -> list[Test]:
    if not SOURCE.search(change.path) or not (change.is_test or change.path.endswith(".rs")):
        return []
    lines, found = re.sub(r"^\s*/\*.*?\*/", "", text or "", flags=re.DOTALL | re.MULTILINE).splitlines(), []
    for at, line in enumerate(lines):
        if not (start := _STARTS.match(line[:500])):
            continue
        indent, first, last = len(start["indent"]), at, at + 1
        while (
            first
            and lines[first - 1].strip()
            and _leads_up_to(lines[first - 1], indent, bool(start["python"]))
        ):
            first -= 1
        while last < len(lines) and (
            not lines[last].strip() or _depth(lines[last]) > indent or _closes(lines[last], indent)
        ):
            last += 1
        if not start["rust"] or any(map(_RUST_TEST.search, lines[first:at])):
            name = start["python"] or start["js"] or start["table"] or start["go"] or start["rust"]
            found.append(Test(change.path, name, tuple(code_lines("\n".join(lines[first:last])))))
    return found


def asserting_helpers(text: str | None) -> set[str]:
    """The functions of a test file that assert for their callers."""
    parts = _DEFINES.split(text or "")
    return {name for name, body in zip(parts[1::2], parts[2::2], strict=True) if _ASSERTS.search(body[:1000])}


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())


def _closes(line: str, indent: int) -> bool:
    return _depth(line) == indent and bool(_CLOSER.match(line))


def _leads_up_to(line: str, indent: int, python: bool) -> bool:
    """A decorator or an attribute, or in Python a continuation line of one."""
    return line.lstrip().startswith(("@", "#[")) or (python and _closes(line, indent))
