"""Files that say how far a task is by the list that it is in, such as `completed` or `pending`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from forge_supervisor.errors import PlanError
from forge_supervisor.plan.records import vocabulary as words
from forge_supervisor.plan.records.document import Document, Entry

_NOUN = re.compile("|".join(words.TASK_LISTS) + "|ids")
_ALSO_OPEN = ("", "remaining", "upcoming", "next", "current")


@dataclass(frozen=True)
class Shelves:
    """Lists that stand side by side."""

    holder: Entry
    path: tuple[str, ...]
    done: list[str]
    others: list[str]

    @property
    def paths(self) -> list[tuple[str, ...]]:
        return [(*self.path, key) for key in (*self.done, *self.others)]

    def refusal(self, document: Document) -> PlanError:
        start = document.spans(self.holder).get(self.done[0], (self.holder.start,))[0]
        names = ", ".join(f'"{key}"' for key in (*self.done, *self.others))
        return document.fault(
            start,
            f"the tasks are sorted into lists ({names}), and a tick cannot move one from list to list",
            'Give each task a "title" and a "status" of its own, such as "pending" or "done". '
            "They can stay in their lists.",
        )


def _meaning(key: str) -> words.Meaning | None:
    """Of `completed`, `completed_tasks` or `tasksDone`. Plain `tasks` are open."""
    rest = _NOUN.sub("", words.plain(key))
    return "open" if rest in _ALSO_OPEN else words.meaning(rest) if rest.isalpha() else None


def find(value: object, path: tuple[str, ...] = ()) -> Iterator[Shelves]:
    if not isinstance(value, Entry):
        return
    # In YAML, an empty list is often a key with nothing after it.
    meanings = {key: _meaning(key) for key, each in value.items() if each is None or isinstance(each, list)}
    done = [key for key, meaning in meanings.items() if meaning == "done"]
    others = [key for key, meaning in meanings.items() if meaning not in ("done", None)]
    if done and others and any(value[key] for key in (*done, *others)):
        yield Shelves(value, path, done, others)
    for key, inner in value.items():
        yield from find(inner, (*path, key))
