"""The pipeline of small processors that shapes tool results and, at a handoff, the whole transcript."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from forge_supervisor.context.coverage import Coverage
from forge_supervisor.context.tokens import Counter
from forge_supervisor.context.transcript import Message


@dataclass(frozen=True)
class Scope:
    """What a live processor may know."""

    budget: int
    """The tokens that this result may take."""
    count: Counter
    history: Sequence[Message]
    coverage: Coverage
    save: Callable[[], Path]
    """Saves the untouched result, once, and says where."""


@dataclass(frozen=True)
class Saving:
    processor: str
    tokens: int
    what: str


@dataclass(frozen=True)
class Processor:
    """`live` sees one result before the model does. `handoff` sees a finished transcript."""

    name: str
    live: Callable[[Message, Scope], Message] | None = None
    handoff: Callable[[list[Message]], list[Message]] | None = None


def shape(message: Message, scope: Scope, processors: Sequence[Processor]) -> tuple[Message, list[Saving]]:
    savings = []
    for processor in processors:
        if processor.live is not None and (shaped := processor.live(message, scope)) != message:
            before, after = (scope.count.roughly(m.text + m.note) for m in (message, shaped))
            savings.append(
                Saving(processor.name, before - after, message.call.target if message.call else "")
            )
            message = shaped
    return message, savings
