"""Matching paths as people write them in .gitignore."""

import re
from collections.abc import Iterable
from functools import cache

_PARTS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


@cache
def _pattern(glob: str) -> re.Pattern[str]:
    glob = glob.removeprefix("./")
    anywhere = "" if "/" in glob.rstrip("/") else _PARTS["**/"]
    parts = re.findall(r"\*\*/|\*\*|\[[^]]+\]|.", glob.strip("/"))
    body = "".join(
        _PARTS.get(part) or (part.replace("[!", "[^") if len(part) > 1 else re.escape(part)) for part in parts
    )
    return re.compile(f"{anywhere}{body}(?:/.*)?", re.DOTALL)


def matches(path: str, globs: Iterable[str]) -> bool:
    """A glob with no slash matches at any depth, and one that names a folder matches all that is in it."""
    return any(_pattern(glob).fullmatch(path) for glob in globs)
