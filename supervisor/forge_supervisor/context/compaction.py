"""The processors that act on a whole transcript at a handoff. Each takes a list and returns a shorter one."""

import itertools
import re
from dataclasses import replace

from forge_supervisor.context.coverage import catted
from forge_supervisor.context.markers import last_sentences, prose
from forge_supervisor.context.pipeline import Processor
from forge_supervisor.context.transcript import Message

THOUGHT_CHARACTERS = 240
_SEARCH = re.compile(r"\s*(git )?(grep|rg|ag|find|fd|ls)\b")
_NUMBERS = re.compile(r"0x[0-9a-f]+|\d+")


def file_read(message: Message) -> str | None:
    if call := message.did("read"):
        return call.target
    if call := message.did("shell"):
        return catted(call.target)
    return None


def discarded(messages: list[Message]) -> list[Message]:
    return [message for message in messages if not message.discarded]


def duplicates(messages: list[Message]) -> list[Message]:
    """The newest of the results that differ at most in their numbers, such as times and addresses."""
    kept: dict[object, Message] = {}
    for message in messages:
        key: object = id(message)
        if call := message.call:
            key = (call.kind, call.target, call.after, message.first_line, _NUMBERS.sub("0", message.text))
        if not message.repeat:
            kept.pop(key, None)
            kept[key] = message
    return list(kept.values())


def superseded_writes(messages: list[Message]) -> list[Message]:
    last = {call.target: at for at, m in enumerate(messages) if (call := m.did("write")) and not m.failed}
    return [
        m
        for at, m in enumerate(messages)
        if not (call := m.did("write", "edit")) or at >= last.get(call.target, 0)
    ]


def stale_reads(messages: list[Message]) -> list[Message]:
    last = {
        call.target: at for at, m in enumerate(messages) if (call := m.did("write", "edit")) and not m.failed
    }
    return [message for at, message in enumerate(messages) if at >= last.get(file_read(message) or "", 0)]


def resolved_errors(messages: list[Message]) -> list[Message]:
    """An error is resolved once the same call, or any change to the same file, has worked."""
    last = {(m.call.kind, m.call.target): at for at, m in enumerate(messages) if m.call and not m.failed}
    return [
        m
        for at, m in enumerate(messages)
        if not (m.call and m.failed and at < last.get((m.call.kind, m.call.target), 0))
    ]


def error_chains(messages: list[Message]) -> list[Message]:
    """Of one tool's failures in a row, the first shows the problem and the last shows where it stands."""
    middles: set[int] = set()
    for tool in {message.call.tool for message in messages if message.call}:
        uses = [message for message in messages if message.call and message.call.tool == tool]
        for failed, run in itertools.groupby(uses, lambda message: message.failed):
            if failed:
                middles.update(map(id, list(run)[1:-1]))
    return [message for message in messages if id(message) not in middles]


def used_searches(messages: list[Message]) -> list[Message]:
    kept = []
    read_later: set[str] = set()
    for message in reversed(messages):
        call = message.call
        searches = call and (call.kind == "search" or (call.kind == "shell" and _SEARCH.match(call.target)))
        if not (searches and any(path in message.text for path in read_later)):
            kept.append(message)
        if path := file_read(message):
            read_later.add(path)
    return kept[::-1]


def old_thinking(messages: list[Message]) -> list[Message]:
    thoughts = [message for message in messages if message.role == "think"][:-1]
    short = {
        id(m): replace(m, text=last_sentences(prose(m.text), THOUGHT_CHARACTERS))
        for m in thoughts
        if len(m.text) > 2 * THOUGHT_CHARACTERS
    }
    return [short.get(id(message), message) for message in messages]


# Searches go before stale reads, which would take away the evidence that a search was used.
_IN_ORDER = (
    discarded,
    used_searches,
    duplicates,
    stale_reads,
    superseded_writes,
    resolved_errors,
    error_chains,
    old_thinking,
)
AT_HANDOFF = tuple(Processor(step.__name__, handoff=step) for step in _IN_ORDER)
