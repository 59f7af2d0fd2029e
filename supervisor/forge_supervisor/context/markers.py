"""What an agent writes for the supervisor: its promise, its marked lines, and the sentences of the rest."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Literal

from forge_supervisor.context.transcript import Message
from forge_supervisor.text import printable

Promise = Literal["complete", "blocked"]
PROMISES: dict[str, Promise] = {
    "<promise>TASK COMPLETE</promise>": "complete",
    "<promise>BLOCKED</promise>": "blocked",
}
# A remark that was wrapped goes on in the indented lines below it.
_REMARK = re.compile(
    r"^([ \t]*)(?:[-*][ \t]+)?\**(Decision|Lesson|Note|Next)\**:\**[ \t]*"
    r"(\S.*(?:\n\1[ \t]+(?![-*]|(?:Decision|Lesson|Note|Next):)\S.*)*)$",
    re.MULTILINE,
)
_INNER_LABEL = re.compile(r"(?:^|\s)\**(Decision|Lesson|Note|Next)\**:\**\s*")
_SENTENCE_END = re.compile(r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<=[.!?])\s+|(?<=[。！？])")
_LONGEST_REMARK = 1200


def promise_in(last_message: str) -> Promise | None:
    """Only the last line counts, and only if it holds nothing else."""
    return PROMISES.get(last_message.rstrip().rpartition("\n")[2].strip())


def prose(text: str) -> str:
    """A message without its promise and its marked lines."""
    return "\n".join(
        line for line in _REMARK.sub("", text).splitlines() if line.strip() not in PROMISES
    ).strip()


def remarks(messages: Iterable[Message], label: str) -> list[str]:
    """What follows `label:` at the start of a line that the agent said or thought. Tool results never count."""
    found = (
        first_sentences(text, _LONGEST_REMARK)
        for message in messages
        if message.role in ("say", "think")
        for kind, text in _marked(message.text)
        if kind == label
    )
    return list(dict.fromkeys(filter(None, found)))


def _marked(message: str) -> Iterator[tuple[str, str]]:
    for _, kind, text in _REMARK.findall(message):
        if kind == "Note":
            # The helper script's `note` marks all that it is given as a note, and joins its lines.
            parts = [kind, *_INNER_LABEL.split(text)]
            yield from zip(parts[::2], parts[1::2], strict=True)
        else:
            yield kind, text


def sentences(text: str) -> list[str]:
    """A line's end also ends one, as in a list."""
    parts = (part for line in printable(text).splitlines() for part in _SENTENCE_END.split(line))
    return [" ".join(part.split()) for part in parts if part.strip()]


def first_sentences(text: str, limit: int) -> str:
    """On one line, within `limit` characters. Only a sentence that is longer than that by itself is cut."""
    return " ".join(_within(sentences(text), limit))


def last_sentences(text: str, limit: int) -> str:
    return " ".join(reversed(_within(sentences(text)[::-1], limit)))


def _within(parts: list[str], limit: int) -> list[str]:
    ends = itertools.accumulate(len(part) + 1 for part in parts)
    kept = [part for part, end in zip(parts, ends, strict=True) if end <= limit + 1]
    return kept or [(part[:limit].rpartition(" ")[0] or part[:limit]) + " […]" for part in parts[:1]]
