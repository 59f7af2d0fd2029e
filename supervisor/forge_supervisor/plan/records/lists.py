"""Finding the list of tasks in a document, and choosing among several."""

import contextlib
import json
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from forge_supervisor.errors import NoTasksError, PlanError
from forge_supervisor.plan.records import shelves
from forge_supervisor.plan.records import vocabulary as words
from forge_supervisor.plan.records.document import Document, Entry

SHAPE = (
    'Give it a list of records, each with a "title" and a mark such as "passes": false or "status": "pending", '
    "or write a plan from it with `forge-supervisor plan --from FILE`."
)
# One --read-as reaches every plan of a run.
_MARKDOWN_FORMS = ("boxes", "headings", "table")
_SWITCHES = ("true", "false", "yes", "no", "0", "1")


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


def has_records(value: object) -> bool:
    return isinstance(value, Entry) or any(isinstance(each, Entry) for _, each in members(value))


def _is_task(name: str | None, member: object) -> bool:
    """Or a group of tasks."""
    if not isinstance(member, Entry):
        return False
    if _is_marked(member):
        return bool(name or words.keys(member, words.IDS) or words.title_keys(member))
    return name is None and any(holds_tasks(key, value) for key, value in member.items())


def _has_status(member: object) -> bool:
    return isinstance(member, Entry) and bool(words.keys(member, words.FLAGS_AND_STATUSES))


def holds_tasks(key: str, value: object) -> bool:
    """More is asked of a collection whose name says nothing, since it may be of anything."""
    found = members(value)
    if any(name and isinstance(each, list) and holds_tasks(name, each) for name, each in found):
        return False  # It only wraps the list.
    is_named = words.plain(key) in words.LISTS or (not key and isinstance(value, list))
    tasks = [_is_task(*each) for each in found]
    if any(tasks):
        marked = sum(is_task or _has_status(each) for is_task, (_, each) in zip(tasks, found, strict=True))
        return is_named or (2 * marked > len(found) and (isinstance(value, list) or marked > 1))
    # `name: status`, but not settings such as `dark_mode: true`.
    worded = [each for name, each in found if name and isinstance(each, str) and each]
    return is_named and any(words.meaning(each) for each in worded if words.plain(each) not in _SWITCHES)


def _is_meant_as_tasks(path: tuple[str, ...], value: object) -> bool:
    """With no mark that we know. ralphy writes none until a task is done, and a strange one is reported."""
    entries = [each for name, each in members(value) if name is None and isinstance(each, Entry)]
    if path == ("tasks",) and any("title" in entry for entry in entries):
        return True
    named = not path or words.plain(path[-1]) in words.TASK_LISTS
    return named and any("status" in entry and words.keys(entry, words.TITLES) for entry in entries)


def _search(value: object, path: tuple[str, ...]) -> Iterator[TaskList]:
    if not isinstance(value, list | Entry):
        return
    if holds_tasks(path[-1] if path else "", value) or _is_meant_as_tasks(path, value):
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
    """Lists under one known name are parts of one plan: `features.api` and `features.ui`, or `phase1.tasks`
    and `phase2.tasks`."""
    alternatives: dict[str, list[TaskList]] = {}
    on_top = {each.key for each in found if len(each.path) == 1}
    for each in found:
        name = next((key for key in each.path if words.plain(key) in words.LISTS), each.key)
        alternatives.setdefault(each.path[0] if tagged or name in on_top else name, []).append(each)
    return alternatives


def _likelihood(name: str, lists: list[TaskList]) -> tuple[bool, bool, int]:
    """Lowest first: a tool's own default, then a known name, then the one that says most."""
    return (
        name not in ("userStories", "master"),
        words.plain(name) not in words.LISTS,
        -sum(len(str(each.value)) for each in lists),
    )


def _sorted_by_status(document: Document, found: list[TaskList]) -> list[TaskList]:
    """Lists such as `completed` and `pending` are one plan, if what is left to do has marks of its own."""
    marked = [each for each in found if holds_tasks(each.key, each.value)]
    for group in shelves.find(document.value):
        if any(each.path not in group.paths for each in marked):
            continue  # The tasks are elsewhere, and these lists only report.
        readable = {each.key for each in (marked if any(map(group.holder.get, group.done)) else found)}
        if not readable or any(group.holder[key] and key not in readable for key in group.others):
            raise group.refusal(document)
        if not any(words.plain(each.key) in words.LISTS for each in marked if each.key != "backlog"):
            return marked
    return []


def choose(document: Document, root: Path, wanted: str | None) -> tuple[list[TaskList], str]:
    """The lists that make the plan, and what to say if others could have."""
    path = document.source.path
    found = list(_search(document.value, ()))
    if together := _sorted_by_status(document, found):
        return together, ""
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
        name = names[0] if len(names) == 1 else min(names, key=lambda n: _likelihood(n, alternatives[n]))
    if not (others := [other for other in names if other != name]):
        return alternatives[name], ""
    said = f'The tasks were taken from the {kind} "{name}", and not from {", ".join(others)}.'
    return alternatives[name], f"{said} To choose another, use --read-as {shlex.quote(others[0])}."
