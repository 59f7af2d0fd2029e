"""A task's commit message."""

from collections.abc import Sequence

from forge_supervisor.context.prompts import Prompts
from forge_supervisor.plan import Record, Task
from forge_supervisor.text import one_line, printable

UNCHANGED_NOTE = "No file changed: the agent ran commands and the checks passed."
COMMIT_TEMPLATE = "commit.message"


def commit_message(prompts: Prompts, task: Task, record: Record) -> str:
    label = one_line(task.title)
    if task.id in task.block:
        label = f"{task.id}: {label}"
    values = {"files": list(record.files), "sessions": list(record.sessions), "tokens": record.tokens}
    parts = [prompts.render(COMMIT_TEMPLATE, task=task, label=label, **values) or label]
    if not record.files:
        parts.append(UNCHANGED_NOTE)
    parts.append(f"Forge-Task: {task.id}\n{trailer(record.sessions)}")
    return printable("\n\n".join(parts)) + "\n"


def trailer(sessions: Sequence[int]) -> str:
    """By which a commit is found again after a crash."""
    return f"Forge-Session: {max(sessions, default=0)}"
