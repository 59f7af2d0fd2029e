"""A task's commit message."""

import re
from collections import Counter
from collections.abc import Sequence

from forge_supervisor.context.prompts import Prompts
from forge_supervisor.context.story import SESSION, Story, body
from forge_supervisor.git import Repo
from forge_supervisor.plan import Record, Task
from forge_supervisor.text import one_line, printable

COMMIT_TEMPLATE = "commit.message"
RECENT_COMMITS = 20
LONGEST_SUBJECT = 72
_CONVENTIONAL = re.compile(
    r"(?:feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(?:\(([^)]+)\))?!?: (.)"
)
_TYPES = {
    "fix": r"(fix|repair|correct|resolve|prevent)\b",
    "docs": r"(document\b|(add|write|update) .*\b(readme|docs?|documentation)$)",
    "test": r"(test\b|(add|write) (\w+ ){0,3}tests?\b)",
    "refactor": r"(refactor|rename|extract|simplify|move)\b",
    "chore": r"(bump|upgrade|configure|set ?up|remove)\b",
}


async def recent_subjects(repo: Repo) -> list[str]:
    done = await repo.attempt(
        "log", "--no-merges", "--no-show-signature", f"-{RECENT_COMMITS}", "--format=%s"
    )
    return done.stdout.decode(errors="replace").splitlines()


def label_of(task: Task) -> str:
    """With its id, if the plan spells that out."""
    title = one_line(task.title)
    return f"{task.id}: {title}" if task.id in task.block else title


def commit_message(
    prompts: Prompts, task: Task, record: Record, recent: Sequence[str] = (), story: Story | None = None
) -> str:
    """`recent` is the subjects of the latest commits, whose style the variable `subject` follows."""
    label = label_of(task)
    subject = conventional(task.title, recent) or label
    values = {"files": list(record.files), "sessions": list(record.sessions), "tokens": record.tokens}
    head = prompts.render(COMMIT_TEMPLATE, task=task, label=label, subject=subject, **values) or subject
    story = story or Story(task.id, session=max(record.sessions, default=0))
    return printable(f"{head}\n\n{body(story, unchanged=not record.files, closes=task.closes)}\n")


def conventional(title: str, recent: Sequence[str]) -> str | None:
    """The title as a Conventional Commit, if half of the recent ones are."""
    found = list(filter(None, map(_CONVENTIONAL.match, recent)))
    if not found or 2 * len(found) < len(recent):
        return None
    title = one_line(title).rstrip(".")
    if _CONVENTIONAL.match(title):
        return title
    kind = next((kind for kind, pattern in _TYPES.items() if re.match(pattern, title, re.IGNORECASE)), "feat")
    scopes = Counter(match[1] for match in found)
    if None not in scopes:
        named = [scope for scope in scopes if scope.lower() in title.lower()]
        kind += f"({(named or [scopes.most_common(1)[0][0]])[0]})"
    if 2 * sum(match[2].isupper() for match in found) <= len(found):
        title = title[:1].lower() + title[1:]
    subject = f"{kind}: {title}"
    if len(subject) > LONGEST_SUBJECT:
        subject = subject[: LONGEST_SUBJECT + 1].rpartition(" ")[0].rstrip(".,;:")
    return subject


def trailer(sessions: Sequence[int]) -> str:
    """By which a commit is found again after a crash."""
    return f"{SESSION}: {max(sessions, default=0)}"
