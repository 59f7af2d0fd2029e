"""A fence that holds another of the same length. CommonMark ends it early; its writer did not mean that."""

import re
from collections.abc import Callable

FENCE = re.compile(r"[ \t>]*+(`{3,}+|~{3,}+)[ \t]*+([^`]*+)$")
MARKDOWN = ("markdown", "md", "mdx")


def language(info: str) -> str:
    return (info.lower().split() or [""])[0]


def _stands_like_an_opening(lines: list[str], row: int) -> bool:
    """After a gap or a colon, and with its code directly below."""
    before, after = lines[row - 1].strip(" \t*_"), "".join(lines[row + 1 : row + 2]).strip()
    return (not before or before.endswith(":")) and bool(after) and not FENCE.match(after)


def _match_up(
    lines: list[str], fences: dict[int, re.Match[str]], is_task: Callable[[str], bool], *, by_layout: bool
) -> dict[int, list[int]] | None:
    """None if a fence is then left open."""
    found: dict[int, list[int]] = {}
    opened, marker, info, depth = 0, "", "", 0
    inner: list[int] = []
    for row, match in fences.items():
        if not depth:
            opened, marker, info, depth, inner = row, match[1], match[2], 1, []
        elif match[1].startswith(marker):
            in_markdown = by_layout and depth == 1 and language(info) in MARKDOWN
            opens = match[2].strip() or (in_markdown and _stands_like_an_opening(lines, row))
            depth += 1 if opens else -1
            if depth:
                inner.append(row)
            elif inner and (language(info) in MARKDOWN or not any(map(is_task, lines[opened:row]))):
                found[opened] = inner
    return None if depth else found


def find(lines: list[str], start: int, is_task: Callable[[str], bool]) -> dict[int, list[int]]:
    """The row of each such fence -> the rows of the fence lines inside it.

    An inner fence is told by its language, which no closing line has, or else by how it is laid out. A fence
    that was left open looks the same, so nothing is found unless every fence then closes, and only markdown
    may hold what looks like a task.
    """
    fences = {row: match for row in range(start, len(lines)) if (match := FENCE.match(lines[row]))}
    return (
        _match_up(lines, fences, is_task, by_layout=True)
        or _match_up(lines, fences, is_task, by_layout=False)
        or {}
    )
