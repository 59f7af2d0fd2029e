"""The values that describe files in git. They hold object ids, so they can be stored and sent."""

from dataclasses import dataclass, field

Entry = str | None
"""A path's state as `MODE OID`, or None where it does not exist."""


@dataclass(frozen=True)
class Change:
    path: str
    old: Entry
    new: Entry

    def reversed(self) -> "Change":
        return Change(self.path, self.new, self.old)


@dataclass(frozen=True)
class Baseline:
    """How things stood when a task began."""

    branch: str | None
    commit: str | None
    tree: str
    """The work tree, with the user's uncommitted work in it. Where there is none, the commit stands for it."""
    dirty: dict[str, Entry] = field(default_factory=dict)
    """The paths that hold uncommitted work, each with its committed state."""
    staged: dict[str, list[Entry]] = field(default_factory=dict)
    """The paths that the user had staged, each with its committed and its staged state."""
    ignored: tuple[str, ...] = ()
    """The files and folders that git ignored. They are never committed."""
    hidden: dict[str, list[str]] = field(default_factory=dict)
    """The paths that had `skip-worktree` or `assume-unchanged` set."""

    @property
    def clean(self) -> bool:
        return self.tree == self.commit and not (self.dirty or self.staged)


@dataclass(frozen=True)
class Work:
    """A task's files: what it began with, and what it has made of that."""

    baseline: Baseline
    tree: str
    incidental: dict[str, Entry] = field(default_factory=dict)
    """What the checks changed, which is no evidence of work."""
    forced: tuple[str, ...] = ()
    """New files that git ignores, and that the agent added all the same."""
