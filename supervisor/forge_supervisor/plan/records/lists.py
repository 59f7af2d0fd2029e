"""Finding the list of tasks in a document, and choosing among several."""

import contextlib
import json
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from forge_supervisor.errors import NoTasksError, PlanError
from forge_supervisor.plan.records import vocabulary as words
from forge_supervisor.plan.records.document import Document, Entry

SHAPE = (
    'Give it a list of records, each with a "title" and a mark such as "passes": false or "status": "pending", '
    "or write a plan from it with `forge-supervisor plan --from FILE`."
)
# One --read-as reaches every plan of a run.
_MARKDOWN_FORMS = ("boxes", "headings", "table")
_SWITCHES = ("true", "false", "yes", "no", "0", "1")
_KNOWN_LISTS = (*words.TASK_LISTS, *words.GROUP_LISTS)


@dataclass(frozen=True)
class TaskList:
    path: tuple[str, ...]
    """The keys that lead to it."""
    value: list[Any] | Entry

    @property
    def key(self) -> str:
        return self.path[-1] if self.path else ""


def members(value: object) -> list[tuple[str | None, Any]]:
    """What a list holds, or a mapping with the name of each."""
    if isinstance(value, Entry):
        return list(value.items())
    return [(None, each) for each in value] if isinstance(value, list) else []


def _is_marked(entry: Entry) -> bool:
    statuses = (entry[key] for key in words.keys(entry, words.FLAGS_AND_STATUSES))
    return any(status is not None and words.meaning(status) for status in statuses)


def _is_task(name: str | None, member: object) -> bool:
    if not isinstance(member, Entry):
        return False
    if _is_marked(member):
        return bool(name or words.keys(member, words.TITLES) or words.keys(member, words.IDS))
    return name is None and any(
        holds_tasks(key, member[key]) for key in words.keys(member, words.CHILD_LISTS)
    )


def holds_tasks(key: str, value: object) -> bool:
    found = members(value)
    if isinstance(value, list):
        # ralphy writes no mark until a task is done.
        titled = key == "tasks" and any(isinstance(each, Entry) and "title" in each for each in value)
        return titled or any(_is_task(None, each) for each in value)
    # A mapping may as well be settings or totals, so more is asked of it.
    if words.plain(key) in _KNOWN_LISTS:
        worded = [each for _, each in found if isinstance(each, str) and words.plain(each) not in _SWITCHES]
        return any(map(words.meaning, filter(None, worded))) or any(_is_task(*each) for each in found)
    return len(found) > 1 and all(_is_task(*each) for each in found)


def _search(value: object, path: tuple[str, ...]) -> Iterator[TaskList]:
    if isinstance(value, list | Entry) and holds_tasks(path[-1] if path else "", value):
        yield TaskList(path, value)
    elif isinstance(value, Entry):
        for key, inner in value.items():
            yield from _search(inner, (*path, key))


def is_tagged(document: Document, found: list[TaskList]) -> bool:
    """Task Master keeps several plans in one file, each under a tag."""
    tags = [each.path[0] for each in found if each.path[1:] == ("tasks",)]
    told = ".taskmaster" in document.source.path.parts or (tags and "master" in document.value)
    return bool(tags) and (bool(told) or all("metadata" in document.value[tag] for tag in tags))


def _current_tag(plan: Path, root: Path) -> str:
    folder = next((each for each in plan.parents if each.name == ".taskmaster"), root / ".taskmaster")
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        return str(json.loads((folder / "state.json").read_bytes())["currentTag"])
    return "master"


def _alternatives(found: list[TaskList], *, tagged: bool) -> dict[str, list[TaskList]]:
    """Lists under one key, such as `features.api` and `features.ui`, are parts of one plan. So are lists of
    one name, such as `phase1.tasks` and `phase2.tasks`."""
    alternatives: dict[str, list[TaskList]] = {}
    for each in found:
        by_last = not tagged and words.plain(each.key) in _KNOWN_LISTS
        alternatives.setdefault(each.key if by_last or not each.path else each.path[0], []).append(each)
    return alternatives


def _likelihood(name: str, lists: list[TaskList]) -> tuple[bool, bool, int]:
    """Lowest first: a list of stories, then one with a known name, then the longest."""
    return (
        name != "userStories",
        words.plain(name) not in _KNOWN_LISTS,
        -sum(len(each.value) for each in lists),
    )


def choose(document: Document, root: Path, wanted: str | None) -> tuple[list[TaskList], str]:
    """The lists that make the plan, and what to say if others could have."""
    path = document.source.path
    found = list(_search(document.value, ()))
    if not found:
        raise NoTasksError(f"{path} holds no task.", SHAPE)
    tagged = is_tagged(document, found)
    alternatives = _alternatives(found, tagged=tagged)
    kind, names = "tag" if tagged else "list", list(alternatives)
    current = _current_tag(path, root) if tagged else None
    if wanted in alternatives:
        return alternatives[wanted], ""
    if wanted is not None and wanted not in _MARKDOWN_FORMS and len(names) > 1:
        raise PlanError(f"{path} has no {kind} {wanted!r}.", f"Give --read-as one of {', '.join(names)}.")
    if current in alternatives:
        name = current
    elif current is not None and current in document.value:
        fix = f"Add one, or choose another tag with --read-as: {', '.join(names)}."
        raise NoTasksError(f"{path} holds no task under its current tag, {current}.", fix)
    else:
        name = "master" if "master" in names else min(names, key=lambda n: _likelihood(n, alternatives[n]))
    if not (others := [other for other in names if other != name]):
        return alternatives[name], ""
    said = f'The tasks were taken from the {kind} "{name}", and not from {", ".join(others)}.'
    return alternatives[name], f"{said} To choose another, use --read-as {shlex.quote(others[0])}."
