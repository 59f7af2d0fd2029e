"""The lines that an agent writes for the supervisor."""

import re
from collections.abc import Iterable
from typing import Literal

from forge_supervisor.context.transcript import Message
from forge_supervisor.text import one_line

Promise = Literal["complete", "blocked"]
PROMISES: dict[str, Promise] = {
    "<promise>TASK COMPLETE</promise>": "complete",
    "<promise>BLOCKED</promise>": "blocked",
}
_REMARK = re.compile(
    r"^[ \t]*(?:[-*][ \t]+)?\**(Decision|Lesson|Note|Next)\**:\**[ \t]*(\S.*)$", re.MULTILINE
)
_LONGEST_REMARK = 300


def promise_in(last_message: str) -> Promise | None:
    """Only the last line counts, and only if it holds nothing else."""
    return PROMISES.get(last_message.rstrip().rpartition("\n")[2].strip())


def prose(text: str) -> str:
    """A message without its promise and its marked lines."""
    return "\n".join(
        line for line in _REMARK.sub("", text).splitlines() if line.strip() not in PROMISES
    ).strip()


def remarks(messages: Iterable[Message], label: str) -> list[str]:
    """What follows `label:` at the start of a line in the agent's own words. Tool results never count."""
    found = (
        one_line(text, _LONGEST_REMARK)
        for message in messages
        if message.role == "say"
        for kind, text in _REMARK.findall(message.text)
        if kind == label
    )
    return list(dict.fromkeys(found))
