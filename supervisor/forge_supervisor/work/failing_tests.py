"""Exactly which tests a check failed on. In any doubt the answer is None, since a tick may rest on it."""

import re
from collections.abc import Callable

from forge_supervisor.checks import CheckResult
from forge_supervisor.context.failures import failure_lines
from forge_supervisor.context.handoff.commands import runs_tests

Reading = tuple[list[str], int, int]
"""The names, the number that the runner itself counted, and where its report ends."""

FIRST_SHELL_STATUS = 124
"""From here up, a status tells of `timeout`, of the shell or of a signal."""
_INCOMPLETE = re.compile(
    r"^\[\d+ bytes dropped\]$|^!{3,} .* !{3,}$|^INTERNALERROR>|^Fatal Python error|Segmentation fault"
    r"|crashed while running|unittest\.loader\._FailedTest|^ERROR: (?:setUp|tearDown)(?:Class|Module) "
    r"|^panic: |\[(?:build|setup) failed\]|^error: could not compile|\(signal: \d+"
    r"|Test suite failed to run|Failed Suites \d|Unhandled Errors?\b|^Bail out!|^[#ℹ] cancelled [1-9]"
    r"|^\s+(?:exitCode|signal): |coverage.* not (?:reached|met)",
    re.MULTILINE,
)
_STOPS_EARLY = re.compile(r"\s--?(?:failfast|fail-fast|bail)\b|\bunittest\b.*\s-f\b")
_SET_UP = re.compile(r"\s*(?:(?:cd|export|source|set|\.)\s|#|$)")
_WRAPPER_SAYS = re.compile(
    r"g?make(?:\[\d+\])?: |npm |error: (?:test failed|\d+ targets? failed|Recipe)|ELIFECYCLE"
)


def _all(pattern: str, log: str) -> list[re.Match[str]]:
    return list(re.finditer(pattern, log, re.MULTILINE))


def _reading(names: list[str], summaries: list[re.Match[str]], count: str) -> Reading | None:
    if not summaries:
        return None
    counted = sum(int(number) for summary in summaries for number in re.findall(count, summary[0]))
    return names, counted, summaries[-1].end()


def _pytest(log: str) -> Reading | None:
    names = [m[1] for m in _all(r"^(?:FAILED|ERROR) (\S+?::[^\s\[]+(?:\[.*?\])?)(?: - .*)?$", log)]
    summaries = _all(r"^(?:=+ )?(?:\d+ [a-z ]+, )*\d+ [a-z ]+ in [\d.]+s\b.*$", log)
    return _reading(names, summaries, r"(\d+) (?:failed|errors?)\b")


def _unittest(log: str) -> Reading | None:
    names = []
    for match in _all(r"^(?:FAIL|ERROR): (\w+) \(([\w.]+)\)(.*)$", log):
        test, owner, subtest = match.groups()
        names.append(f"{owner.removesuffix(f'.{test}')}.{test}{subtest}")
    summaries = _all(r"^Ran \d+ tests? in .*\n\nFAILED \(.*\)$", log)
    return _reading(names, summaries, r"(?<!expected )(?:failures|errors|successes)=(\d+)")


def _cargo(log: str) -> Reading | None:
    # Without --no-fail-fast, cargo does not run the targets after the first that fails.
    if "error: test failed" in log and not re.search(r"error: \d+ targets? failed", log):
        return None
    names = [match[1] for match in _all(r"^test (.+) \.\.\. FAILED$", log)]
    return _reading(names, _all(r"^test result: .*$", log), r"(\d+) failed")


def _go(log: str) -> Reading | None:
    """It gives no count, so each package that fails must name a test."""
    names: list[str] = []
    tests: list[str] = []
    unexplained, end = 0, 0
    for match in _all(r"^\s*--- FAIL: (\S+)|^FAIL\t(\S+)\t.*$", log):
        if match[1]:
            tests.append(match[1])
            continue
        names += [f"{match[2]}::{test}" for test in tests]
        unexplained += not tests
        tests, end = [], match.end()
    if not end:
        return None
    last = _all(r"^(?:FAIL$|ok  \t.*|\?   \t.*)", log[end:])
    return names, len(names) + len(tests) + unexplained, end + (last[-1].end() if last else 0)


def _jest(log: str) -> Reading | None:
    names, file = [], ""
    for match in _all(
        r"^ ?FAIL +(\S+)|^  ● (?!Console$)(.+)$", log.partition("Summary of all failing tests")[0]
    ):
        file = match[1] or file
        if match[2]:
            names.append(f"{file}::{match[2]}")
    return _reading(names, _all(r"^Tests: .* total$", log), r"(\d+) failed")


def _vitest(log: str) -> Reading | None:
    names = [match[1] for match in _all(r"^ FAIL +(\S.* > .+)$", log)]
    return _reading(names, _all(r"^ +Tests +\d.*\(\d+\)$", log), r"(\d+) failed")


def _tap(log: str) -> Reading | None:
    names = []
    for match in _all(r"^ *not ok \d+ (?:- )?(.+)$((?:\n +(?!not ok|ok |# ).*)*)", log):
        if "type: 'suite'" not in match[2] and not re.search(r"(?i)# (?:todo|skip)", match[1]):
            names.append(match[1])
    return _reading(names, _all(r"^# fail +\d+$", log), r"(\d+)")


def _node(log: str) -> Reading | None:
    listed = log.partition("✖ failing tests:")[2]
    names = [f"{m[1]}::{m[2]}" for m in _all(r"^test at (.+):\d+:\d+\n✖ (.+) \([\d.]+ms\)$", listed)]
    reading = _reading(names, _all(r"^ℹ fail \d+$", log), r"(\d+)")
    if reading is None:
        return None
    # A file that cannot be loaded is listed as a test of its own name.
    whole_files = [name for name in names if name.endswith(name.partition("::")[0])]
    return names, reading[1] + len(whole_files), len(log)


_READERS: tuple[Callable[[str], Reading | None], ...] = (
    _pytest,
    _unittest,
    _cargo,
    _go,
    _jest,
    _vitest,
    _tap,
    _node,
)


def _ends_with_its_tests(command: str) -> bool:
    """In `pytest && mypy` an old failure would hide mypy, and in `pytest; mypy` it would excuse it."""
    unquoted = re.sub(r"'[^']*'|\"[^\"]*\"|\\\n", "", command)
    steps = [step for step in re.split(r"&&|;|\n", unquoted) if not _SET_UP.match(step)]
    return len(steps) < 2 or (runs_tests(steps[-1]) and not any(map(runs_tests, steps[:-1])))


def failing_tests(result: CheckResult) -> tuple[str, ...] | None:
    log = result.output
    if result.timed_out or not 0 < result.status < FIRST_SHELL_STATUS or _INCOMPLETE.search(log):
        return None
    if _STOPS_EARLY.search(result.command) or not _ends_with_its_tests(result.command):
        return None
    readings = [reading for reader in _READERS if (reading := reader(log))]
    names = [name for found, _, _ in readings for name in found]
    # Of two tests with one name, a new failure could pass for the old.
    if not names or len(set(names)) != len(names):
        return None
    if any(len(found) != counted for found, counted, _ in readings):
        return None
    later = failure_lines(log, max(end for _, _, end in readings), len(log))
    if any(not _WRAPPER_SAYS.search(line) for _, line in later):
        return None
    return tuple(sorted(names))
