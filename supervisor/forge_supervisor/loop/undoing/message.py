"""What an undo says: in its commit, and to the person who asked."""

import re
import shlex
from dataclasses import replace

from forge_supervisor.context.story import escape
from forge_supervisor.git.reverting import REVERTS
from forge_supervisor.landing import recent_subjects
from forge_supervisor.landing.message import COMMIT_TEMPLATE, conventional
from forge_supervisor.loop.memory.replay import UNDOES
from forge_supervisor.loop.run import Run
from forge_supervisor.loop.undoing.origins import Origin
from forge_supervisor.loop.undoing.scope import Scope
from forge_supervisor.text import one_line, plural, printable, some

REOPENS = "Forge-Reopens"
"""The trailer for a task that has no commit to revert."""


async def for_commit(run: Run, scope: Scope, note: str) -> str:
    task = scope.first.task
    title = one_line(task.title)
    label = f"Undo {task.id}: {title}" if task.id in task.block else f"Undo: {title}"
    subject = re.sub(r"^\w+", "revert", conventional(title, await recent_subjects(run.repo)) or "") or label
    values = {"label": label, "subject": subject, "files": [], "sessions": [], "tokens": 0}
    parts = [
        run.prompts.render(COMMIT_TEMPLATE, task=replace(task, title=f"Undo: {title}"), **values) or subject,
        "\n".join(f"> {line}".rstrip() for line in escape(note).splitlines()),
        "\n".join(f"With it goes {each['id']}, which {each['why']}." for each in scope.dependants()),
        "\n".join(f"{REVERTS}{commit}." for commit in scope.commits),
        "\n".join(map(_trailer, scope.done.values())),
    ]
    return run.host.redact(printable("\n\n".join(filter(None, parts)))) + "\n"


def _trailer(origin: Origin) -> str:
    if origin.story and origin.stands:
        return f"{UNDOES}: {origin.story.session} {origin.story.task}"
    return f"{REOPENS}: {origin.task.id}"


def _listed(scope: Scope) -> list[str]:
    return [f"  {each['id']} ({one_line(each['title'], 80)}) {each['why']}" for each in scope.dependants()]


def about_dependants(scope: Scope) -> str:
    name = scope.name(next(iter(scope.done)))
    lines = [
        f"Nothing was changed, since task {name} has {plural(len(scope.why), 'dependant')}:",
        *_listed(scope),
    ]
    return "\n".join(
        [*lines, f"To undo them all: forge-supervisor undo {shlex.quote(name)} --with-dependants"]
    )


def about_result(run: Run, scope: Scope, note: str) -> list[str]:
    """The lines after the first."""
    lines = ["Undone with it:", *_listed(scope)] if scope.why else []
    for name, origin in scope.done.items():
        if steps := [scope.name((origin.plan, step.id)) for step in origin.untick.tasks[:-1]]:
            lines.append(f"Task {scope.name(name)} ran together with {some(steps)}, now open too.")
        if origin.commit and not origin.stands:
            lines.append(f"The commit of task {scope.name(name)} had been reverted already.")
        elif not origin.commit:
            row = run.ledger.task(*name)
            left = f" Its changes in {some(row.files)} stay." if row and row.files and not row.commit else ""
            lines.append(
                f"Task {scope.name(name)} has no commit on this branch, so no work was reverted.{left}"
            )
    return lines + ["Your note will be in its next brief."] * bool(note)
