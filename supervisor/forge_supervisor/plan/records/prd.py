"""Reading Ralph's prd.json. We note where each `passes` is, so that a tick rewrites nothing else."""

import bisect
import itertools
import json
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from forge_supervisor.errors import PlanError
from forge_supervisor.plan import identity, ids
from forge_supervisor.plan.choices import Choices
from forge_supervisor.plan.markdown import folders
from forge_supervisor.plan.model import PassedOver, Plan
from forge_supervisor.plan.nodes import Layout, Mark, Node
from forge_supervisor.plan.source import Source
from forge_supervisor.plan.syntax import commands, fields
from forge_supervisor.plan.syntax.outline import Outline, refuse_conflicts
from forge_supervisor.plan.task import Task

_DECODER = json.JSONDecoder(strict=False)
_PUNCTUATION = re.compile(r"[\s,:]*+")
_SHAPE = 'Give it a "userStories" list of objects, each with "id", "title", "priority" and "passes": false.'
# Agents write to `notes` as they work, which is not an edit of the task.
_BOOKKEEPING = ("passes", "priority", "notes")


def _values(text: str, start: int) -> Iterator[tuple[int, Any]]:
    """(offset, value) for each value inside the valid array or object at `start`; keys count as values."""
    position = start + 1
    while True:
        gap = _PUNCTUATION.match(text, position)
        position = gap.end() if gap else position
        if text[position] in "]}":
            return
        value, end = _DECODER.raw_decode(text, position)
        yield position, value
        position = end


def _offsets(text: str, start: int) -> dict[str, int]:
    values = _values(text, start)
    return {key: offset for (_, key), (offset, _) in zip(values, values, strict=True)}


def _strings(value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    texts = (each if isinstance(each, str) else json.dumps(each) for each in values if each is not None)
    # JSON can spell a lone surrogate, which nothing downstream could encode.
    return [text.encode("utf-8", "replace").decode() for text in texts if text.strip()]


def _listed(story: dict[str, Any], *keys: str) -> tuple[str, ...]:
    return tuple(text for key in keys for text in _strings(story.get(key)))


def _describe(story: dict[str, Any], keys: list[str]) -> str:
    parts = []
    for key in keys:
        if texts := _strings(story[key]):
            gap = "\n- " if isinstance(story[key], list) else " "
            parts.append(f"{''.join(_strings(key))}:{gap}{gap.join(texts)}")
    return "\n".join(parts)


def _priority(story: dict[str, Any]) -> float:
    words = {"critical": 0, "high": 1, "medium": 2, "low": 3}
    text = str(story.get("priority")).lower()
    number = re.search(r"-?\d+(?:\.\d+)?", text)
    return float(number[0]) if number else words.get(text, math.inf)


def _task(story: dict[str, Any], node: Node, who: identity.Identity) -> Task:
    declared = [key for key in ("dependsOn", "depends", "dependencies") if key in story]
    return Task(
        id=who.id,
        title=node.title,
        state=node.state,
        line=node.row + 1,
        block=_describe(story, [key for key in story if key not in ("passes", "priority")]),
        checks=tuple(check for text in _listed(story, "verify") for check in commands.from_line(text)),
        targets=_listed(story, "files"),
        mentions=tuple(fields.paths(node.title)),
        acceptance=_listed(story, "acceptanceCriteria", "acceptance_criteria"),
        depends=_listed(story, *declared) if declared else None,
        fingerprint=ids.digest(_describe(story, sorted(key for key in story if key not in _BOOKKEEPING))),
        key=who.key,
        twins=who.twins,
        landmarks=who.landmarks,
    )


def _document(source: Source, text: str) -> dict[str, Any]:
    refuse_conflicts(source, {})
    try:
        document = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise PlanError(
            f"{source.path}, line {error.lineno}: not valid JSON ({error.msg}).", "Mend it."
        ) from error
    except (RecursionError, ValueError) as error:
        raise PlanError(f"{source.path} holds JSON too deep or too long to read.", _SHAPE) from error
    if not isinstance(document, dict) or not isinstance(document.get("userStories"), list):
        raise PlanError(f"{source.path} holds no task.", _SHAPE)
    return document


def read(raw: bytes, source: Source, root: Path, choices: Choices) -> Plan:
    text = "\n".join(source.lines)
    document = _document(source, text)
    starts = [0, *itertools.accumulate(len(line) + 1 for line in source.lines)]
    stories: list[tuple[dict[str, Any], Node]] = []
    passed_over = []
    for start, story in _values(text, _offsets(text, text.index("{"))["userStories"]):
        row = bisect.bisect(starts, start) - 1
        story = story if isinstance(story, dict) else {}
        title = " ".join(" ".join(_listed(story, "title") or _listed(story, "description")).split())
        if not isinstance(story.get("passes"), bool):
            passed_over.append(PassedOver(row + 1, title, 'its "passes" is neither true nor false', odd=True))
            continue
        offset = _offsets(text, start)["passes"]
        mark_row = bisect.bisect(starts, offset) - 1
        mark = Mark(mark_row, offset - starts[mark_row], json.dumps(story["passes"]), "true", "false")
        story_id = "-".join(" ".join(_listed(story, "id")).split()) or None
        node = Node("record", row, mark, title, story_id, title or story_id or "")
        node.state = "done" if mark.done else "open"
        stories.append((story, node))
    if not stories:
        raise PlanError(f"{source.path} holds no task.", _SHAPE)
    stories.sort(key=lambda pair: _priority(pair[0]))
    warnings = [f"line {each.line}: not run, because {each.reason}" for each in passed_over]
    warnings += [
        f"line {node.row + 1}: the priority of this story is not a number, so it runs last"
        for story, node in stories
        if "priority" in story and _priority(story) == math.inf
    ]
    identities = identity.assign([node for _, node in stories], warnings)
    pairs = list(zip(stories, identities, strict=True))
    return Plan(
        path=source.path,
        root=root,
        raw=raw,
        tasks=tuple(_task(story, node, who) for (story, node), who in pairs),
        layout=Layout(Outline(source), {who.id: node for (_, node), who in pairs}),
        choices=choices,
        intro="\n\n".join(_listed(document, "project", "description", "overview")),
        spec_files=folders.spec_files(source.path),
        warnings=tuple(warnings),
        passed_over=tuple(passed_over),
    )
