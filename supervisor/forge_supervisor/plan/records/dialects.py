"""Where one tool's files mean something other than the usual."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from forge_supervisor.plan.records import lists
from forge_supervisor.plan.records import vocabulary as words
from forge_supervisor.plan.records.document import Document, Entry


@dataclass(frozen=True, eq=False)
class Dialect:
    tick: str | None = None
    """What a tick writes, if not the file's own word for done. It then counts as done."""
    reopened: str = "pending"
    """What opens a task again, in a file that has no open one."""
    priority: float = math.inf
    """Of a record that gives none."""
    ties: Literal["file order", "fewest dependencies", "oldest"] = "file order"
    not_tasks: re.Pattern[str] | None = None
    """Ids that only keep track of other work."""
    only_keys: Mapping[tuple[str, ...], tuple[str, ...]] | None = None
    """The exact keys that are read in place of each set in the vocabulary."""
    names_issues: bool = True
    """Whether an `issue` key counts. It must not where we cannot rewrite one that an agent adds."""

    def keys(self, entry: Entry, wanted: tuple[str, ...]) -> tuple[str, ...]:
        if self.only_keys is None:
            return words.keys(entry, wanted)
        return tuple(key for key in self.only_keys.get(wanted, ()) if key in entry)


USUAL = Dialect()
RALPH = Dialect(
    only_keys={
        words.FLAGS_AND_STATUSES: ("passes",),
        words.IDS: ("id",),
        words.TITLES: ("title", "description"),
        words.DEPENDS: ("dependsOn", "depends", "dependencies"),
        words.ACCEPTANCE: ("acceptanceCriteria", "acceptance_criteria"),
        words.CHECKS: ("verify",),
        words.FILES: ("files",),
    }
)
"""Ledgers hold the ids and fingerprints of these stories, so new words must not change how they read."""
TASK_MASTER = Dialect(tick="done", priority=2, ties="fewest dependencies")
BEADS = Dialect(tick="closed", reopened="open", priority=2, ties="oldest", names_issues=False)
BMAD = Dialect(
    tick="review",
    reopened="ready-for-dev",
    not_tasks=re.compile(r"(?:epic-|[a-z]+-epic-\d|retro(?:spective)?\b)(?!.*story).*", re.IGNORECASE),
)


def of(document: Document, chosen: list[lists.TaskList]) -> Dialect:
    path = chosen[0].path
    entries = [each for _, each in lists.members(chosen[0].value) if isinstance(each, Entry)]
    if path == ("userStories",) and any(isinstance(entry.get("passes"), bool) for entry in entries):
        return RALPH
    if chosen[0].key == "development_status":
        return BMAD
    if not path and any("issue_type" in entry for entry in entries):
        return BEADS
    if lists.is_tagged(document, chosen) or (
        path == ("tasks",) and any("testStrategy" in e for e in entries)
    ):
        return TASK_MASTER
    return USUAL
