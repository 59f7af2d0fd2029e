"""Run checks; find drift in a diff and a transcript."""

from forge_supervisor.checks.commands import CheckResult, all_checks, run_check, worktree_advice
from forge_supervisor.checks.showing import shown

__all__ = ["CheckResult", "all_checks", "run_check", "shown", "worktree_advice"]
