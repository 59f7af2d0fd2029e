"""The user's files and their safety: the checkout, our worktrees, and the plan's file."""

from forge_supervisor.workspace.base import Workspace
from forge_supervisor.workspace.checkout import Checkout
from forge_supervisor.workspace.plan_file import PlanFile
from forge_supervisor.workspace.worktrees import Pool, Worktree

__all__ = ["Checkout", "PlanFile", "Pool", "Workspace", "Worktree"]
