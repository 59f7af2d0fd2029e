"""Finding what failed in a test or build log."""

import re

_HINTS = ("FAIL", "rror", "ERR", "panic", "Traceback", "not ok", "fatal", "failed", "✗", "✕", "●", "\nE  ")
_FAILURE = re.compile(
    r"\b(FAIL(ED|URE)?|ERROR|ERR!|\w*Error|Traceback|panicked|not ok)\b|\b(error|fatal|panic)(\[\w+\]| TS\d+)?:"
    r"|\b[1-9]\d* failed\b|^E  |^\s*[✗✕●] "
)
_PASSING = re.compile(r"\bPASSED\b|\.\.\. ok$|^\s*(ok|✓|--- PASS)\b")
_TEST_NAMES = re.compile(
    r"^(?:FAILED|ERROR) (\S+::\S+)"  # pytest
    r"|^(\S+::\S+) FAILED"
    r"|^(?:FAIL|ERROR): (\w+) \("  # unittest
    r"|^\s*--- FAIL: (\S+)"  # go
    r"|^test (\S+) \.\.\. FAILED"  # cargo
    r"|^\s*not ok \d+ (?:- )?(.{1,120})"  # TAP
    r"|^\s*[✕✗●] (.{1,120}?)(?: \(\d+ ?ms\))?$"  # jest
    r"|^\s*FAIL:? +(\S.{0,119})",
    re.MULTILINE,
)
_MOST_HITS = 60
_LONGEST_LINE = 240
_EXCERPT_FAILURES, _EXCERPT_TAIL = 12, 8
_EXIT_STATUS = re.compile(r"\W*exit(ed with)?( code| status)?:? \d+\W*", re.IGNORECASE)


def failure_lines(text: str, start: int, end: int) -> list[tuple[int, str]]:
    """(offset, line) for the lines in a span that report a failure, in order and without repeats."""
    found: dict[str, int] = {}
    # `str.find` is far faster than a regular expression over a whole log.
    for hint in _HINTS:
        at = start
        for _ in range(_MOST_HITS):
            if (hit := text.find(hint, at, end)) < 0:
                break
            begin = text.rfind("\n", start, hit + 1) + 1 or start
            at = text.find("\n", hit + 1, end)
            if at < 0:
                at = end
            line = text[max(begin, hit - _LONGEST_LINE // 2) : at][:_LONGEST_LINE]
            if _FAILURE.search(line) and not _PASSING.search(line):
                found[line] = min(begin, found.get(line, begin))
    return sorted((offset, line) for line, offset in found.items())


def failure_excerpt(log: str) -> str:
    """Why a command failed: the lines that say so, and its last. Empty if it gave only a status, as grep does."""
    lines = [line for line in log.splitlines() if line.strip() and not _EXIT_STATUS.fullmatch(line)]
    earlier = "\n".join(lines[:-_EXCERPT_TAIL])
    failures = [line for _, line in failure_lines(earlier, 0, len(earlier))][:_EXCERPT_FAILURES]
    if len(failures) < len(lines) - _EXCERPT_TAIL:
        failures.append("[…]")
    return "\n".join([*failures, *(line[:_LONGEST_LINE] for line in lines[-_EXCERPT_TAIL:])])


def failing_tests(log: str) -> list[str]:
    return list(dict.fromkeys("".join(groups).strip() for groups in _TEST_NAMES.findall(log)))
