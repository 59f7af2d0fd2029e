"""The pipeline of small processors that shapes tool results and, at a handoff, the whole transcript."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from forge_supervisor.context.coverage import Coverage
from forge_supervisor.context.tokens import Counter
from forge_supervisor.context.transcript import Message

T = TypeVar("T")


@dataclass(frozen=True)
class Saved:
    id: str
    path: Path


@dataclass(frozen=True)
class Means:
    """What a session's tools let it do. It is advised to do nothing else."""

    shell: bool = True
    """It may run any command."""
    search: str = "grep"
    """The tool or the command that searches files. Empty if it has none."""


@dataclass(frozen=True)
class Scope:
    """What a live processor may know."""

    budget: int
    """The tokens that this result may take."""
    count: Counter
    history: Sequence[Message]
    coverage: Coverage
    save: Callable[[], Saved]
    """Saves the untouched result, once, so that the agent can restore it."""
    means: Means = Means()
    source: Callable[[str], str] = lambda _: ""
    """The text of a file, by its path. Empty if it cannot be read."""
    relative: Callable[[str], str] = str
    """A path as `coverage` knows it."""


@dataclass(frozen=True)
class Processor:
    """`live` sees one result before the model does. `handoff` sees a finished transcript."""

    name: str
    live: Callable[[Message, Scope], Message] | None = None
    handoff: Callable[[list[Message]], list[Message]] | None = None


@dataclass(frozen=True)
class Saving:
    processor: str
    tokens: int
    what: str


@dataclass
class Audit:
    savings: list[Saving] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def attempt(self, processor: Processor, apply: Callable[[], T], unchanged: T) -> T:
        """Another package's processor may fail. The meter holds the ceiling without it."""
        try:
            result = apply()
            if not isinstance(result, type(unchanged)):
                raise TypeError(f"it returned {type(result).__name__}")
        except OSError:
            raise
        except Exception as error:
            self.failures.append(f"The processor `{processor.name}` failed and was passed over: {error!r}.")
            return unchanged
        return result


def _describe(message: Message) -> str:
    return message.call.target[:200] if message.call else message.role


def _size(message: Message, count: Counter) -> int:
    written = message.call.before + message.call.after if message.call else ""
    return count.roughly(message.text + message.note + written)


def shape(message: Message, scope: Scope, processors: Sequence[Processor]) -> tuple[Message, Audit]:
    audit = Audit()
    for processor in processors:
        if processor.live is not None and not message.protected:
            shaped = audit.attempt(processor, partial(processor.live, message, scope), message)
            if shaped != message:
                saved = _size(message, scope.count) - _size(shaped, scope.count)
                audit.savings.append(Saving(processor.name, saved, _describe(message)))
                message = shaped
    return message, audit


def prune(
    messages: Sequence[Message], count: Counter, processors: Sequence[Processor]
) -> tuple[list[Message], Audit]:
    """The prompt and protected results come through whatever a processor does."""
    audit, kept = Audit(), list(messages)
    for processor in processors:
        if processor.handoff is None:
            continue
        pruned = audit.attempt(processor, partial(processor.handoff, list(kept)), kept)
        before, after = set(map(id, kept)), set(map(id, pruned))
        for place, message in enumerate(kept):
            if id(message) not in after and (message.protected or message.role == "prompt"):
                pruned.insert(place, message)
                after.add(id(message))
        if gone := [message for message in kept if id(message) not in after]:
            added = sum(_size(message, count) for message in pruned if id(message) not in before)
            what = "; ".join(dict.fromkeys(map(_describe, gone)))[:1000]
            audit.savings.append(Saving(processor.name, sum(_size(m, count) for m in gone) - added, what))
        kept = pruned
    return kept, audit
