"""Giving each task of a reading its id and the landmarks by which a later reading finds it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from forge_supervisor.plan import ids
from forge_supervisor.plan.nodes import Node


@dataclass(frozen=True, slots=True)
class Identity:
    id: str
    key: str
    twins: tuple[int, int]
    landmarks: tuple[str, ...]


def assign(nodes: Sequence[Node], warnings: list[str]) -> list[Identity]:
    keys = [node.id or ids.derive(node.title) for node in nodes]
    counts = Counter(keys)
    ranks: Counter[str] = Counter()
    first: dict[str, int] = {}
    around = ["", *keys, ""]
    identities = []
    for index, (node, key, name) in enumerate(zip(nodes, keys, ids.make_unique(keys), strict=True)):
        if first.setdefault(key, node.row) != node.row and node.id:
            warnings.append(
                f"line {node.row + 1}: the id {key} is also on line {first[key] + 1}, so this task is {name}"
            )
        above = [node.heading, node.heading.parent] if node.heading else []
        place = [*(h.text for h in above if h), *node.labels, *(parent.title for parent in node.ancestors())]
        landmarks = ("\n".join([text[:200] for text in place]), around[index], around[index + 2])
        identities.append(Identity(name, key, (ranks[key], counts[key]), landmarks))
        ranks[key] += 1
    return identities
