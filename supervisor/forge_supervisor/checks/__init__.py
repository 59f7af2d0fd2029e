"""Run checks; find drift in a diff and a transcript."""

from forge_supervisor.checks.commands import CheckResult, run_check

__all__ = ["CheckResult", "run_check"]
