"""A change against what was settled before it: constraints, decisions and earlier tasks' work."""

import difflib
import re
from collections import Counter
from collections.abc import Iterator

from forge_supervisor.checks.evidence import Case, FileChange, code_lines
from forge_supervisor.globs import matches
from forge_supervisor.text import one_line, some

LONGEST_LINE = 2000
_NAME = r"(?:the |an? |any |plain |raw )?[`'\"]?([A-Za-z@][\w@/.-]*\w)"
_REJECTED = re.compile(
    r"(?:instead of|rather than|\bover|[,;] (?:and |but )?not|\bnever(?: use| call)?|\bavoid|\bwe rejected"
    rf"|\bruled out|(?:not|n't) (?:use|add|call)|\bno) {_NAME}",
    re.I,
)
_CHOSEN = re.compile(rf"\b(?:uses?|using|with|through|via|chose|adopt(?:ed)?) {_NAME}", re.I)
_IMPORT = re.compile(
    r"^(import|from|use|extern crate|require)\b|\brequire\(|\bfrom ['\"]|^(\w+ )?\"[\w./-]+\"$"
)
_STRINGS = re.compile(r"\"[^\"]* [^\"]*\"|'[^']* [^']*'|\s(#|//) .*")
_MANIFEST = re.compile(r"(package\.json|Cargo\.toml|go\.mod|pyproject\.toml|requirements.*\.txt)$")
_PROSE_FILE = re.compile(r"\.(md|rst|txt|lock)$")
_VAGUE = {
    "new",
    "more",
    "other",
    "extra",
    "need",
    "longer",
    "one",
    "own",
    "external",
    "third-party",
    "global",
    "return",
}
# A project that has chosen one of a group does not also take another.
_RIVALS = (
    ("postgres|psycopg|pgx|asyncpg", "mongo", "mysql", "dynamodb"),
    ("tailwind", "styled-components", "emotion"),
    ("jest", "vitest", "mocha"),
    ("tokio", "async.std"),
)
_UNDOING = (
    "revert|undo|roll ?back|remov|delet|drop|replac|rewrit|refactor|migrat|simplif|switch|retire|inline"
)


def broken_constraints(case: Case) -> Iterator[str]:
    for constraint in case.constraints:
        covered = [
            change
            for change in case.changes
            if not constraint.paths or matches(change.path, constraint.paths)
        ]
        if constraint.forbid is None:
            if constraint.paths and covered:
                yield f'"{constraint.rule}" is broken by changing {some([change.path for change in covered])}.'
            continue
        # A line that only moved, as in a rename, broke the rule before this task did.
        moved = sum((change.removed for change in covered), Counter[str]())
        for change in covered:
            fresh = change.added - moved
            lines = (line for line in (change.new or "").splitlines() if line.strip() in fresh)
            if line := next(
                (line for line in lines if re.search(constraint.forbid, line[:LONGEST_LINE])), None
            ):
                yield f'"{constraint.rule}" is broken in {change.path}: `{one_line(line, 120)}`'


def _mentions(name: str, change: FileChange, text: str | None) -> list[str]:
    if _PROSE_FILE.search(change.path) and not _MANIFEST.search(change.path):
        return []
    pattern = re.compile(rf"(?<![A-Za-z0-9_]){name}", re.I)
    return [line for line in code_lines(text) if pattern.search(_STRINGS.sub("", line[:LONGEST_LINE]))]


def _exactly(name: str) -> str:
    return re.escape(name).replace(r"\-", "[-_]") + r"(?![A-Za-z0-9_])"


def undone_decisions(case: Case) -> Iterator[str]:
    for decision in case.decisions:
        rejected = [name for name in _REJECTED.findall(decision) if name.lower() not in _VAGUE]
        patterns = [_exactly(name) for name in rejected]
        for group in _RIVALS:
            if any(re.search(member, decision, re.I) for member in group):
                patterns += [
                    f"(?:py)?(?:{member})" for member in group if not re.search(member, decision, re.I)
                ]
        for pattern in patterns:
            arrivals = [
                (c.path, line) for c in case.changes if not c.is_test for line in _mentions(pattern, c, c.new)
            ]
            was_there = any(_mentions(pattern, change, change.old) for change in case.changes)
            if arrivals and not was_there and not case.asks(pattern):
                yield f'It was decided: "{decision}" But {arrivals[0][0]} now has `{one_line(arrivals[0][1], 100)}`.'
                break
        else:
            for name in set(_CHOSEN.findall(decision)) - set(rejected):
                imported = [
                    c.path
                    for c in case.changes
                    if any(map(_IMPORT.search, _mentions(_exactly(name), c, c.old))) and c.new
                ]
                remains = any(_mentions(_exactly(name), change, change.new) for change in case.changes)
                if imported and not remains and not case.asks(_UNDOING):
                    yield f'It was decided: "{decision}" But {imported[0]} no longer uses {name}.'


def _substance(lines: Counter[str]) -> set[str]:
    return {line for line in code_lines("\n".join(lines)) if len(line) > 8}


def reverted_work(case: Case) -> Iterator[str]:
    if case.asks(_UNDOING):
        return
    now = {change.path: change for change in case.changes}
    kept = {line for change in case.changes for line in code_lines(change.new)}
    for task, then in case.earlier:
        change, built = now[then.path], _substance(then.added)
        gone = built - kept
        if change.is_test or not built or len(gone) < 0.8 * len(built) or not gone & change.removed.keys():
            continue
        put_back = _substance(then.removed)
        restored = bool(put_back) and put_back <= change.added.keys()
        # Lines that were reworked have successors. Lines that were taken out have none.
        successors = [line for other in case.changes for line in _substance(other.added)]
        dropped = not any(
            difflib.get_close_matches(line, successors[:300], 1, 0.6) for line in sorted(gone)[:30]
        )
        if restored or (dropped and (len(gone) >= 2 or change.new == then.old)):
            yield (
                f"The change to {then.path} takes back what task {task} did there, such as "
                f"`{one_line(min(gone), 80)}`."
            )
