"""Snapshots, commits and worktrees."""

from forge_supervisor.git.baseline import refresh_baseline, separate, swept_in, take_baseline
from forge_supervisor.git.commits import (
    AGENT_ACTION,
    amend,
    commit,
    find_commit,
    fold_point,
    may_rewrite,
    rewind,
    settle_index,
)
from forge_supervisor.git.merge import Merged, replay
from forge_supervisor.git.repo import Head, Repo
from forge_supervisor.git.trees import (
    diff,
    drop_refs,
    keep,
    overlay,
    read_texts,
    snapshot,
    write_out,
)

__all__ = [
    "AGENT_ACTION",
    "Head",
    "Merged",
    "Repo",
    "amend",
    "commit",
    "diff",
    "drop_refs",
    "find_commit",
    "fold_point",
    "keep",
    "may_rewrite",
    "overlay",
    "read_texts",
    "refresh_baseline",
    "replay",
    "rewind",
    "separate",
    "settle_index",
    "snapshot",
    "swept_in",
    "take_baseline",
    "write_out",
]
