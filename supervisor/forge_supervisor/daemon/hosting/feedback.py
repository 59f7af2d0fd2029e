"""Which failed statuses and review comments become tasks, and what those tasks say. No I/O."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from forge_supervisor.hosts import Failure, Remark
from forge_supervisor.plan import NewTask, Task
from forge_supervisor.plan.syntax import quotes
from forge_supervisor.text import clip, one_line

FIELD = "Feedback"
CI = "ci-"
LONGEST_LOGS = 4000
LONGEST_COMMENT = 4000
HUNK_LINES = 12
MOST_FAILURES = 5
_SOURCE = re.compile(rf"^[ \t*-]*{FIELD}: pull (\d{{1,9}}), round (\d{{1,9}}), ([\w-]+)\s*$", re.MULTILINE)


@dataclass(frozen=True)
class Source:
    """What a task was made from. It is written in the task, so the plan alone can tell what has been taken."""

    pull: int
    round: int
    key: str

    def __str__(self) -> str:
        return f"pull {self.pull}, round {self.round}, {self.key}"


@dataclass(frozen=True)
class Feedback:
    key: str
    title: str
    """In our own words, since it becomes a line of the plan and a commit's subject."""
    request: str
    quote: str
    url: str


def source_of(task: Task) -> Source | None:
    found = _SOURCE.search("\n".join(map(quotes.own_words, [task.block, *task.parents])))
    return Source(int(found[1]), int(found[2]), found[3]) if found else None


def as_task(feedback: Feedback, source: Source, epic: str | None) -> NewTask:
    fields = {"To do": feedback.request, FIELD: str(source)}
    heading = f"Epic {epic}" if epic else "Feedback"
    return NewTask(f"pr{source.pull}-{source.key}", feedback.title, feedback.quote, heading, fields)


def ci_key(commit: str) -> str:
    return CI + commit[:12]


def from_ci(commit: str, failures: Sequence[tuple[Failure, str]], url: str) -> Feedback:
    """One task for all that failed on a commit, each with its log: they often have one cause."""
    parts = []
    for failure, log in failures:
        head = one_line(f"{failure.name} failed. {failure.summary}", 500)
        parts.append(f"{head}\n{log[-(LONGEST_LOGS // len(failures)) :]}".strip())
    return Feedback(
        ci_key(commit),
        f"Fix what failed in CI on {commit[:7]}",
        "Find the cause of the failure below and fix it. Do not weaken or remove a check to make it pass.",
        "\n\n".join(parts),
        url,
    )


def from_remark(remark: Remark, others: Iterable[Remark]) -> Feedback:
    """`others` are the remarks that may be quoted. A reply needs what was said before it in its thread."""
    thread = remark.thread or remark.id
    earlier = [
        other
        for other in others
        if other.kind == remark.kind == "line"
        and (other.thread or other.id) == thread
        and other.id < remark.id
    ]
    parts = []
    if remark.path:
        place = f"{remark.path}, line {remark.line}" if remark.line else remark.path
        lines = [line[:200] for line in remark.hunk.splitlines()[-HUNK_LINES:]]
        parts.append("\n".join([f"On {place}:", *lines]))
    parts += [f"Earlier, {other.author} wrote:\n{clip(other.body, 500)}" for other in earlier[-2:]]
    parts.append(f"{remark.author} writes:\n{clip(remark.body, LONGEST_COMMENT)}")
    return Feedback(
        remark.key,
        f"Address {'review comment' if remark.kind == 'line' else 'review'} {remark.id}",
        "Make the change that the reviewer asks for below. If none is needed, say why in your summary.",
        "\n\n".join(parts),
        remark.url,
    )


def asks_for_something(remark: Remark, taken: Collection[str]) -> bool:
    return bool(remark.body.strip()) and not remark.settled and remark.key not in taken
