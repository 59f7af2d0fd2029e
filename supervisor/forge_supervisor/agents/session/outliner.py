"""The helper script's `outline FILE`, as a program."""

import sys
from pathlib import Path

from forge_supervisor.context.outline import outline, symbols
from forge_supervisor.context.tokens import Counter

LONGEST_OUTLINE = 3000


def describe(path: str) -> str:
    text = Path(path).read_bytes().decode(errors="replace")
    length = text.removesuffix("\n").count("\n") + 1
    lines = outline(symbols(path, text), LONGEST_OUTLINE, Counter())
    return f"{path}, lines 1-{length}:\n{lines or 'No definitions were found.'}"


def main(paths: list[str]) -> str | None:
    """Returns the complaint, if there is one."""
    if not paths:
        return "usage: outline FILE"
    for path in paths:
        if not Path(path).is_file():
            return f"{path} is not a file."
        try:
            print(describe(path))
        except OSError as error:
            return f"{path} cannot be read: {error.strerror}."
    return None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
