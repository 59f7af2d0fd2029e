"""The seam between the scripted model and one provider's API."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

from forge_supervisor.rehearsal.script import Refusal, Reply

Json = dict[str, Any]


@dataclass
class Conversation:
    """A request's body, reduced to the text that a provider would count."""

    model: str
    preamble: str
    """System prompt and tool definitions."""
    tools: tuple[str, ...]
    parts: list[tuple[str, str]] = field(default_factory=list)
    """(role, text), in order. The model's own role is `assistant`."""
    stream: bool = True
    effort: str = ""


@dataclass(frozen=True)
class Answer:
    reply: Reply
    conversation: Conversation
    serial: int
    input_tokens: int
    output_tokens: int
    thinking_tokens: int = 0
    """The part of the output that was thinking."""


class Wire(Protocol):
    def serves(self, path: str) -> bool: ...

    def read(self, path: str, body: Json) -> Conversation: ...

    def events(self, answer: Answer) -> Iterator[str]:
        """The answer as server-sent events."""
        ...

    def whole(self, answer: Answer) -> Json:
        """The answer to a request that did not ask for a stream."""
        ...

    def error(self, refusal: Refusal) -> Json: ...

    def broken(self, answer: Answer, refusal: Refusal) -> Iterator[str]:
        """The events of a stream that opens and then fails."""
        ...


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def named_event(kind: str, **fields: Any) -> str:
    return f"event: {kind}\ndata: {compact({'type': kind, **fields})}\n\n"
