"""Issues as tasks. Each pass compares the host with the plan, so it may be cut off anywhere and run again."""

from forge_supervisor.commands.issues.questions import has_question, post_questions
from forge_supervisor.commands.issues.syncing import poll_issues, sync

__all__ = ["has_question", "poll_issues", "post_questions", "sync"]
