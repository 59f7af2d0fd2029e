"""A fence that holds another of the same length. CommonMark ends it early; its writer did not mean that."""

import re
from collections.abc import Callable

FENCE = re.compile(r"[ \t>]*+(`{3,}+|~{3,}+)[ \t]*+([^`]*+)$")
MARKDOWN = ("markdown", "md", "mdx")


def language(info: str) -> str:
    return (info.lower().split() or [""])[0]


def find(lines: list[str], start: int, is_task: Callable[[str], bool]) -> dict[int, list[int]]:
    """The row of each such fence -> the rows of the fence lines inside it.

    An inner fence is told by its language, which no closing line has. A fence that was left open looks the
    same, so nothing is found unless every fence then closes, and only markdown may hold what looks like a task.
    """
    found: dict[int, list[int]] = {}
    opened, marker, info, depth = 0, "", "", 0
    inner: list[int] = []
    for row in range(start, len(lines)):
        match = FENCE.match(lines[row])
        if match is None:
            continue
        if not depth:
            opened, marker, info, depth, inner = row, match[1], match[2], 1, []
        elif match[1].startswith(marker):
            depth += 1 if match[2].strip() else -1
            if depth:
                inner.append(row)
            elif inner and (language(info) in MARKDOWN or not any(map(is_task, lines[opened:row]))):
                found[opened] = inner
    return {} if depth else found
