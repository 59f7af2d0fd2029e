"""Steps that only a person can do, told by how they are marked."""

import re
from dataclasses import replace

from forge_supervisor.plan.model import Plan
from forge_supervisor.plan.nodes import Node

_WHO = r"(?:human|manual)"
_WHAT = r"(?:steps?|tasks?|actions?|verification|tests?|testing|checks?|qa|review|only|required)"
_CODE = re.compile(rf"`(?!\[{_WHO}\]`\s*$)[^`]*`", re.I)
_TAG = re.compile(
    rf"\[{_WHO}(?:[ _-]{_WHAT})?\](?![(\[])|\({_WHO}[ -]{_WHAT}\)|user manual verification", re.I
)
_ID_AND_TAGS = r"(?:(?:task|step)\b[^:]{0,20}:|\[[^\]]{1,20}\]|[a-z]{0,8}-?\d[\w.-]*+|[\W_]){0,20}"
_LABEL = re.compile(rf"{_ID_AND_TAGS}(?:`\[{_WHO}\]`|\({_WHO}\)|{_WHO}(?: {_WHAT})?[*_]*:)", re.I)
_SECTION = re.compile(rf"\W*{_WHO} {_WHAT}\W*", re.I)


def is_for_person(title: str) -> bool:
    """Such as `[HUMAN] Buy the domain` and `Manual: try it on a phone`, but not `Write the manual: part 1`."""
    title = title[:500]
    lowered = title.lower()
    if "human" not in lowered and "manual" not in lowered:
        return False
    return bool(_LABEL.match(title) or _TAG.search(_CODE.sub("", title)))


def is_marked(node: Node) -> bool:
    """A mark on a parent, or on the heading or caption just above, holds for all beneath it."""
    if is_for_person(node.title) or is_for_person(node.text):
        return True
    above = [node.caption, *node.labels, *(parent.text for parent in node.ancestors())]
    if node.heading is not None:
        above.append(node.heading.text)
    return any(is_for_person(text) or _SECTION.fullmatch(text) for text in above)


def mark(plan: Plan) -> Plan:
    """Whatever the format."""
    tasks = []
    for task in plan.tasks:
        node = plan.layout.nodes[task.id]
        marked = is_for_person(task.title) or is_marked(node)
        tasks.append(replace(task, for_person=True) if marked else task)
    return replace(plan, tasks=tuple(tasks))
