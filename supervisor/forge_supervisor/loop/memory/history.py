"""Asking git for the commits that teach or withdraw something. It blocks, so the loop calls it in a thread."""

import itertools
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from forge_supervisor.loop.memory.replay import TELLING_LINES, Commit, History, read_commit, replay
from forge_supervisor.project import git_names

MOST_COMMITS = 5000
"""Of tasks and reverts, the newest. Other commits do not count."""
HASHES_A_CALL = 500
_LOG = ("log", "-z", "--no-show-signature", "--no-notes", "--encoding=UTF-8")


@dataclass(frozen=True)
class _Reading:
    tip: str
    commits: list[Commit]
    history: History


_latest: dict[tuple[Path, str], _Reading] = {}
"""So that a supervisor walks the history once, and after that only the new commits."""


def read(top: Path, revision: str = "HEAD") -> History:
    tip = next(iter(git_names(top, *_LOG, "-1", "--format=%H", revision, "--")), None)
    if tip is None:
        return History()
    last = _latest.get((top, revision))
    if last and last.tip == tip:
        return last.history
    if last and _leads_to(top, last.tip, tip):
        commits = [*last.commits, *_telling(top, f"{last.tip}..{tip}")][-MOST_COMMITS:]
    else:
        commits = _telling(top, tip)
    # A revert from before the first task withdraws nothing.
    commits = list(itertools.dropwhile(lambda each: not each.stories, commits))
    history = replay(commits, _targets(top, commits))
    _latest[top, revision] = _Reading(tip, commits, history)
    return history


def file_holds(top: Path, revision: str, path: str, text: str) -> bool:
    return bool(git_names(top, "grep", "-z", "-l", "-F", "-e", text, revision, "--", f":(literal){path}"))


def _leads_to(top: Path, old: str, new: str) -> bool:
    return not git_names(top, *_LOG, "-1", "--format=%H", f"{new}..{old}", "--")


def _log(top: Path, *args: str) -> list[Commit]:
    found = (record.partition("\n") for record in git_names(top, *_LOG, "--format=%H%n%B", *args, "--"))
    return [read_commit(name, os.fsencode(message).decode(errors="replace")) for name, _, message in found]


def _telling(top: Path, revisions: str) -> list[Commit]:
    """Oldest first, and never a commit before its parent."""
    wanted = [f"--grep={line}" for line in TELLING_LINES]
    return _log(top, "--date-order", f"-{MOST_COMMITS}", "--fixed-strings", *wanted, revisions)[::-1]


def _targets(top: Path, commits: Sequence[Commit]) -> dict[str, list[Commit]]:
    """For the reverted hashes that are not among `commits`: merges, short ones, and those from before a rebase."""
    named = {name: merge for each in commits for part in each.parts for name, merge in part.reverts.items()}
    unknown = sorted(named.keys() - {each.id for each in commits})
    targets = {}
    for start in range(0, len(unknown), HASHES_A_CALL):
        names = unknown[start : start + HASHES_A_CALL]
        for commit in _log(top, "--no-walk", "--ignore-missing", *names):
            for name in filter(commit.id.startswith, names):
                targets[name] = _telling(top, f"{name}^..{name}") if named[name] else [commit]
    return targets
